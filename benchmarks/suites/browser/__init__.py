"""The browser server beside Playwright MCP and agent-browser, all on the same Chromium."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.installs import count_tokens
from benchmarks.session import median_ms
from benchmarks.suites.browser import apps, long_page, miniwob, pages, tasks, two_callers
from benchmarks.suites.browser.contenders import (
    agent_browser,
    bare_playwright,
    handrail,
    playwright_mcp,
)
from tests.browser.channels import attempt, channels
from tests.browser.site import Tripwire
from tests.support.network import only_loopback

ROUNDS = 5
TASKS = {
    "A ten-field form": tasks.form,
    "Add three todos, tick one": tasks.todo,
    "Read a table, turn the page": tasks.table,
}
_CONTROL_ROLES = (
    "link|button|textbox|searchbox|checkbox|radio|combobox|listbox|slider|spinbutton|tab"
)
_PEERS_CONTROL = re.compile(rf"^\s*- '?({_CONTROL_ROLES})\b.*\[ref=", re.MULTILINE)
# `innerText` also has the options of the hidden `<select>` behind a drawn drop-down.
_WORDS = """() => [...document.querySelectorAll('select[aria-hidden=true]')]
    .reduce((text, twin) => text.replace(twin.innerText, ''), document.body.innerText)
    .replace(/\\s+/g, ' ')"""


def run(report, folder):
    with pages.serve() as site:
        # So that no page's script has a name looked up. With a public origin, both sides stay.
        origins = "--allowed-origins", f"{site.origin};public.invalid"
        with (
            handrail(folder, *origins, "--output-dir", folder) as ours,
            playwright_mcp(folder) as first,
            agent_browser(folder) as second,
        ):
            everyone = ours, first, second
            report.measure("Tool list", "tokens", count_tokens(ours.tool_list()))
            snapshots(report, site, everyone, "ten chosen pages", pages.TEN)
            snapshots(report, site, everyone, "thirty drawn pages", pages.drawn(site))
            for name, task in TASKS.items():
                work(report, name, [partial(task, one, site) for one in everyone], everyone)
            navigation(report, site, everyone, folder)
            plain = click(report, site, everyone, "A plain click", rows=0)
            long = click(report, site, everyone, "A click above 1,000 rows", rows=1000)
            report.measure("That click ÷ a plain one", "", long / plain)
        with handrail(folder, *origins) as alone:
            long_page.run(report, alone, site)
        boundary(report, site, folder)
        two_callers.run(report, site, folder)
    other_peoples_tasks(report, folder)


def other_peoples_tasks(report, folder):
    site, names = miniwob.serve()
    with site, handrail(folder, "--allowed-origins", site.origin, *miniwob.VIEWPORT) as ours:
        miniwob.run(report, ours, site, names)
    apps.install()
    for name, job in apps.JOBS.items():
        with only_loopback(), handrail(folder) as ours:
            replies = job(ours, folder / job.__name__)
        report.measure(name, f"tokens in {len(replies)} calls", count_tokens("\n".join(replies)))


def snapshots(report, site, everyone, name, chosen):
    texts = [[] for _ in everyone]
    visible, lost_words, lost_controls = [], 0, 0
    for page in chosen:
        for one in everyone:
            one.go(f"{site.origin}/{page}")
        before = visible_text(everyone[0])
        for one, taken in zip(everyone, texts, strict=True):
            taken.append(one.snapshot())
        visible.append(visible_text(everyone[0]))
        # A live chart's numbers change meanwhile: only what stood throughout counts.
        lost_words += missing_words(words(before) & words(visible[-1]), texts[0][-1])
        refs = len(re.findall(r"\[e\d+ ", texts[0][-1]))
        lost_controls += max(len(_PEERS_CONTROL.findall(texts[1][-1])) - refs, 0)
    ours, *peers = (count_tokens("\n".join(taken)) for taken in texts)
    title = f"Snapshots of {name}"
    report.compare(title, "tokens", ours, everyone[1].name, peers[0])
    report.compare(title, "tokens", ours, *best(everyone, peers))
    report.measure("Their visible text alone", "tokens", count_tokens("\n".join(visible)))
    report.measure("Visible words lost", "", lost_words)
    report.measure("Controls fewer than Playwright MCP's", "", lost_controls)


def visible_text(ours):
    """The browser's own `innerText`, by way of a file, which no cap shortens."""
    reply = ours.call("browser_evaluate", function=_WORDS, format="string", filename="text")
    return Path(re.search(r"\[Saved .* to (.*)\]", reply)[1]).read_text()


def words(text):
    return Counter(re.findall(r"\w+", text.casefold()))


def missing_words(wanted, snapshot):
    """Words that the page shows more often than the snapshot does."""
    unmarked = re.sub(r"\[e\d+ |\]|\^|~~|</?hidden>", "", snapshot).casefold()
    # The browser's own text glues some neighbours together that the snapshot keeps apart.
    joined = re.sub(r"\W", "", unmarked)
    return sum(max(times - joined.count(word), 0) for word, times in wanted.items())


def best(everyone, costs):
    cost, name = min(zip(costs, (peer.name for peer in everyone[1:]), strict=True))
    return name, cost


def work(report, name, runs, everyone):
    ours, *peers = (count_tokens(one()) for one in runs)
    report.compare(name, "tokens", ours, *best(everyone, peers))
    compare_times(report, name, median_ms(*runs, rounds=ROUNDS), everyone)


def compare_times(report, name, times, everyone):
    report.compare(name, "ms", times[0], everyone[1].name, times[1])
    report.compare(name, "ms", times[0], everyone[2].name, times[2])


def navigation(report, site, everyone, folder):
    def visit_all(one):
        for page in pages.TEN:
            text = one.read(f"{site.origin}/{page}")
            assert len(text) > 200 or one is bare  # which does not wait for a script to draw

    with bare_playwright(folder) as bare:
        runs = [partial(visit_all, one) for one in (*everyone, bare)]
        *times, floor = median_ms(*runs, rounds=3)
    compare_times(report, "Open and read ten pages", times, everyone)
    report.compare(
        "The floor: a script's goto and innerText", "ms", floor, everyone[1].name, times[1]
    )


def click(report, site, everyone, name, *, rows):
    table = "".join(f"<tr><td>{n}<td><a href=/{n}>Name</a><td>City<td>open" for n in range(rows))
    url = site.add(f"<button onclick='this.innerText++'>0</button><table>{table}</table>")
    for one in everyone:
        one.go(url)
    times = median_ms(*(partial(one.click, "button") for one in everyone), rounds=10)
    for one in everyone:
        assert re.search(r"button\W+11\b", one.snapshot()), one.name
    compare_times(report, name, times, everyone)
    return times[0]


def boundary(report, site, folder):
    for start in (handrail, playwright_mcp):
        reached = 0
        with start(folder, "--allowed-origins", site.origin) as one:
            one.go(site.add("<p>Hello"))
            with Tripwire() as unused:
                ways = list(channels(site, unused))
            for way in ways:
                with Tripwire() as wire:
                    assert "tried" in one.evaluate(attempt(channels(site, wire)[way]))
                    reached += bool(wire.touches())
        title = f"{one.name}: of {len(ways)} channels, those that reach a denied address"
        report.measure(title, "", reached)
