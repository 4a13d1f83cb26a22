"""MiniWoB++, whose tasks give their own rewards, played from the calls in `miniwob-plays.txt`.

A model chose those calls from the replies and screenshots alone. Each task is seeded, so that the
same calls play it again, and has no time limit. Refs count from e1 in each task.
"""

import mimetypes
import re
import shlex
from pathlib import Path

from benchmarks.installs import pypi_files
from tests.browser.site import Site

VIEWPORT = "--viewport-size", "320x320"
_PLAYS = Path(__file__).with_name("miniwob-plays.txt")
# It only seeds the task, lifts its time limit, hides the score board and reports the reward.
_REFEREE = """
const {startEpisodeReal, endEpisode} = core;
core.startEpisodeReal = () => {
  Math.seedrandom('1');
  core.EPISODE_MAX_TIME = 1e6;
  for (const id of ['reward-display', 'click-canvas']) window[id].style.display = 'none';
  startEpisodeReal();
};
core.endEpisode = (reward, ...rest) => {
  if (core.EP_TIMER !== null) navigator.sendBeacon('/reward', reward);
  endEpisode(reward, ...rest);
};
"""
# Each verb of a play, with its tool and the names of its arguments.
_VERBS = {
    "click": ("click", "target"),
    "hover": ("hover", "target"),
    "type": ("type", "target", "text"),
    "keys": ("type", "text"),
    "press": ("press_key", "key"),
    "select": ("select_option", "target", "*values"),
    "drag": ("drag", "startTarget", "endTarget", "*via"),
    "scroll": ("scroll", "target", "deltaY"),
    "wait": ("wait_for", "time"),
    "await": ("wait_for", "text"),
    "boxes": ("snapshot",),
    "look": ("take_screenshot",),
}


def serve():
    """Return a site with all tasks, and their names."""
    folder = pypi_files("miniwob==1.1.0") / "miniwob/html"
    site = Site()
    for file in filter(Path.is_file, folder.rglob("*")):
        content = file.read_bytes() + (_REFEREE.encode() if file.name == "core.js" else b"")
        headers = {"Content-Type": f"{mimetypes.guess_type(file)[0]}; charset=utf-8"}
        site.add(content, path=f"/{file.relative_to(folder)}", headers=headers)
    site.add("", path="/reward")
    return site, sorted(file.stem for file in folder.glob("miniwob/*.html"))


def read_plays():
    """Return each task's steps. A line reads `task | verb argument ... | verb argument ...`."""
    lines = [line for line in _PLAYS.read_text().splitlines() if line and not line.startswith("#")]
    return {task: steps for task, *steps in (line.split(" | ") for line in lines)}


class Episode:
    """One task, started, in a browser."""

    def __init__(self, browser, site, task):
        self._browser, self._site = browser, site
        cover = browser.go(f"{site.origin}/miniwob/{task}.html")
        self._first_ref = min(map(int, re.findall(r"\[e(\d+) ", cover)))
        site.requests.clear()
        browser.click("text=START")

    def step(self, text):
        verb, *words = shlex.split(text)
        tool, *names = _VERBS[verb]
        words = [re.sub(r"^e(\d+)(?=@|$)", self._real_ref, word) for word in words]
        arguments = {"boxes": True} if verb == "boxes" else {}
        for index, name in enumerate(names):
            arguments[name.lstrip("*")] = words[index:] if name.startswith("*") else words[index]
        return self._browser.request("tools/call", name=f"browser_{tool}", arguments=arguments)

    def with_own_refs(self, reply):
        return re.sub(r"\be(\d+)\b", lambda ref: f"e{int(ref[1]) - self._first_ref + 1}", reply)

    def reward(self):
        """The task's reward before any time penalty, or None if it has not ended."""
        sent = [body for _, path, _, body in self._site.requests if path == "/reward"]
        return float(sent[0]) if sent else None

    def _real_ref(self, ref):
        return f"e{int(ref[1]) + self._first_ref - 1}"


def run(report, browser, site, tasks):
    plays, lost = read_plays(), []
    for task in tasks:
        episode = Episode(browser, site, task)
        for step in plays.get(task, []):
            episode.step(step)
        browser.call("browser_wait_for", time=0.1)  # for the reward to arrive
        if episode.reward() != 1:
            lost.append(task if episode.reward() is None else f"{task} ({episode.reward():.2f})")
    report.measure(f"Of {len(tasks)} MiniWoB++ tasks, short of full reward", "", len(lost))
    report.row("They are", ", ".join(lost), "", "")
