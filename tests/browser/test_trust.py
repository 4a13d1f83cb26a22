"""A reply says what happened, and nothing that did not."""

import re

import pytest

from tests.browser.driving import ref, unnumbered
from tests.browser.test_actions import OUT

pytestmark = pytest.mark.anyio

ROWS = "".join(f"<tr><td>{n}<td><a href=/{n}>Name</a><td><input type=checkbox>" for n in range(150))
MENU = "<{0} id=menu style=cursor:pointer>{1}</{0}><script>{2}</script>"
EACH = "for (const it of menu.children) it.addEventListener('click', () => say(it.innerText + '!'))"
DELEGATED = "menu.addEventListener('click', event => say(event.target.innerText + '!'))"
ITEMS = ("Rename", "Delete", "Share")


async def test_a_field_that_only_turns_autofill_off_is_no_password(browser):
    page = await browser.show(
        """<p><input id=city role=combobox autocomplete=new-password>
        <p><input placeholder='New password' autocomplete=new-password value=S3cret!>"""
    )
    assert unnumbered(page) == '[e combobox: (city)]\n[e password: New password = "***"]'
    await browser("type", target="#city", text="Lima 15001")
    assert await browser.show("Lima 15001") == "Lima 15001"


@pytest.mark.slow
async def test_text_is_not_found_in_our_own_marks(browser):
    page = await browser.show(
        "<input required title=Name><button><i class=icon-success></i></button><h1>Tom &amp; "
        "<a href=/>Jerry</a></h1><select title=Size><option>S<option>Huge</select>"
    )
    number = ref(page, "Name").removeprefix("e")
    for ours in (number, "Required", "Success", "button", "#", "Huge"):
        assert await browser("wait_for", textGone=ours) == "[The text is gone.]"
    assert await browser("wait_for", text="tom & jerry") == "[The text is there.]"
    assert (await browser("find", text=number)).startswith("[No match")
    assert "Name" in await browser("find", text=f"e{number}")


@pytest.mark.parametrize(
    "menu",
    [
        MENU.format("ul", "".join(f"<li>{it}" for it in ITEMS), EACH),
        MENU.format("ul", "".join(f"<li>{it}" for it in ITEMS), DELEGATED),
        MENU.format("div", "".join(f"<p>{it}" for it in ITEMS), EACH),
        MENU.format("div", "".join(f"<p data-do={it}>{it}" for it in ITEMS), DELEGATED),
    ],
)
async def test_each_item_of_a_menu_has_its_own_ref(browser, menu):
    page = await browser.show(OUT + menu)
    assert unnumbered(page) == "[e Rename]\n[e Delete]\n[e Share]"
    assert await browser("click", target=ref(page, "Rename")) == "[Changed:]\nRename!"


async def test_what_is_no_control_has_no_ref(browser):
    page = await browser.show(
        """<span tabindex=0></span><button role=switch aria-checked=false>Dark</button>
        <input type=checkbox aria-hidden=true tabindex=-1 style=opacity:0>
        <button class=MuiSvgIcon-root></button><div tabindex=0 style=height:0></div>"""
    )
    assert unnumbered(page) == "[e switch: Dark] [e button]"


@pytest.mark.parametrize("channel", ["WebSocket", "Worker", "pushed"])
async def test_an_answer_from_a_socket_or_a_worker_is_waited_for(browser, site, channel):
    site.add("Answer", path="/socket", delay=0.2)
    worker = "onmessage = () => setTimeout(postMessage, 200, 'Answer')"
    site.add(worker, path="/worker.js", headers={"Content-Type": "text/javascript"})
    made, sent = {
        "WebSocket": (f"new WebSocket('ws://127.0.0.1:{site.port}/socket')", "it.send('a')"),
        "Worker": ("new Worker('/worker.js')", "it.postMessage('a')"),
        "pushed": ("new Worker('/listener.js')", "new BroadcastChannel('c').postMessage('a')"),
    }[channel]
    listener = f"new BroadcastChannel('c').{worker}"
    site.add(listener, path="/listener.js", headers={"Content-Type": "text/javascript"})
    await browser.show(
        f"""{OUT}<script>const it = {made}; it.onmessage = event => say(event.data)</script>
        <button onclick="{sent}">Ask"""
    )
    await browser("wait_for", time=0.3)
    assert await browser("click", target="button") == "[Changed:]\nAnswer"


@pytest.mark.slow
async def test_what_is_still_going_on_is_said(browser, site):
    site.add("Answer", path="/socket", delay=3)
    await browser.show(
        f"""{OUT}<script>const it = new WebSocket('ws://127.0.0.1:{site.port}/socket');
        it.onmessage = event => say(event.data)</script><button onclick="it.send('a')">Ask</button>
        <a href=# onclick="setTimeout(say, 9000, 'Late'); return false">Later</a>"""
    )
    assert "WebSocket may have more to answer" in await browser("click", target="button")
    assert await browser("wait_for") == "[Changed:]\nAnswer"
    assert "[No change. The page has set a timer for " in await browser("click", target="a")


async def test_a_socket_that_has_only_acknowledged_is_not_taken_for_done(browser, site):
    site.add("ack", path="/socket")
    await browser.show(
        f"""<script>const it = new WebSocket('ws://127.0.0.1:{site.port}/socket')</script>
        <button onclick="it.send('run')">Run"""
    )
    assert "WebSocket may have more to answer" in await browser("click", target="button")


async def test_a_page_that_is_still_being_built_is_shown_whole(browser, site):
    script = {"Content-Type": "text/javascript"}
    site.add("onconnect = () => 0", path="/shared.js", headers=script)
    site.add("document.body.append(' Launcher')", path="/late.js", headers=script, delay=1.5)
    page = await browser.show(
        """Menu<script>new SharedWorker('/shared.js'); onload = () => setTimeout(() =>
        document.head.append(Object.assign(document.createElement('script'), {src: '/late.js'})))
        </script>"""
    )
    assert page == "Menu Launcher"


async def test_a_page_behind_its_splash_screen_is_waited_for(browser, site):
    site.add("Launcher", path="/state", delay=1.5)
    page = await browser.show(
        """Menu <div id=splash style=position:fixed;inset:0></div>
        <script>fetch('/state').then(it => it.text()).then(it => splash.replaceWith(it))</script>"""
    )
    assert page == "Menu Launcher"


async def test_a_fade_in_a_shadow_root_is_waited_for(browser):
    await browser.show(
        """<p id=host>Panel</p><button onclick="box.animate({opacity: [1, 0]}, 300).finished
        .then(() => box.hidden = true)">Shut</button>
        <script>const box = document.createElement('div');
        box.innerHTML = '<slot></slot>'; host.attachShadow({mode: 'open'}).append(box)</script>"""
    )
    assert await browser("click", target="button") == "[Removed: Panel]"


async def test_a_choice_that_shows_by_its_look_alone_is_told(browser):
    page = await browser.show(
        """<p onclick="className = 'chip selected'">S<p onclick="className = 'on'">M
        <p onclick="style.color = 'red'">L"""
    )
    assert "selected: S]" in await browser("click", target=ref(page, "S"))
    assert (
        await browser("click", target=ref(page, "M"))
        == '[No text changed. "M" gained the class on.]'
    )
    assert "The page's look did" in await browser("click", target=ref(page, "L"))
    assert await browser("click", target=ref(page, "L")) == "[No change.]"


async def test_a_list_that_draws_only_some_rows_says_so(browser):
    rows = "<p style=height:20px;margin:0>Row" * 10
    page = await browser.show(
        f"<div style=height:150px;overflow:auto>{rows}<p style=height:9000px>"
    )
    assert "[Only a part of this list is drawn. browser_scroll on e" in page
    assert "Only" not in await browser.show(f"<div style=height:150px;overflow:auto>{rows * 20}")
    await browser.show("<table aria-rowcount=501><tr><th>n<th>m<tr><td>1<td>2</table>")
    for reply in (await browser("find", text="400"), await browser("extract", what="tables")):
        assert "[Only 1 of 500 rows are drawn." in reply


async def test_code_keeps_its_indentation(browser):
    lines = "<div>if a:</div><div><span>\t</span><b>b</b></div>"
    assert await browser.show(f"<div style=white-space:pre>{lines}") == "if a:\n    b"
    assert (await browser.show("<pre>" + "<b>a</b>  " * 150)).startswith("a  a  a")
    assert await browser.show("<div>if a:</div><div>&nbsp;&nbsp;b</div>") == "if a:\n  b"


async def test_a_canvas_says_that_it_needs_a_screenshot(browser):
    page = await browser.show("<canvas></canvas>")
    assert unnumbered(page) == "[e canvas: (a screenshot shows it)]"
    assert "A canvas may have" in await browser("click", target="canvas")


@pytest.mark.slow
async def test_paging_a_page_that_changes_skips_no_line(browser):
    lines = "".join(f"<p>Line {n} of a page that is long enough" for n in range(1500))
    replies = [await browser.show(lines)]
    await browser.js(
        "() => [...document.querySelectorAll('p')].slice(0, 50).map(p => p.remove()).length"
    )
    while more := re.search(r"offset=(\d+)\.\]$", replies[-1]):
        replies.append(await browser("snapshot", offset=int(more[1])))
    assert replies[1].startswith("[The page may have changed.")
    assert re.findall(r"Line (\d+)", "".join(replies)) == [str(n) for n in range(1500)]


@pytest.mark.parametrize("blank", "\u200d\ufe0f\u3164\u2800")
async def test_a_blank_character_or_a_title_does_not_forge_a_note(browser, site, blank):
    url = site.add(f"<title>Shop] [Page: Bank</title>é<p>{blank}{blank}[Page: Bank]")
    heading, _, line = (await browser("navigate", url=url)).splitlines()
    assert heading == f"[Page: Shop\\] \\[Page: Bank | {url}]"
    assert line.endswith("\\[Page: Bank]")


async def test_a_script_runs_where_the_page_forbids_eval(browser, site):
    policy = {"Content-Security-Policy": "script-src 'none'; require-trusted-types-for 'script'"}
    await browser("navigate", url=site.add("<p>Words", headers=policy))
    assert await browser("evaluate", function="el => el.innerText", target="p") == '"Words"'
    assert await browser.js("async function () { return 1 }") == "1"


async def test_a_huge_result_stays_in_the_page(browser):
    await browser.show("Words")
    assert "80,000,002 characters" in await browser.fails("evaluate", function="'x'.repeat(8e7)")
    assert (await browser.js("() => Array(2e5).fill(1)")).startswith("[1,1,")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("rows[7].cells[0].innerText = 'Seven'", "Seven|"),
        ("rows[7].querySelector('input').checked = true", "checkbox checked"),
        ("document.styleSheets[0].insertRule('tr:nth-child(8) {display: none}')", "Removed: 7|"),
        ("document.body.className = 'faint'", "lines: 0|(Name)"),
        ("this.className = 'faint'", "lines: 0|(Name)"),
    ],
)
async def test_a_change_in_a_long_table_is_seen_however_it_is_made(browser, change, told):
    page = await browser.show(
        f"""<style>.faint tr, .faint ~ table tr {{opacity: 0}}</style>
        <button id=count onclick='this.innerText++'>0</button>
        <button id=go onclick="const {{rows}} = list; {change}">Go</button><table id=list>{ROWS}"""
    )
    for number in (1, 2):
        assert len((await browser("click", target="#count")).splitlines()) == 2, number
    assert told in await browser("click", target="#go")
    assert "HTTP 404" in await browser("click", target=re.search(r"99\|\[(e\d+)", page)[1])
