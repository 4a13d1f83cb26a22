"""Real widget libraries, worked by the refs in our replies and judged by each app's own state."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.browser import widgets
from tests.browser.driving import ref

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

CODE = "def f(a):\n    if a:\n        return [1]\n\nprint('x')"
# For each library: what is filled in, by the words of each field, and the state that must follow.
FORMS = {
    "mui": (
        {"City": "Lima", "Name": "Ada", "Plan": "Team", "Tags": "Lima", "Volume": 72}
        | {"Alerts": True, "Month": "12/25/2024", "4 Stars": True},
        {"city": "Lima", "name": "Ada", "plan": "team", "tags": ["Oslo", "Lima"], "volume": 72}
        | {"alerts": True, "day": "2024-12-25", "stars": 4, "open": False},
    ),
    "antd": (
        {"City": "Lima", "Item": "Item 270", "Stops": "Oslo", "Day": "2024-12-25", "Volume": 72}
        | {"Alerts": True, "Large": True, "Agreed": True, "Seats": 3},
        {"city": 1, "item": 269, "stops": [3], "day": "2024-12-25", "volume": 72}
        | {"alerts": True, "size": "Large", "agreed": True, "seats": 3},
    ),
    "radix": (
        {"City": "Lima", "Alerts": True, "Agreed": True, "Volume": 75},
        {"city": "Lima", "alerts": True, "agreed": True, "volume": [75]},
    ),
    "shoelace": (
        {"Name": "Ada", "City": "Lima", "Alerts": True, "Agreed": True, "Volume": 75},
        {"name": "Ada", "city": "Lima", "alerts": True, "agreed": True, "volume": 75},
    ),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not (tools := os.environ.get("HANDRAIL_TOOLS")):
        pytest.skip("Set HANDRAIL_TOOLS to install the widget libraries.")
    folder = tmp_path_factory.mktemp("apps")
    widgets.build(Path(tools, "widgets/node_modules"), folder)
    return folder


@pytest.fixture
def open_app(browser, site, built):
    widgets.serve(site, built)
    return lambda name: browser("navigate", url=f"{site.origin}/{name}")


async def state_of(browser):
    reply = await browser("evaluate", function="JSON.stringify(state)", format="string")
    return json.loads(re.search(r"(?m)^\{.*", reply)[0])


@pytest.mark.parametrize("library", FORMS)
async def test_a_form_is_filled_in_one_call_and_again(browser, open_app, library):
    values, state = FORMS[library]
    page = await open_app(library)
    assert "password" not in page
    assert not re.search(r"textbox\]|textbox = |clickable|Mui", page)  # no twins, no wrappers
    fields = [{"target": ref(page, words), "value": value} for words, value in values.items()]
    for _ in range(2):
        reply = await browser("fill_form", fields=fields)
        assert "not what it was given" not in reply
        assert "Cairo" not in reply
        assert await state_of(browser) == state


@pytest.mark.parametrize("library", FORMS)
async def test_a_value_that_is_not_offered_fails_and_leaves_the_form_usable(
    browser, open_app, library
):
    page = await open_app(library)
    failure = await browser.fails(
        "fill_form", fields=[{"target": ref(page, "City"), "value": "Rome"}]
    )
    assert 'no option "Rome", only "Cairo|Lima|Limassol|Oslo|Quito"' in failure
    assert "not what" not in await browser("type", target=ref(page, "Alerts"), text="true")
    state = await state_of(browser)
    assert (state.get("city"), state["alerts"]) == (None, True)


async def test_text_that_is_only_typed_into_a_list_is_not_called_chosen(browser, open_app):
    reply = await browser("type", target=ref(await open_app("mui"), "City"), text="Lima")
    assert "nothing in it is chosen yet" in reply
    await browser("click", target=ref(reply, "option: Lima]"))
    assert (await state_of(browser))["city"] == "Lima"


async def test_several_options_a_long_list_and_a_typed_date(browser, open_app):
    page = await open_app("antd")
    for values in (["Oslo"], ["Lima", "Oslo", "Quito"]):
        await browser("select_option", target=ref(page, "Stops"), values=values)
    failure = await browser.fails("select_option", target=ref(page, "Item"), values=["Rome"])
    assert failure.endswith('|Item 20|and 280 more".')
    await browser("type", target=ref(page, "Day"), text="2025-01-02")
    assert await state_of(browser) == {"stops": [3, 1, 4], "day": "2025-01-02"}


async def test_a_read_only_date_picker_is_clicked_through(browser, open_app):
    field = ref(await open_app("flatpickr"), "Day")
    for day in ("2025-02-01", "2024-10-31"):
        assert "was given" not in await browser("type", target=field, text=day)
        assert await state_of(browser) == {"day": day}
    assert "no way to 2020-01-01" in await browser.fails("type", target=field, text="2020-01-01")


async def test_menus_and_dialogs_come_and_go(browser, open_app):
    menu = await browser("click", target=ref(await open_app("radix"), "Actions"))
    await browser("click", target=ref(menu, "Share"))
    assert await state_of(browser) == {"action": "Share"}
    for library in ("mui", "shoelace"):
        dialog = await browser("click", target=ref(await open_app(library), "Remove"))
        assert "[Removed" in await browser("click", target=ref(dialog, "Keep"))


async def test_a_grid_says_that_it_has_more_and_is_scrolled_and_edited(browser, open_app):
    await open_app("grid")
    found = await browser("find", text="Order 400")
    grid = re.search(r"of 500 rows are drawn. browser_scroll on (e\d+)", found)[1]
    rows = await browser("scroll", target=grid, deltaY=16_700)
    numbers = [int(number) for number in re.findall(r"\d Order (\d+)\]", rows)]
    assert numbers == sorted(numbers)
    await browser("click", target=re.search(r"Order 400\]\|\[(e\d+)", rows)[1])
    await browser("type", text="7", submit=True)
    assert await state_of(browser) == {"Order 400": 7}


@pytest.mark.parametrize("editor", ["monaco", "monaco?textarea", "codemirror", "quill"])
async def test_an_editor_is_added_to_replaced_and_read(browser, open_app, editor):
    field = ref(await open_app(editor), "textbox")
    await browser("type", target=field, text="X", slowly=True)
    assert (await state_of(browser))["text"] == "one\ntwoX"
    long_text = "\n".join(f"x{n} = {n}" for n in range(300))
    for text in (long_text, CODE, ""):
        reply = await browser("type", target=field, text=text)
        assert "was given" not in reply
        assert (await state_of(browser))["text"] == text
        page = await browser("snapshot")
        assert ("[Only a part" in page) == (text == long_text and editor != "quill")
        assert ("\n    if a:\n        return [1]" in page) == (text == CODE)


async def test_rich_text_is_selected_and_made_bold(browser, open_app):
    page = await open_app("quill")
    await browser("click", target="text=two@5,50%", doubleClick=True)
    await browser("click", target=ref(page, "bold"))
    assert (await state_of(browser))["html"] == "<p>one</p><p><strong>two</strong></p>"


async def test_a_map_is_clicked_panned_and_zoomed(browser, open_app):
    page = await open_app("leaflet")
    area = ref(page, "draggable")
    assert "Open until six" in await browser("click", target=ref(page, "button: Depot"))
    await browser("click", target=f"{area}@100,300")
    await browser("drag", startTarget=f"{area}@200,200", endTarget=f"{area}@250,230")
    assert await state_of(browser) == {"zoom": 0, "center": [-50, 30], "clicked": [-200, -100]}
    await browser("scroll", target=area, deltaY=-120)
    assert (await state_of(browser))["zoom"] > 0


async def test_a_terminal_gets_only_the_keys_and_shows_its_output(browser, open_app):
    terminal = ref(await open_app("xterm"), "Terminal")
    assert "$ ls\nDone" in await browser("type", target=terminal, text="ls", submit=True)
    assert await state_of(browser) == {"keys": "ls\r"}
