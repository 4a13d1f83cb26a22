"""Jobs on a forum (Spirit), a shop and its admin (Oscar), and a content manager (Wagtail)."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.suites.browser import contenders
from benchmarks.suites.jobs import OURS
from benchmarks.suites.jobs.browser import players, sites
from benchmarks.suites.jobs.browser.plays import JOBS
from tests.support.network import only_loopback

SIDES = {
    OURS: (contenders.handrail, players.Handrail),
    "Playwright MCP, by scripts": (contenders.playwright_mcp, players.PlaywrightScripts),
    "Playwright MCP, by snapshots": (contenders.playwright_mcp, players.PlaywrightSnapshots),
    "agent-browser": (contenders.agent_browser, players.AgentBrowser),
}
PEERS_TRIES = 4
"""agent-browser's click can return before the next page has begun to load, which fails a play."""


def run(scores, folder):
    contenders.install()
    for job in JOBS:
        project = job.project(folder)
        for side in SIDES:
            play_until_done(scores, job, side, project, folder)


def play_until_done(scores, job, side, project, folder):
    """Only the try that succeeds is counted. Ours gets one."""
    tries = 1 if side == OURS else PEERS_TRIES
    for number in range(1, tries + 1):
        try:
            play(scores, job(), side, project, Path(tempfile.mkdtemp(dir=folder)))
        except AssertionError:
            if number == tries:
                raise
            print(f"{side} failed try {number} of: {job.name}", file=sys.stderr)
        else:
            return


def play(scores, job, side, project, folder):
    start, player = SIDES[side]
    with only_loopback(), sites.serve_copy(project, folder / "site") as site, start(folder) as one:
        one.go("about:blank")  # The browser's start is not timed.
        task = job.task.format(site.origin)

        def turns(conversation):
            answer = job.play(player(conversation, task), site)
            time.sleep(1)  # for a form that the last click has only begun to send
            job.check(site)
            return answer

        scores.play(job.name, side, one.session, task, turns)
