"""The GitHub server's default tools. The times include the loopback fake's, which runs git."""

from contextlib import contextmanager

from tests.github.fake import serving
from tests.github.launch import environment
from tests.github.world import HERE, ISSUE, PULL, job_log, populate


@contextmanager
def github(folder, scale):
    """10 issues and files, a file of 500 lines, and a log of 5,000."""
    with serving(folder) as hub:
        repo = populate(hub)
        repo.git.run("tag", "v1", "main")
        files = {f"docs/{n}.md": f"page {n}\n" for n in range(10 * scale)}
        long = "".join(f"row {n}\n" for n in range(500 * scale))
        repo.git.commit("main", files | {"long.txt": long}, "Add the docs")
        for number in range(10 * scale):
            repo.add_issue(f"Report {number}", "It fails.", "carol")
        run = repo.add_run("main")
        job = repo.add_job(run, "test", "failure", job_log(5_000 * scale, {100: "Error: no"}))
        comment = repo.add_line_comment(PULL, "Why?", "src/app.py", 10, by="bob")
        remark = repo.add_comment(ISSUE, "Once.")
        first_pull = PULL + 10 * scale + 1

        def calls(round_):
            repo.runs[run] |= {"status": "completed", "conclusion": "failure"}  # it was run again
            branch, pull = {"branch": f"b{round_}"}, {"pullNumber": first_pull + round_}
            edited = {"path": f"new{round_}.txt", "content": long}
            in_the_repository = [
                ("get_file_contents", {"path": "long.txt"}, "row 499"),
                ("get_repository_tree", {"recursive": True}, "9.md"),
                ("list_commits", {}, "Add the docs"),
                ("get_commit", {"sha": "fix/words"}, "app.py"),
                ("list_branches", {}, "fix/words"),
                ("list_releases", {}, "v1"),
                ("get_latest_release", {}, "v1"),
                ("get_release_by_tag", {"tag": "v1"}, "Notes."),
                ("compare_refs", {"base": "main", "head": "fix/words"}, "app.py"),
                ("release_write", {"method": "create", "tag": f"v2.{round_}"}, f"v2.{round_}"),
                ("label_write", {"method": "create", "name": f"area-{round_}"}, "area"),
                ("list_label", {}, "needs triage"),
                ("search_issues", {"query": "Report"}, "Report"),
                ("search_pull_requests", {"query": "numbers"}, "Spell"),
                ("list_issues", {}, "Report"),
                ("issue_read", {"issue_number": ISSUE}, "Promise<string>"),
                (
                    "issue_write",
                    {"method": "update", "issue_number": ISSUE, "labels": ["bug"]},
                    "#1",
                ),
                ("add_issue_comment", {"issue_number": ISSUE, "body": "Seen."}, ""),
                ("update_issue_comment", {"comment_id": remark["id"], "body": "Again."}, "Updated"),
                ("list_pull_requests", {}, "Spell"),
                ("pull_request_read", {"pullNumber": PULL}, "Use a constant"),
                (
                    "add_reply_to_pull_request_comment",
                    {"commentId": comment["id"], "pullNumber": PULL, "body": "So."},
                    "",
                ),
                ("create_branch", branch, branch["branch"]),
                (
                    "create_or_update_file",
                    branch | {"path": "a.txt", "content": long, "message": "A"},
                    "",
                ),
                ("delete_file", branch | {"path": "a.txt", "message": "B"}, ""),
                ("push_files", branch | {"files": [edited], "message": "C"}, ""),
                (
                    "create_pull_request",
                    {"title": "More", "head": branch["branch"], "base": "main"},
                    f"#{pull['pullNumber']}",
                ),
                ("update_pull_request", pull | {"title": "Still more"}, ""),
                ("pull_request_review_write", pull | {"method": "create"}, ""),
                (
                    "add_comment_to_pending_review",
                    pull | {"path": edited["path"], "line": 1, "body": "Hm."},
                    "",
                ),
                (
                    "pull_request_review_write",
                    pull | {"method": "submit_pending", "event": "COMMENT", "body": "Read."},
                    "",
                ),
                ("merge_pull_request", pull, "erged"),
                ("explain_ci_failure", {"run_id": run}, "Error: no"),
                ("get_job_logs", {"job_id": job}, "case"),
                ("actions_list", {"method": "list_workflow_runs"}, "failure"),
                (
                    "actions_get",
                    {"method": "get_workflow_run", "resource_id": str(run)},
                    "CI",
                ),
                ("actions_run_trigger", {"method": "rerun_failed_jobs", "run_id": run}, ""),
            ]
            return [
                ("get_me", {}, ""),
                ("search_code", {"query": "Hello repo:o/a"}, "README.md"),
                ("search_repositories", {"query": "a"}, "o/a"),
                *((tool, HERE | arguments, text) for tool, arguments, text in in_the_repository),
            ]

        # Over HTTP a write to a public repository would wait for the user's yes.
        repo.private = True
        yield [], environment(hub), calls
