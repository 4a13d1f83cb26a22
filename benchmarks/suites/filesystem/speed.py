"""Time and tokens, end to end. Answers are checked in full once, and each time against that."""

import json
import time

from benchmarks.installs import count_tokens
from benchmarks.session import median_ms
from benchmarks.suites.filesystem import floors

EITHER = r"\b(umask|getpgid)\b"


def race(report, work, sessions, tool, arguments, check, **timing):
    """`check` is given both answers."""
    answers = [session.call(tool, **arguments) for session in sessions]
    check(*answers)

    def contender(session, answer):
        def ask():
            assert session.call(tool, **arguments) == answer

        return ask

    ours, peer = median_ms(*map(contender, sessions, answers), **timing)
    report.compare(work, "ms", ours, "Node", peer)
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
    race(report, work, sessions, "read_text_file", arguments, check, repeat=200)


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

    for work, tool, pattern, check in (
        ("Name search in 50,000 files", "search_files", {"pattern": "**/*.py"}, check_search),
        ("Tree of 50,000 files", "directory_tree", {}, check_tree),
    ):
        arguments = {"path": str(top), **pattern}
        answers = race(report, work, sessions, tool, arguments, check, rounds=5)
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
    answers = race(report, work, sessions, tool, {"path": str(top)}, check)
    compare_tokens(report, work, answers)
    floor(report, "list and stat 5,000 files", floors.stat_all, top)


def tail(report, root, *sessions):
    for kind, message in (("short", "served in 12 ms"), ("long", "served, with a long note " * 12)):
        lines = [f"2026-01-01T00:00:00Z INFO request {number} {message}" for number in range(10**5)]
        copies = (200 << 20) // sum(map(len, lines))
        (path := root / "app.log").write_text("\n".join(lines * copies))

        def check(ours, peer, lines=lines):
            assert ours == peer == "\n".join(lines[-10_000:])

        arguments = {"path": str(path), "tail": 10_000}
        work = f"Last 10,000 {kind} lines of 200 MB"
        race(report, work, sessions, "read_text_file", arguments, check)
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
    report.compare("Edit in 1 MB, ours with the journal", "ms", ours, "Node", peer)


WORKS = small_read, search_and_tree, sizes, tail, edit


def many_edits(report, root, our):
    """Ten times the edits, in a file ten times as long."""
    for edits in (500, 5_000):
        (root / "many.py").write_text("".join(f"name_{n} = {n}\n" for n in range(edits)))
        pairs = [{"oldText": f"name_{n} =", "newText": f"value_{n} ="} for n in range(edits)]
        started = time.perf_counter()
        our.call("edit_file", path="many.py", edits=pairs)
        taken = (time.perf_counter() - started) * 1000
        assert "name_" not in (root / "many.py").read_text()
        report.measure(f"{edits:,} edits in one call", "ms", taken)
