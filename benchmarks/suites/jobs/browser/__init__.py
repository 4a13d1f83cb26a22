"""Jobs on a forum (Spirit), a shop and its admin (Oscar), and a content manager (Wagtail)."""

import time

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


def run(scores, folder):
    contenders.install()
    for job_number, job in enumerate(JOBS):
        project = job.project(folder)
        for side_number, side in enumerate(SIDES):
            (home := folder / f"{job_number}-{side_number}").mkdir()
            play(scores, job(), side, project, home)


def play(scores, job, side, project, folder):
    start, player = SIDES[side]
    with only_loopback(), sites.serve_copy(project, folder / "site") as site, start(folder) as one:
        one.go("about:blank")  # The browser's start is not timed.
        task = job.task.format(site.origin)

        def turns(conversation):
            return job.play(player(conversation, task), site)

        scores.play(job.name, side, one.session, task, turns)
        time.sleep(1)  # agent-browser's last click returns before its form is stored.
        job.check(site)
