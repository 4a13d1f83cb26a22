import threading

import pytest

from tests.browser.driving import ref, unnumbered
from tests.browser.site import Site
from tests.browser.test_snapshots import SHADOW

pytestmark = pytest.mark.anyio

OUT = "<p id=out></p><script>const say = text => out.innerText = text</script>"


async def test_an_action_returns_only_what_changed(browser):
    page = await browser.show(
        "<h1>Same</h1><p>Total</p><p id=sum>1</p><p id=tip>Try the button</p>"
        "<button onclick='sum.innerText = 2; tip.remove()'>Go</button><button>Idle</button>"
    )
    changed = await browser("click", target=ref(page, "Go"))
    assert changed.startswith("[Changed:]\nTotal\n2\n[Removed: ")
    assert "Try the button" in changed
    assert "Same" not in changed
    assert await browser("click", target=ref(page, "Idle")) == "[No change.]"
    assert await browser("wait_for", time=0.1) == "[No change.]"


async def test_a_filtered_table_is_shown_whole(browser):
    rows = "".join(f"<tr class={kind}><td>{kind}<td>{n}" for n, kind in enumerate("abab"))
    await browser.show(f"<table><tr><th>kind<th>n{rows}</table>")
    reply = await browser.js("() => document.querySelectorAll('.a').forEach(row => row.remove())")
    assert reply == "null\n[Changed:]\nkind|n\nb|1\nb|3\n[Removed: a|0 / a|2]"


async def test_a_fetch_whose_body_is_not_read_is_not_left_loading(browser, site):
    site.add("unread", path="/save", headers={"Cache-Control": "no-store"})
    await browser.show(OUT + "<button onclick=\"fetch('/save').then(() => say('Saved'))\">Go")
    assert await browser("click", target="button") == "[Changed:]\nSaved"


async def test_text_goes_to_the_field_that_was_named_or_nowhere(browser):
    await browser.show(
        """<input id=a value=old><input id=n type=number><input id=d type=date>
        <dialog id=modal><input id=b></dialog>"""
    )
    assert '= "older"' in await browser("type", target="#a", text="er", slowly=True)
    assert "(a)]" in await browser("type", target="#a", text="")
    assert "takes a number" in await browser.fails("type", target="#n", text="ten")
    assert "such as 2024-12-31" in await browser.fails("type", target="#d", text="31/12/2024")
    await browser.js("() => modal.showModal()")
    assert "does not take the focus" in await browser.fails("type", target="#a", text="lost")


async def test_a_debounce_and_then_a_fetch_are_waited_for(browser, site):
    site.add("Found it", path="/search", delay=0.2)
    await browser.show(
        OUT
        + """<input oninput="clearTimeout(window.t); window.t = setTimeout(
            async () => say(await (await fetch('/search')).text()), 300)">"""
    )
    assert "Found it" in await browser("type", target="input", text="ab", slowly=True)


async def test_a_slow_answer_to_a_click_is_waited_for(browser, site):
    site.add("Saved", path="/save", delay=1.5)
    await browser.show(OUT + "<button onclick=\"fetch('/save').then(r => r.text()).then(say)\">Go")
    assert "Saved" in await browser("click", target="button")


async def test_a_page_that_never_rests_is_still_answered(browser, site):
    site.add("never", path="/long-poll", delay=100)
    page = await browser("navigate", url=site.add(
        OUT + """<button onclick="say('Clicked')">Go</button><i id=clock></i><script>
        fetch('/long-poll'); setInterval(() => fetch('/long-poll?again'), 3000);
        (function tick() { clock.style.left = Math.random() + 'px'; setTimeout(tick, 5) })()
        </script>"""
    ))  # fmt: skip
    assert f"[Still loading {site.origin}/long-poll" in page
    assert "Clicked" in await browser("click", target="button")


@pytest.mark.parametrize("sign", ["", "Shop<p>Loading…", "Shop<p aria-busy=true>"])
async def test_a_page_that_waits_for_its_data_is_waited_for(browser, site, sign):
    site.add("Three items", path="/items", delay=1.5)
    fill = "<script>fetch('/items').then(it => it.text()).then(say)</script>"
    assert (await browser.show(sign + OUT + fill)).endswith("Three items")


async def test_what_is_still_loading_can_be_waited_for(browser, site):
    answer = threading.Event()
    site.add(lambda _: answer.wait(30) and "Three items", path="/items")
    fill = "<script>fetch('/items').then(it => it.text()).then(say)</script>"
    page = await browser("navigate", url=site.add("<a href=/>Shop</a>" + OUT + fill))
    assert "/items (browser_wait_for, with no arguments, waits).]" in page
    threading.Timer(1.5, answer.set).start()
    assert await browser("wait_for") == "[Changed:]\nThree items"


@pytest.mark.slow
async def test_waiting_for_text(browser):
    await browser.show(OUT + "<button onclick=\"setTimeout(say, 900, 'All done')\">Go</button>")
    await browser("click", target="button")
    await browser("wait_for", text="all done")
    assert "All done" in await browser("snapshot")
    assert await browser("wait_for", text="all done") == "[The text is there.]"
    assert "did not go in 5 s" in await browser.fails("wait_for", textGone="done")


async def test_a_covered_button_names_its_cover(browser):
    await browser.show(
        OUT + "<button onclick=\"say('Bought')\">Buy</button>"
        "<div id=consent style='position:fixed;inset:0'>We use cookies</div>"
    )
    assert 'covered by <div#consent> "We use cookies"' in await browser.fails(
        "click", target="button"
    )
    assert "Bought" not in await browser("snapshot")


async def test_what_cannot_be_worked_says_why(browser):
    await browser.show("<button disabled>a</button><b hidden>b</b><input readonly><p>1<p>2")
    assert "is disabled" in await browser.fails("click", target="button")
    assert "is hidden" in await browser.fails("click", target="b")
    assert "takes no text" in await browser.fails("type", target="text=1", text="x")
    assert "matches 2 elements: e" in await browser.fails("click", target="p")
    assert "Give a ref or a CSS selector" in await browser.fails("click", target="p[")
    assert "Unknown key" in await browser.fails("press_key", key="Nope")


async def test_clicks_reach_what_is_scrolled_away_styled_or_nested(browser):
    await browser.show(
        OUT
        + """<header style='position:fixed;top:0;height:200px;width:100%'></header>
        <div style='margin-top:3000px;height:50px;overflow:auto'><p style='height:900px'></p>
          <button onclick="say('far')">Far</button></div>
        <div id=card onclick="say('card')" style='text-align:center'>
          <button onclick="event.stopPropagation(); say('inner')">Inner</button></div>
        <label><input type=checkbox style='position:absolute;left:-9999px'> Off screen</label>
        <span style='position:relative'><input id=drawn type=checkbox style='opacity:0'>
          <i style='position:absolute;inset:-5px' onclick='drawn.click()'></i></span>"""
    )
    assert "far" in await browser("click", target="getByRole('button', { name: 'Far' })")
    assert "card" in await browser("click", target="#card")
    assert "checked: Off screen" in await browser("click", target="label input")
    assert "checked: (drawn)" in await browser("click", target="#drawn")
    await browser.show(
        OUT
        + """<img usemap=#m width=99 height=99 src="data:image/svg+xml,<svg
        xmlns='http://www.w3.org/2000/svg'/>"><map name=m>
        <area coords=60,60,90,90 href="javascript:void say('area')" alt=Corner></map>"""
    )
    assert "area" in await browser("click", target=ref(await browser("snapshot"), "Corner"))
    assert "Done" in await browser("click", target=ref(await browser.show(SHADOW % "closed"), "In"))


async def test_a_frame_of_another_site_can_be_worked(browser):
    with Site() as other:
        form = other.add(
            OUT + "<div style='height:500px'></div><input id=name>"
            "<button onclick=\"setTimeout(say, 100, 'Hello ' + document.all.name.value)\">Greet"
        ).replace("127.0.0.1", "localhost")  # fmt: skip
        page = await browser.show(f"<p style='height:2000px'></p><iframe src={form}></iframe>")
        await browser("type", target="#name", text="Ada")
        assert "Hello Ada" in await browser("click", target=ref(page, "Greet"))


async def test_buttons_modifiers_keys_and_hovering(browser):
    await browser.show(
        OUT
        + """<style>b {display:none} nav:hover b {display:block}</style><nav>Menu<b>Item</b></nav>
        <button ondblclick="say('twice ' + event.shiftKey)" oncontextmenu="say('menu')">a</button>
        <input aria-label=Next value=old>"""
    )
    assert "Item" in await browser("hover", target="nav")
    assert "twice true" in await browser(
        "click", target="button", doubleClick=True, modifiers=["Shift"]
    )
    assert "menu" in await browser("click", target="button", button="right")
    assert '<input> "Next"' in await browser("press_key", key="Tab")
    await browser("press_key", key="ctrl+a")
    assert '= "+"' in await browser("press_key", key="+")


async def test_a_form_takes_every_kind_of_value_and_twice(browser):
    await browser.show(
        """<p><input id=a><p><input id=b type=checkbox><p><input id=c type=radio>
        <p><select id=d><option>x<option value=2>y</select><p><input id=e type=range>
        <p><input id=f type=date><div id=g contenteditable></div>"""
    )
    values = ["Zoë 😀", "true", True, "2", 30, "2024-02-29", "Rich"]
    fields = [{"target": f"#{at}", "value": it} for at, it in zip("abcdefg", values, strict=True)]
    assert unnumbered(await browser("fill_form", fields=fields)).splitlines()[1:] == [
        '[e textbox: (a) = "Zoë 😀"]',
        "[e checkbox checked: (b)]",
        "[e radio checked: (c)]",
        '[e combobox: (d) = "y"] (x|y)',
        '[e slider: (e) = "30"]',
        '[e date: (f) = "2024-02-29"]',
        "[e textbox: Rich]",
    ]
    assert await browser("fill_form", fields=fields) == "[No change.]"
    failure = await browser.fails("fill_form", fields=[fields[0], {"target": "#d", "value": "z"}])
    assert "fields[1]: " in failure
    assert 'has no option "z", only x|y' in failure


async def test_a_field_that_refuses_its_value_says_what_it_holds(browser):
    await browser.show(
        "<form><input id=a oninput=\"value = ''\" required>"
        "<input type=checkbox onclick='return false'><button>Send</button></form>"
    )
    assert 'holds "", not what it was given' in await browser("type", target="#a", text="x")
    fields = [{"target": "[type=checkbox]", "value": "true"}]
    assert 'holds "false"' in await browser("fill_form", fields=fields)
    await browser("click", target="button")
    assert "required invalid" in await browser("snapshot")


async def test_a_field_that_adds_separators_has_not_refused_but_one_that_drops_a_sign_has(browser):
    await browser.show(
        """<input id=a oninput="value = value.replace(/^../, '$& / ')">
        <input id=b oninput="value = value.replace('-', '')">"""
    )
    assert (await browser("type", target="#a", text="1230")).startswith("[Changed:]")
    assert 'holds "5"' in await browser("type", target="#b", text="-5")


async def test_options_of_a_select_and_of_a_drawn_list(browser):
    await browser.show(
        OUT
        + """<select multiple><option>a<option>b<option>c</select>
        <div role=combobox onclick='list.hidden = false'>Choose</div>
        <div id=list hidden><p role=option onclick="say('Took red')">Red</div>"""
    )
    assert '= "a, c"' in await browser("select_option", target="select", values=["a", "C"])
    assert "Took red" in await browser("select_option", target="[role=combobox]", values=["Red"])


async def test_dragging_and_dropping(browser):
    await browser.show(
        OUT
        + """<p draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</p>
        <div ondragover='return false' ondrop="say('Got ' + event.dataTransfer.getData('text'))"
          style='margin-top:1500px'>Bin</div>"""
    )
    assert "Got card" in await browser("drag", startTarget="text=Card", endTarget="text=Bin")
    assert "Got it" in await browser("drop", target="text=Bin", data={"text/plain": "it"})
    assert "does not accept" in await browser.fails("drop", target="[draggable]", data={"a/b": "c"})


async def test_the_window_can_change_before_and_after_a_page_opens(browser):
    await browser("resize", width=400, height=300)
    await browser.show(
        "<style>@media (prefers-color-scheme: dark) {p {display:none}}</style><p>Day"
    )
    assert await browser.js("() => [innerWidth, innerHeight]") == "[400,300]"
    assert await browser("emulate_media", colorScheme="dark") == "[Removed: Day]"
    assert await browser("emulate_media", colorScheme=None) == "[Changed:]\nDay"


async def test_steps_report_once_and_stop_at_the_first_failure(browser, site):
    url = site.add(OUT + "<input><button onclick=\"say('Hi')\">Go</button>")
    steps = [
        {"tool": "browser_navigate", "arguments": {"url": url}},
        {"tool": "type", "arguments": {"target": "input", "text": "Ada"}},
        {"tool": "evaluate", "arguments": {"function": "el => el.value", "target": "input"}},
    ]
    reply = await browser("steps", steps=steps)
    assert reply.startswith('[Step 3:]\n"Ada"\n[Page: ')
    assert reply.count("[e") == 2

    steps = [
        {"tool": "type", "arguments": {"target": "input", "text": "Bo"}},
        {"tool": "click", "arguments": {"targt": "button"}},
        {"tool": "type", "arguments": {"target": "input", "text": "Never"}},
    ]
    failure = await browser.fails("steps", steps=steps)
    assert failure.startswith("[Step 2 failed; 1 later step did not run.]")
    assert "Did you mean 'target'?" in failure
    assert '= "Bo"' in failure
    assert "Unknown tool" in await browser.fails("steps", steps=[{"tool": "run_code_unsafe"}])
    assert "cannot have steps" in await browser.fails("steps", steps=[{"tool": "steps"}])
