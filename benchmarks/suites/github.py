"""The GitHub server on the loopback fake, and on real recordings of two long lists.

github-mcp-server is not run. Its figures were worked out from its source (v1.10) and from
recordings; where that gave a range, the lower end stands here.
"""

import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

from benchmarks.installs import count_tokens, ours
from benchmarks.session import Session
from tests.github.fake import serving
from tests.github.launch import environment
from tests.github.real_logs import real_logs
from tests.github.world import HERE, ISSUE, PULL, job_log, populate
from tests.support.web import Response

PEER = "worked out, not run"
LISTS = (
    ("30 pull requests", "list_pull_requests", "lgpl-pygithub/get-pulls-large.json", 12_681),
    ("30 issues", "list_issues", "mit-hub4j/get-issues-large.json", 13_698),
)


class Counted(Session):
    calls = 0

    def call(self, tool, /, **arguments):
        self.calls += 1
        return super().call(tool, **arguments)


def run(report, folder):
    if not (data := os.environ.get("HANDRAIL_DATA")):
        sys.exit("This suite replays recordings: set HANDRAIL_DATA to their folder.")
    command = ours("github") / "mcp-server-github"

    with serving(Path(folder, "github")) as hub, Counted(command, env=environment(hub)) as server:
        repo = populate(hub)
        tokens = count_tokens(server.tool_list())
        report.compare("Tool list, with CI tools", "tokens", tokens, PEER, 12_643)
        for work, tool, recording, peer in LISTS:
            items = json.loads(Path(data, "github", recording).read_text("utf-8"))["body"]
            # The recorded issues hold pull requests too, which would be left out of the count.
            hub.fault("GET", Response(200, [item | {"pull_request": None} for item in items]))
            listed = server.call(tool, **HERE)
            assert listed.count("\n#") == 30
            report.compare(work, "tokens", count_tokens(listed), PEER, peer)

        for work, job, peer in (
            ("Who reviewed my PR, and what do they want", who_reviewed, 4),
            ("Edit three files and open a PR", edit_and_open, 5),
            ("Why is CI red", why_red, 2),
        ):
            server.calls = 0
            job(server, repo)
            report.compare(work, "calls", server.calls, PEER, peer)

        for work, job in (
            ("Cut a release: what changed, then a draft with notes", cut_release),
            ("Label and assign an issue, keeping its labels", label_and_assign),
        ):
            server.calls = 0
            job(server, repo)
            report.measure(work, "calls", server.calls)

        hub.delay = 0.3  # so that requests made side by side overlap
        hub.log.clear()
        hub.storage_log.clear()
        why_red(server, repo)
        report.measure("Why is CI red, with the log's redirect", "requests deep", hub.depth())
        hub.delay = 0

        read_real_logs(report, server, repo, Path(data))
        log = job_log(10_000) * 200 + job_log(errors={100: "AssertionError: ten != 10"})
        assert len(log) > 100e6
        repo.logs[next(iter(repo.logs))] = log
        started = time.perf_counter()
        why_red(server, repo)
        report.measure("A 100 MB job log", "s", time.perf_counter() - started)
        report.measure("A 100 MB job log", "MB of memory", server.peak_megabytes())


def who_reviewed(server, _repo):
    mine = server.call("search_pull_requests", query="is:open author:@me")
    owner, name, number = re.search(r"\n(\w+)/(\w+)#(\d+)", mine).groups()
    picture = server.call("pull_request_read", owner=owner, repo=name, pullNumber=int(number))
    assert all(part in picture for part in ("alice approved", "add a test", "Use a constant"))


def edit_and_open(server, repo):
    words = {"README.md": "Hello", "run.sh": "one", "src/app.py": "line 30"}
    files = [{"path": p, "edits": [{"oldText": old, "newText": "new"}]} for p, old in words.items()]
    server.call("push_files", **HERE, branch="three", message="Three", files=files)
    server.call("create_pull_request", **HERE, title="Three", head="three", base="main")
    assert [file["filename"] for file in repo.git.changes("three")] == list(words)
    assert len(repo.pulls) == 2


def why_red(server, _repo):
    assert "AssertionError: ten != 10" in server.call("explain_ci_failure", **HERE, pullNumber=PULL)


def cut_release(server, repo):
    repo.git.run("tag", "v1", "main")
    repo.git.commit("main", {"new": "x"}, "Add a file")
    assert "Add a file" in server.call("compare_refs", **HERE)
    assert "Add a file" in server.call("release_write", **HERE, method="create", tag="v2")
    assert repo.releases[0]["draft"]


def label_and_assign(server, _repo):
    change = {"method": "update", "add_labels": ["ui"], "add_assignees": ["alice"]}
    shown = server.call("issue_write", **HERE, issue_number=ISSUE, **change)
    assert "labels: bug, ui; assignees: alice" in shown


def read_real_logs(report, server, repo, data):
    missed, wanted, sizes = 0, 0, []
    for log in real_logs(data):
        repo.logs[next(iter(repo.logs))] = log.data
        why = server.call("explain_ci_failure", **HERE, pullNumber=PULL)
        missed += len([signal for signal in log.signals if signal not in why])
        wanted += len(log.signals)
        sizes.append(len(why.encode()))
    work = f"{len(sizes)} real logs"
    report.measure(f"{work}: of {wanted} signals", "missed", missed)
    report.measure(f"{work}: the median reply", "bytes", statistics.median(sizes))
