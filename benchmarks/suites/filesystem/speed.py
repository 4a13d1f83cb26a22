"""Time and tokens, end to end. Answers are checked in full once, and each time against that."""

import json
import random
import shutil
import subprocess
import sysconfig
from pathlib import Path

import re2

from benchmarks import installs
from benchmarks.installs import count_tokens
from benchmarks.session import median_ms
from benchmarks.suites.filesystem import floors

EITHER = r"\b(umask|getpgid)\b"


def race(report, work, sessions, tool, arguments, check, *, at_least, **timing):
    """`check` is given both answers."""
    answers = [session.call(tool, **arguments) for session in sessions]
    check(*answers)

    def contender(session, answer):
        def ask():
            assert session.call(tool, **arguments) == answer

        return ask

    ours, peer = median_ms(*map(contender, sessions, answers), **timing)
    report.compare(work, "ms", ours, "Node", peer, at_least=at_least)
    return answers


def compare_tokens(report, work, answers):
    ours, peer = map(count_tokens, answers)
    report.compare(work, "tokens", ours, "Node", peer)


def floor(report, work, loop, top):
    report.measure(f"Floor: {work}", "ms", *median_ms(lambda: loop(top), rounds=7))


def make_tree(top, files, content=lambda _: b""):
    """Twenty files to a folder, three folders deep; one file in ten is Python."""
    paths = []
    for number in range(files):
        folder = top / f"package{number // 2000}/module{number // 200 % 10}/part{number // 20 % 10}"
        if number % 20 == 0:
            folder.mkdir(parents=True)
        paths.append(folder / f"file_{number}.{'txt' if number % 10 else 'py'}")
        paths[-1].write_bytes(content(number))
    return paths


def small_read(report, root, *sessions):
    (root / "note.md").write_text(text := "A line of a short note.\n" * 80)

    def check(ours, peer):
        assert ours == peer == text

    arguments = {"path": str(root / "note.md")}
    work = "Read a 2 KB file"
    race(report, work, sessions, "read_text_file", arguments, check, at_least=1 / 1.5, repeat=200)


def search_and_tree(report, root, *sessions):
    paths = make_tree(top := root / "tree", 50_000)

    def check_search(ours, peer):
        expected = sorted(str(path) for path in paths if path.suffix == ".py")
        assert sorted(str(root / row) for row in ours.split("\n")) == expected
        assert sorted(peer.split("\n")) == expected

    def from_json(nodes, folder):
        for node in nodes:
            if node["type"] == "file":
                yield folder / node["name"]
            yield from from_json(node.get("children", ()), folder / node["name"])

    def from_text(text):
        trail = []
        for row in text.split("\n"):
            trail[(len(row) - len(row.lstrip())) // 2 :] = [row.strip()]
            if not row.endswith("/"):
                yield top.joinpath(*trail)

    def check_tree(ours, peer):
        assert set(from_text(ours)) == set(from_json(json.loads(peer), top)) == set(paths)

    for work, tool, pattern, check, target in (
        ("Name search in 50,000 files", "search_files", {"pattern": "**/*.py"}, check_search, 20),
        ("Tree of 50,000 files", "directory_tree", {}, check_tree, 5),
    ):
        arguments = {"path": str(top), **pattern}
        answers = race(report, work, sessions, tool, arguments, check, at_least=target, rounds=5)
        compare_tokens(report, work, answers)
    floor(report, "list 50,000 files", floors.list_all, top)


def sizes(report, root, *sessions):
    (top := root / "flat").mkdir()
    expected = {f"file_{number}.txt": number % 1000 for number in range(5000)}
    for name, size in expected.items():
        (top / name).write_bytes(bytes(size))

    def check(ours, peer):
        assert {name: int(size) for size, name in map(str.split, ours.split("\n")[:-1])} == expected
        rows = map(str.split, peer.split("\n")[:-3])
        assert {name: int(size) for _, name, size, _ in rows} == expected

    work, tool = "List 5,000 files with sizes", "list_directory_with_sizes"
    answers = race(report, work, sessions, tool, {"path": str(top)}, check, at_least=5)
    compare_tokens(report, work, answers)
    floor(report, "list and stat 5,000 files", floors.stat_all, top)


def tail(report, root, *sessions):
    lines = [
        f"2026-01-01T00:00:00Z INFO request {number} served in 12 ms" for number in range(10**5)
    ]
    (path := root / "app.log").write_text("\n".join(lines * 36))

    def check(ours, peer):
        assert ours == peer == "\n".join(lines[-10_000:])

    work, arguments = "Last 10,000 lines of 200 MB", {"path": str(path), "tail": 10_000}
    race(report, work, sessions, "read_text_file", arguments, check, at_least=5)
    path.unlink()


def edit(report, root, *sessions):
    text = "".join(f"setting_{number} = compute({number}, 'value')\n" for number in range(25_000))

    def contender(session, path):
        path.write_text(text)
        words = ["setting_12345 =", "renamed_12345 ="]

        def ask():
            edits = [{"oldText": words[0], "newText": words[1]}]
            assert f"\n+{words[1]}" in session.call("edit_file", path=str(path), edits=edits)
            words.reverse()

        return ask

    paths = root / "ours.py", root / "peer.py"
    ours, peer = median_ms(*map(contender, sessions, paths), rounds=40)
    assert {path.read_text() for path in paths} == {text.replace("setting_12345", "renamed_12345")}
    report.compare("Edit in 1 MB, ours with the journal", "ms", ours, "Node", peer, at_least=2)


WORKS = small_read, search_and_tree, sizes, tail, edit


def grep(report, root, our, ripgrep):
    """Over slices of Python's standard library, of 8 KB on average."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for path in sources for line in path.read_bytes().splitlines(keepends=True)]
    chance = random.Random(1)

    def content(_):
        start = chance.randrange(len(lines))
        return b"".join(lines[start : start + int(chance.expovariate(1 / 220))])

    paths = make_tree(top := root / "code", 20_000, content)
    shutil.copytree(installs.ours("filesystem").parent / "lib", installed := root / "installed")
    for work, folder, pattern, target in (
        ("Grep 20,000 files for a word", top, "NotADirectoryError", 0.5),
        ("Grep 20,000 files for a regex", top, r"def \w+_cache\(", 0.5),
        ("Grep 20,000 files for either of two words", top, EITHER, 0.5),
        ("Grep installed packages, half of the files binary", installed, "PermissionError", None),
    ):

        def ask_ours(folder=folder, pattern=pattern):
            return our.call("grep", path=str(folder), pattern=pattern)

        def ask_ripgrep(*flags, folder=folder, pattern=pattern):
            command = [ripgrep, "--no-config", "--heading", "-n", *flags, pattern, folder.name]
            return subprocess.check_output(command, cwd=root, text=True).removesuffix("\n")

        assert sorted(ask_ours().split("\n\n")) == sorted(ask_ripgrep().split("\n\n"))
        our_ms, peer, alone = median_ms(
            ask_ours, ask_ripgrep, lambda ask=ask_ripgrep: ask("--threads=1"), rounds=7
        )
        report.compare(work, "ms", our_ms, "ripgrep", peer, at_least=target)
        report.compare(work, "ms", our_ms, "ripgrep on one thread", alone)
    floor(report, "open and read 20,000 files", floors.read_all, top)
    whole, regex = b"\n".join(map(Path.read_bytes, paths)), re2.compile(EITHER.encode())
    floor(report, "RE2 on their text, for either word", regex.findall, whole)
