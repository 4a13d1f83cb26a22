import pytest

from tests.browser.driving import ref
from tests.browser.site import Tripwire

pytestmark = pytest.mark.anyio


async def test_a_link_returns_the_next_page_and_back_the_last(browser, site):
    second = site.add("<title>Second</title>Arrived", delay=1.2)
    await browser("navigate", url=site.add(f"<a href={second}>On</a>").removeprefix("http://"))
    assert await browser("click", target="a") == f"[Page: Second | {second}]\nArrived"
    assert ref(await browser("navigate_back"), "On")
    assert "no earlier page" in await browser.fails("navigate_back")


async def test_a_page_that_sends_itself_on_or_fills_in_late_is_followed(browser, site):
    last = site.add("<body><script>setTimeout(() => document.body.append('Late'), 300)</script>")
    assert await browser.show(f"<script>location = '{site.redirect(last)}'</script>") == "Late"


async def test_failures_to_load_say_why(browser, site):
    assert "HTTP 404]\nNothing here" in await browser("navigate", url=f"{site.origin}/absent")
    assert "HTTP 500, with no page" in await browser.fails("navigate", url=site.add("", status=500))
    with Tripwire() as closed:
        pass
    assert "connection refused" in await browser.fails("navigate", url=closed.origin)
    assert await browser.show("Fine") == "Fine"


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/hostname",
        " FILE:/etc",
        "/etc",
        "view-source:file:///",
        "chrome://gpu",
        "javascript:alert(1)",
    ],
)
async def test_only_the_web_can_be_opened(browser, url):
    assert (await browser.fails("navigate", url=url)).startswith("Denied")


async def test_a_new_tab_is_announced_and_shown(browser, site):
    popup = site.add("<title>Help</title><button onclick='window.close()'>Done</button>", delay=0.3)
    await browser.show(f"<title>Main</title><a target=_blank href={popup}>Help</a>")
    reply = await browser("click", target="a")
    assert reply.startswith("[A new tab opened, and is now the current one: tab 1.]\n[Page: Help")
    assert (await browser("tabs", action="list")).endswith(f"1: Help | {popup} | current")
    assert "[Page: Main" in await browser("click", target="button")
    assert "no such tab" in await browser.fails("tabs", action="select", index=1)
    assert "[Page: Help" in await browser("click", target="a", button="middle")
    assert (await browser("tabs", action="close")).startswith("0: Main")


@pytest.mark.slow
async def test_an_isolated_context_has_its_own_cookies(browser, site):
    url = site.add(
        "<body><script>document.write('Had: ' + document.cookie); document.cookie = 'a=1'</script>"
    )
    await browser("navigate", url=url)
    assert (await browser("tabs", action="new", url=url)).endswith("Had: a=1")
    assert (await browser("tabs", action="new", url=url, isolatedContext="guest")).endswith("Had:")
    await browser("close")
    assert (await browser("navigate", url=url)).endswith("Had:")


async def test_a_dialog_on_load_returns_at_once(browser, site):
    url = site.add("<script>alert(1)</script>Behind it")
    told = '[Dialog (alert): "1". Call browser_handle_dialog.]'
    assert await browser("navigate", url=url) == told
    assert told in await browser.fails("snapshot")
    assert (await browser("handle_dialog", accept=True)).endswith("]\nBehind it")
    assert "no dialog is open" in await browser.fails("handle_dialog", accept=True)
    await browser("navigate", url=url)
    assert (await browser("navigate", url=site.add("Away"))).startswith("[The open dialog was dis")


async def test_a_page_of_endless_dialogs_can_be_left(browser, site):
    assert "Dialog" in await browser("navigate", url=site.add("<script>for (;;) alert(1)</script>"))
    assert (await browser("navigate", url=site.add("Away"))).endswith("]\nAway")


async def test_work_goes_on_after_its_dialogs(browser):
    await browser.show(
        "<button onclick=\"this.innerText = confirm('Sure?') + ' ' + prompt('Name?', 'Bo')\">Ask"
    )
    assert '(confirm): "Sure?"' in await browser("click", target="button", modifiers=["Shift"])
    assert 'default "Bo"' in await browser("handle_dialog", accept=False)
    assert "false Ada" in await browser("handle_dialog", accept=True, promptText="Ada")
    assert "Dialog" in await browser.js("() => prompt('Again?', 'Bo')")
    assert await browser("handle_dialog", accept=True) == '"Bo"'


async def test_a_page_may_ask_before_it_is_left(browser, site):
    await browser.show("<button onclick='onbeforeunload = e => e.preventDefault()'>Edit</button>")
    await browser("click", target="button")
    assert "beforeunload" in await browser("navigate", url=site.add("Next"))
    assert await browser("handle_dialog", accept=False) == "[No change.]"
    await browser("navigate", url=site.add("Next"))
    assert (await browser("handle_dialog", accept=True)).endswith("]\nNext")
