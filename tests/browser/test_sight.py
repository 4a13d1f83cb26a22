"""What is laid out but cannot be seen, and what is seen for a moment only."""

import pytest

from tests.browser.driving import unnumbered
from tests.browser.test_actions import OUT

pytestmark = pytest.mark.anyio

SHUT = "height:0;overflow:hidden"
WAYS_TO_HIDE = (
    "opacity:0",
    SHUT,
    "width:0;overflow:auto",
    "transform:scaleY(0)",
    "position:fixed;left:100%",
    "position:fixed;top:100%",
    "position:absolute;left:0;transform:translateX(-100%)",
)
HIDDEN = "<hidden>\n{}\n</hidden>"
PAGES = {
    **{f"<div style={way}><p>a<p><a href=/>b": HIDDEN.format("a\n[e b]") for way in WAYS_TO_HIDE},
    """<div style='overflow:hidden;width:99px'><div style='display:flex;translate:-99px'>
    <style>p {flex:0 0 99px}</style><p>1<p>2<p>3<p>4""": "\n".join(
        [HIDDEN.format(1), "2", HIDDEN.format("3\n4")]
    ),
    "<table><td>a<td style=opacity:0>b<td>c</table>": "a|<hidden> b </hidden>|c",
    f"<div style={SHUT}><p>a<p style=position:fixed;top:0>b": HIDDEN.format("a") + "\nb",
    f"<div style={SHUT}><p style=position:absolute>free": "free",
    f"<div style={SHUT};position:relative><p style=position:absolute>a": HIDDEN.format("a"),
    "<p style=opacity:0><iframe srcdoc=a></iframe>": HIDDEN.format("<frame>\na\n</frame>"),
    f"<div style={SHUT}>" + "<ul><li>" * 150 + "a": HIDDEN.format(" " * 29 + "- a"),
    "<h1>Title <a href=# style=opacity:0>#</a></h1>": "# Title [e #]",
    # For screen readers.
    "<p style=position:absolute;left:-9999px>read": "read",
    "<p style=position:absolute;left:-1px;width:1px;height:1px;overflow:hidden>read": "read",
    # Scrolling brings these out.
    "<div style=overflow:auto;width:99px><p style=margin-left:500px>far": "far",
    "<body dir=rtl><p style=position:absolute;right:2000px>far": "far",
    "<p style=margin-top:3000px;opacity:0>late": "late",
    "<body style=height:0;overflow:hidden><p>whole": "whole",
    "<style>@keyframes in {to {opacity:1}}</style><p style='opacity:0;animation:in 1s 60s'>a": "a",
    "<input type=checkbox title=Drawn style=opacity:0>": "[e checkbox: Drawn]",
    "<p>&lt;hidden><p>a<p>&lt;/hidden>": "\\<hidden>\na\n\\</hidden>",
}


@pytest.mark.slow
async def test_only_what_cannot_be_seen_is_marked(browser):
    assert {html: unnumbered(await browser.show(html)) for html in PAGES} == PAGES


@pytest.mark.parametrize("way", WAYS_TO_HIDE)
async def test_a_menu_comes_and_goes(browser, way):
    await browser.show(
        f"""<style>.shut {{{way}}}</style><button onclick="menu.classList.toggle('shut')">Menu
        </button><div id=menu class=shut><a href=/>Sign out</a></div>"""
    )
    assert (await browser("snapshot", target="a")).startswith("<hidden>")
    assert await browser("wait_for", textGone="sign out") == "[The text is gone.]"
    assert unnumbered(await browser("click", target="button")) == "[Changed:]\n[e Sign out]"
    assert await browser("click", target="button") == "[Removed: (Sign out)]"


@pytest.mark.parametrize("seconds", [0.3, 60])
async def test_a_drawer_that_slides_in_is_not_caught_on_its_way(browser, seconds):
    await browser.show(
        f"""<button onclick="drawer.style.right = 0">Open</button><div id=drawer
        style='position:fixed;right:-99px;width:99px;transition:right {seconds}s ease-in'>
        <p style=margin-left:50px>In"""
    )
    assert await browser("click", target="button") == "[Changed:]\nIn"


async def test_what_arrives_hidden_is_told_and_so_is_what_follows_it(browser):
    await browser.show(
        f"""<a href=/><p>{"Long " * 50}<p id=tip style=opacity:0>Old</p></a>{OUT}
        <button onclick="tip.innerHTML += '<br>New'; say('Done')">Go"""
    )
    assert "\n<hidden>\nNew\n</hidden>]\nDone" in await browser("click", target="button")


async def test_a_faded_drop_down_is_opened_before_its_option_is_clicked(browser):
    await browser.show(
        OUT
        + """<style>#list {transition:.2s} .shut {opacity:0;pointer-events:none}</style>
        <button onclick="list.className = ''">Choose</button><div id=list class=shut>
        <p role=option onclick="say('Took red'); list.className = 'shut'">Red<p>Blue</div>"""
    )
    assert "is hidden" in await browser.fails("click", target="text=Red")
    fields = [{"target": "button", "type": "combobox", "value": "Red"}]
    assert await browser("fill_form", fields=fields) == "[Changed:]\nTook red"


async def test_scrolling_to_a_button_does_not_pull_a_drawer_in(browser):
    await browser.show(
        """<div style=overflow:hidden;position:relative><p style=position:absolute;left:100%>Drawer
        </p><button style='margin:3000px 0 0 80%'>Far</button></div>"""
    )
    assert await browser("click", target="button") == "[No change.]"


TOASTS = {
    "added": "say('Saved'); setTimeout(say, 450, '')",
    "displayed": "ready.hidden = false; setTimeout(() => ready.hidden = true, 450)",
    "faded": "faint.className = 'flash'",
    "relabelled": "this.innerText = 'Saved'; setTimeout(() => this.innerText = 'Go', 450)",
}


@pytest.mark.parametrize("kind", TOASTS)
async def test_a_short_toast_is_told(browser, kind):
    await browser.show(
        f"""<style>#faint {{opacity:0}} .flash {{animation:flash .45s}}
        @keyframes flash {{from {{opacity:1}}}}</style><h1>Saved items</h1>{OUT}
        <p id=ready hidden>Saved<p id=faint>Saved</p><button onclick="{TOASTS[kind]}">Go"""
    )
    assert await browser("click", target="button") == "[Shown for a moment: Saved]"


async def test_what_stays_or_was_there_before_is_no_toast(browser):
    await browser.show(
        OUT
        + """<p id=old>Old <b>words</b></p><button onclick="say('New'); old.style.color = 'red';
        setTimeout(() => old.remove(), 200)">Go"""
    )
    assert "moment" not in await browser("click", target="button")
