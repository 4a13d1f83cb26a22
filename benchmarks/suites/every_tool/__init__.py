"""Every tool of every server, over stdio and HTTP, on a usual input and at ten times its size."""

import json
import statistics
import time
from collections import defaultdict

from benchmarks.installs import ours
from benchmarks.session import HttpSession, Session
from benchmarks.suites.every_tool.workloads import WORKLOADS

ROUNDS = 5
COLUMNS = [(Session, 1), (Session, 10), (HttpSession, 1), (HttpSession, 10)]


def time_calls(server, kind, scale, folder):
    """The median milliseconds of each tool, after a round that warms up."""
    (folder := folder / f"{server}-{kind.__name__}-{scale}").mkdir()
    times = defaultdict(list)
    with (
        WORKLOADS[server](folder, scale) as (args, env, calls),
        kind(ours(server) / f"mcp-server-{server}", *args, env=env) as session,
    ):
        for round_ in range(ROUNDS + 1):
            for tool, arguments, expected in calls(round_):
                started = time.perf_counter()
                reply = session.call(tool.partition(",")[0], **arguments)  # a mode may follow
                times[tool] += [(time.perf_counter() - started) * 1000] if round_ else []
                assert expected in reply, (tool, reply[:500])
        untimed = {tool["name"] for tool in json.loads(session.tool_list())} - set(times)
        assert untimed <= {"browser_new_session"}, untimed  # it exists over HTTP alone
    return {tool: statistics.median(taken) for tool, taken in times.items()}


def run(report, folder):
    report.start_table("Tool, in ms", "stdio", "stdio, 10x", "HTTP", "HTTP, 10x")
    for server in WORKLOADS:
        columns = [time_calls(server, kind, scale, folder) for kind, scale in COLUMNS]
        for tool in columns[0]:
            report.row(f"`{tool}`", *(f"{column[tool]:,.1f}" for column in columns))
