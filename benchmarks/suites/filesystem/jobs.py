"""Whole jobs, in calls, tokens and time. Each side takes its shortest way, and is checked."""

import json
import os
import re
import time
from datetime import UTC, datetime

from benchmarks.installs import count_tokens


class Meter:
    """Calls a server, and keeps what was sent and answered."""

    def __init__(self, session):
        self._session, self.texts, self.seconds = session, [], 0.0

    def __call__(self, tool, **arguments):
        started = time.perf_counter()
        answer = self._session.call(tool, **arguments)
        self.seconds += time.perf_counter() - started
        self.texts.append(f"{tool}{json.dumps(arguments)}{answer}")
        return answer


def compare(report, work, root, sessions, prepare, ways, check):
    meters = [Meter(session) for session in sessions]
    for name, meter, way in zip(("ours", "peer"), meters, ways, strict=True):
        (folder := root / f"{prepare.__name__}-{name}").mkdir()
        prepare(folder)
        way(meter, folder)
        check(folder)
    ours, peer = meters
    report.measure(work, "calls", len(ours.texts), at_most=2)
    report.compare(work, "calls", len(ours.texts), "Node", len(peer.texts), at_least=2)
    tokens = [count_tokens("\n".join(meter.texts)) for meter in meters]
    report.compare(work, "tokens", tokens[0], "Node", tokens[1], at_least=2)
    report.compare(work, "ms", ours.seconds * 1000, "Node", peer.seconds * 1000, at_least=2)


def rename(report, root, *sessions):
    def source(number, name):
        filler = "".join(f"step_{n} = run({n})\n" for n in range(30))
        return f"{filler}result = {name}({number})\n" if number < 30 else filler

    def code(folder):
        for number in range(40):
            (folder / f"module_{number}.py").write_text(source(number, "get_total"))

    def ours(call, folder):
        change = {"path": str(folder), "pattern": "get_total", "replacement": "total_of"}
        call("replace_in_files", **change, wholeWord=True, dryRun=True)
        call("replace_in_files", **change, wholeWord=True)

    def peer(call, folder):  # it cannot search inside files, so it reads them
        paths = call("search_files", path=str(folder), pattern="**/*.py").split("\n")
        texts = call("read_multiple_files", paths=paths).split("\n---\n")
        for path, text in zip(paths, texts, strict=True):
            if "get_total" in text:
                call(
                    "edit_file", path=path, edits=[{"oldText": "get_total", "newText": "total_of"}]
                )

    def check(folder):
        for number in range(40):
            assert (folder / f"module_{number}.py").read_text() == source(number, "total_of")

    compare(report, "Rename a name in 30 files", root, sessions, code, (ours, peer), check)


def sort_by_month(report, root, *sessions):
    def downloads(folder):
        for number in range(60):
            (path := folder / f"download {number}.pdf").write_bytes(bytes(number * 1000))
            when = datetime(2026, 1 + number % 6, 15, tzinfo=UTC).timestamp()
            os.utime(path, (when, when))

    def ours(call, folder):
        found = call("search_files", path=str(folder), pattern="*", details=True)
        moves = [
            {"source": f"{parent}/{name}", "destination": f"{parent}/{month}/{name}"}
            for month, parent, name in re.findall(r" (\d{4}-\d\d)\S+ (.*)/(.*)", found)
        ]
        call("move_files", moves=moves)

    def peer(call, folder):
        made = set()
        for name in re.findall(r"\[FILE\] (.*)", call("list_directory", path=str(folder))):
            info = call("get_file_info", path=str(folder / name))
            date = re.search(r"modified: \w+ (\w+ \d+ \d+)", info)[1]
            month = folder / time.strftime("%Y-%m", time.strptime(date, "%b %d %Y"))
            if month not in made:
                made.add(month)
                call("create_directory", path=str(month))
            call("move_file", source=str(folder / name), destination=str(month / name))

    def check(folder):
        assert all((folder / f"2026-0{1 + n % 6}/download {n}.pdf").exists() for n in range(60))

    compare(report, "Sort 60 downloads by month", root, sessions, downloads, (ours, peer), check)


def many_edits(report, root, our):
    """Ten times the edits, in a file ten times as long."""
    for edits in (500, 5_000):
        (root / "many.py").write_text("".join(f"name_{n} = {n}\n" for n in range(edits)))
        pairs = [{"oldText": f"name_{n} =", "newText": f"value_{n} ="} for n in range(edits)]
        meter = Meter(our)
        meter("edit_file", path="many.py", edits=pairs)
        assert "name_" not in (root / "many.py").read_text()
        report.measure(f"{edits:,} edits in one call", "ms", meter.seconds * 1000)
