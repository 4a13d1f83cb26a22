"""Whole jobs, played with our server and with each peer, and judged by their end state.

The plays are model-written. Each takes the best way that its server's tools allow, and uses only
the task and what earlier replies showed.

`HANDRAIL_JOBS` names some of the servers, with commas between. `HANDRAIL_TRANSCRIPTS` names a
folder that gets each conversation.
"""

import importlib
import os
import re
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from benchmarks.suites.jobs.conversation import Conversation

SERVERS = "filesystem,postgres,browser"
OURS = "Handrail"
MEASURES = ("tokens", "calls", "seconds")


class Scores:
    """Plays jobs, and prints a row for each side."""

    def __init__(self, report):
        self._report = report
        self._costs = {}  # by job, then by side
        report.start_table("Job", "Server", "Calls", "Turns", "Tokens", "Time")

    def play(self, job, side, session, task, play):
        """Run `play`, which takes a conversation and returns the model's answer to the user.

        Returns that answer. The caller checks it and the end state; a wrong one stops the run.
        """
        conversation = Conversation(session, task)
        conversation.answer = play(conversation) or "Done."
        _save(f"{job} {side}", conversation)
        cost = self._costs.setdefault(job, {})[side] = conversation.cost()
        counts = [f"{count:,}" for count in (cost.calls, cost.turns, cost.tokens)]
        self._report.row(job, side, *counts, f"{cost.seconds * 1000:,.0f} ms")
        return conversation.answer

    def ratios(self):
        """For each job and measure, the cheapest peer's cost divided by ours."""
        return {
            job: [min(column) for column in zip(*_peers_ratios(costs).values(), strict=True)]
            for job, costs in self._costs.items()
        }

    def ratios_by_peer(self):
        """For each peer, a row for each of its jobs: its costs divided by ours."""
        rows = defaultdict(list)
        for costs in self._costs.values():
            for peer, row in _peers_ratios(costs).items():
                rows[peer].append(row)
        return rows


def _peers_ratios(costs):
    """For each peer in one job, its cost divided by ours, by each measure."""
    return {
        side: [getattr(cost, measure) / getattr(costs[OURS], measure) for measure in MEASURES]
        for side, cost in costs.items()
        if side != OURS
    }


def _save(name, conversation):
    if folder := os.environ.get("HANDRAIL_TRANSCRIPTS"):
        path = Path(folder, re.sub(r"\W+", "-", name) + ".txt")
        path.write_text(conversation.transcript(), encoding="utf-8")


def _geometric_means(rows):
    return [geometric_mean(column) for column in zip(*rows, strict=True)]


def run(report, folder):
    scores = Scores(report)
    rows = {}
    for server in os.environ.get("HANDRAIL_JOBS", SERVERS).split(","):
        (folder / server).mkdir()
        importlib.import_module(f"{__name__}.{server}").run(scores, folder / server)
        own = {job: row for job, row in scores.ratios().items() if job not in rows}
        rows |= own
        rows[f"**Geometric mean: {server}**"] = _geometric_means(own.values())
    rows["**Geometric mean: all jobs**"] = _geometric_means(scores.ratios().values())

    _print_ratios(report, "Best peer ÷ ours", rows)
    means = {peer: _geometric_means(jobs) for peer, jobs in scores.ratios_by_peer().items()}
    _print_ratios(report, "Each peer ÷ ours, as a geometric mean", means)


def _print_ratios(report, title, rows):
    print()
    report.start_table(title, "Tokens", "Calls", "Time")
    for name, row in rows.items():
        report.row(name, *(f"{ratio:.2f}" for ratio in row))
