"""What pages do once they are built with frameworks, icon sets and widgets."""

import pytest

from handrail_browser.render.changes import changes
from tests.browser.driving import ref, unnumbered
from tests.browser.test_actions import OUT

pytestmark = pytest.mark.anyio

PICK = "onclick='box.value = box.innerText = this.innerText; menu.hidden = true'"
DROP_DOWNS = {
    "with no roles": f"""<p>New York</p><div id=box onclick='menu.hidden = false'>City</div>
        <div id=menu hidden><div {PICK}>York</div><div {PICK}>New York</div></div>""",
    "behind a button": f"""<button id=box aria-haspopup=listbox onclick='menu.hidden = false'>
        </button><ul id=menu role=listbox hidden><li role=option {PICK}><b>New Y</b>ork</ul>""",
    "that is searched": f"""<input id=box role=combobox
        oninput='setTimeout(() => menu.hidden = false, 200)'>
        <ul id=menu role=listbox hidden><li role=option {PICK}><span>New York</span></ul>""",
}


@pytest.mark.parametrize("kind", DROP_DOWNS)
async def test_a_drawn_drop_down_takes_its_option(browser, kind):
    await browser.show(DROP_DOWNS[kind])
    await browser("select_option", target="#box", values=["new york"])
    assert await browser.js("() => box.value") == '"New York"'


async def test_a_form_fills_a_drawn_drop_down_and_a_native_one_names_its_tool(browser):
    await browser.show(DROP_DOWNS["behind a button"] + "<select><option>a</select>")
    fields = [{"target": "#box", "type": "combobox", "value": "New York"}]
    assert "button: New York" in await browser("fill_form", fields=fields)
    assert 'no option "Rome", only "New York"' in await browser.fails(
        "select_option", target="#box", values=["Rome"]
    )
    assert "browser_select_option" in await browser.fails("click", target="option")
    assert 'no option "b", only a' in await browser.fails("type", target="select", text="b")


@pytest.mark.slow
async def test_a_pop_up_or_frame_that_began_blank_is_read(browser, site):
    inner = site.add("<button onclick='this.innerText = `Signed`'>Sign</button>")
    await browser.show(f"<button onclick='window.open(`{inner}`)'>Open</button>")
    popup = await browser("click", target="button")
    assert "Signed" in await browser("click", target=ref(popup, "Sign"))
    framed = await browser.show(
        f"<iframe id=f></iframe><script>f.contentWindow.early = 1; f.src = '{inner}'</script>"
    )
    assert "Signed" in await browser("click", target=ref(framed, "Sign"))


async def test_a_click_lands_though_leaving_a_field_moves_its_button(browser):
    await browser.show(
        OUT
        + """<input onblur="out.innerHTML = '<br>Wrong<br><br>'">
        <p><button onclick='this.innerText++'>0</button>"""
    )
    await browser("type", target="input", text="a")
    assert "button: 1]" in await browser("click", target="button")


async def test_the_focus_is_followed_into_a_frame(browser):
    await browser.show("<input autofocus><iframe srcdoc='<input id=card>'></iframe>")
    await browser("click", target="input")
    assert "<input#card>" in await browser("press_key", key="Tab")


async def test_a_wrong_key_leaves_no_key_down(browser):
    await browser.show("<input id=a autofocus>")
    assert "Unknown key" in await browser.fails("press_key", key="Control+Nope")
    await browser("type", target="#a", text="ab", slowly=True)
    await browser("press_key", key="é")
    assert '= "abéC"' in await browser("press_key", key="shift+c")


async def test_a_key_that_scrolls_brings_the_next_rows(browser):
    await browser.show(
        """<p style=height:3000px></p><p id=end>End</p><script>new IntersectionObserver(
        ([it]) => it.isIntersecting && end.after('More')).observe(end)</script>"""
    )
    assert "More" in await browser("press_key", key="End")


async def test_a_slow_save_and_then_a_slow_reload_are_waited_for(browser, site):
    site.add("Three items", path="/items", delay=1)
    await browser.show(
        OUT
        + """<button onclick="fetch('/items', {method: 'POST'}).then(() => fetch('/items'))
            .then(it => it.text()).then(say)">Add"""
    )
    assert await browser("click", target="button") == "[Changed:]\nThree items"


async def test_a_download_does_not_show_the_page_again(browser, site):
    await browser.show("Words")
    reply = await browser("navigate", url=site.add("a,b", headers={"Content-Type": "text/csv"}))
    assert reply.startswith("[Downloaded to ")
    assert "Words" not in reply


async def test_a_password_is_masked_before_any_snapshot_has_met_it(browser, site):
    steps = [
        {"tool": "navigate", "arguments": {"url": site.add("<input type=password value=Pr3<set>")}},
        {"tool": "evaluate", "arguments": {"function": "document.body.innerHTML.slice(-12)"}},
    ]
    assert "Pr3" not in await browser("steps", steps=steps)
    assert await browser.js("document.querySelector('input').value = 'Fr3sh!'") == '"***"'
    assert "a new password" in await browser("type", target="input", text="the")
    assert "matches the selector" in await browser.fails("click", target="nav")


async def test_extracted_tables_keep_their_ticks_and_outer_rows(browser):
    await browser.show(
        """<table><tr><th>a<th>b<tr><td><input type=checkbox checked><td>1
        <tr><td colspan=2><table><tr><td>inner<td>2</table></table>"""
    )
    tables = unnumbered(await browser("extract", what="tables"))
    assert tables.startswith("[Table 1]\n|a|b|\n|-|-|\n|[x]|1|\n")
    assert tables.endswith("[Table 2]\n|inner|2|\n|-|-|")


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (["[e1 Pay]"], ["[e2 Pay]"], ["[Changed:]", "[e2 Pay]"]),
        (["[e1 a] [e2 b]"], ["[e1 a]"], ["[Changed:]", "[e1 a]", "[Removed: (b)]"]),
        (
            ["Ann [e1 x]", "Bob [e2 x]"],
            ["Bob [e1 x]"],
            ["[Changed:]", "Bob [e1 x]", "[Removed: Ann (x)]"],
        ),
        (
            ["[e1 a]", "[e2 b]", "[e3 c]", "[e4 d]"],
            ["[e2 b]", "[e3 c]", "[e1 a]", "[e4 d]"],
            ["[Changed:]", "[e3 c]", "[e1 a]"],
        ),
    ],
)
def test_only_what_has_gone_is_called_removed(old, new, told):
    assert changes(old, new) == told
