"""What the parts of a very long page cost, in CPU time of the server, its driver and Chromium."""

import re
import statistics

import psutil

ROWS = 20_000  # of five nodes each, and their texts
HTML = "<table>" + "".join(
    f"<tr><td><a href=/{n}>Order {n}</a><td>{n * 7}<td>Open" for n in range(ROWS)
)


def run(report, ours, site):
    ours.go(site.add(HTML))
    first = statistics.median(_read(ours, 0)[0] for _ in range(3))
    costs, (_, part) = [], _read(ours, 0)
    for _ in range(10):
        cost, part = _read(ours, int(re.search(r"offset=(\d+)\.\]$", part)[1]))
        assert part.startswith("[e"), part[:200]
        costs.append(cost)
    further = statistics.mean(costs)
    report.measure("The first part of a page of 100,000 elements", "CPU ms", first)
    report.measure("Each further part", "CPU ms", further)


def _read(ours, offset):
    before = _cpu_ms()
    part = ours.call("browser_snapshot", offset=offset)
    return _cpu_ms() - before, part


def _cpu_ms():
    processes = psutil.Process().children(recursive=True)
    return 1000 * sum(sum(process.cpu_times()[:2]) for process in processes)
