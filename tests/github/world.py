"""A small project on the fake: an issue, and a pull request in review whose CI is red."""

from tests.github.fake.state import NOW

HERE = {"owner": "o", "repo": "a"}
ISSUE, PULL = 1, 2
APP = "".join(f"line {number}\n" for number in range(1, 61))
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def job_log(length=2_000, errors=None):
    """`errors` maps line numbers to what stands there."""
    errors = errors or {}
    lines = (
        errors.get(number, f"\x1b[32mok\x1b[0m case {number}") for number in range(1, length + 1)
    )
    return (
        "\ufeff".encode()
        + "".join(f"2027-01-02T08:00:00.1234567Z {line}\r\n" for line in lines).encode()
    )


def populate(hub):
    repo = hub.add_repo("o/a")
    files = {"README.md": "# A\n\nHello.\n", "src/app.py": APP, "run.sh": ("100755", "echo one\n")}
    repo.git.commit("main", files, "Start")
    changed = APP.replace("line 10\n", "line ten\n").replace("line 50\n", "line fifty\n")
    repo.git.commit("fix/words", {"src/app.py": changed}, "Spell numbers out")
    repo.add_issue("Crash on start", "It returns Promise<string> & fails.", "carol", ["bug"])
    repo.add_pull("Spell numbers out", "fix/words", body="Fixes #1")
    repo.add_review(PULL, "APPROVED", by="alice")
    repo.add_review(PULL, "CHANGES_REQUESTED", "Please add a test.", by="bob")
    repo.add_line_comment(PULL, "Fine now.", "src/app.py", 50, by="alice", resolved=True)
    repo.add_line_comment(PULL, "Use a constant here.", "src/app.py", 10, by="bob")
    run = repo.add_run("fix/words")
    repo.add_job(run, "lint", "success")
    errors = {
        100: "\x1b[31mAssertionError: ten != 10\x1b[0m",
        2000: "##[error]Process completed with exit code 1.",
    }
    note = {
        "path": "src/app.py",
        "start_line": 10,
        "annotation_level": "failure",
        "message": "Not a number",
    }
    repo.add_job(run, "test", "failure", job_log(errors=errors), [note])
    asset = {"name": "a.zip", "size": 2048}
    repo.releases.append(
        {
            "tag_name": "v1",
            "name": "First",
            "body": "Notes.",
            "published_at": NOW,
            "assets": [asset],
        }
    )
    return repo
