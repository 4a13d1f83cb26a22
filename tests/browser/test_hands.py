"""Points, drags, the wheel, and typing where there is no ordinary field."""

import pytest

from tests.browser.driving import ref, started
from tests.browser.test_actions import OUT

pytestmark = pytest.mark.anyio

PAD = """<body style=margin:0><div id=pad style='margin:0 100px;width:200px;height:100px'
    onclick="say(event.offsetX + ' by ' + event.offsetY)"></div>"""


async def test_a_target_can_be_a_point_in_the_viewport_or_in_an_element(browser):
    pad = ref(await browser.show(PAD + OUT + "<p id=far style=margin-top:3000px>Far"), "pad")
    for target, told in {
        "110,20": "10 by 20",
        f"{pad}@11,21": "11 by 21",
        f"{pad} 12, 22": "12 by 22",
        "#pad@50%,25%": "100 by 25",
    }.items():
        assert told in await browser("click", target=target)
    assert await browser("evaluate", function="el => el.id", target="110,20") == '"pad"'
    assert "html@x,y" in await browser.fails("click", target="10,3000")
    await browser("hover", target="#far")
    assert "13 by 23" in await browser("click", target="html@113,23")


async def test_a_point_reaches_into_a_frame(browser, site):
    inner = site.add(PAD + OUT)
    await browser.show(f"<iframe src={inner} style='position:fixed;inset:50px;border:0'></iframe>")
    assert "10 by 20" in await browser("click", target="160,70")
    assert "11 by 21" in await browser("click", target="#pad@11,21")
    assert await browser("evaluate", function="el => el.id", target="160,70") == '"pad"'


@pytest.mark.slow
async def test_a_point_is_in_the_screenshot_of_a_phone_that_shrinks_the_page(site):
    async with started(site, "--mobile") as browser:
        await browser.show(
            "<button style='position:absolute;left:800px;top:0;width:180px;height:99px'"
            " onclick='this.innerText = `Hit`'>a"
        )
        width = int(await browser.js("screen.width"))
        assert "Hit" in await browser("click", target=f"{width - 20},10")


async def test_a_drag_moves_in_steps_and_by_way_of_its_stops(browser):
    await browser.show(
        "<script>path = []; onpointermove = it => it.buttons && path.push([it.x, it.y])</script>"
    )
    await browser("drag", startTarget="10,10", via=["100,10"], endTarget="100,70")
    assert (await browser.js("[...new Set(path.map(String))].join(' ')")) == (
        '"40,10 70,10 100,10 100,30 100,50 100,70"'
    )


async def test_a_drag_selects_text(browser):
    await browser.show("<span id=words>Some words</span> and others")
    reply = await browser("drag", startTarget="#words@0,50%", endTarget="#words@100%,50%")
    assert reply == '[No text changed. Selected: "Some words".]'


async def test_the_wheel_scrolls_the_page_or_a_box_and_says_how_far(browser):
    await browser.show(
        """<!doctype html><body style=margin:0;height:2720px>
        <div id=box style=height:100px;overflow:auto><div style=height:500px;width:2280px>"""
    )
    assert await browser("scroll", target="#box") == "[Scrolled 90 of 400 px down.]"
    assert await browser("scroll", target="#box", deltaX=50) == "[Scrolled 50 of 1,000 px across.]"
    assert await browser("scroll") == "[Scrolled 648 of 2,000 px down.]"
    assert await browser("scroll", deltaY=-9999) == "[Scrolled 0 of 2,000 px down.]"


async def test_keys_go_to_the_focus_and_to_a_widget_that_takes_them(browser):
    await browser.show(
        OUT + "<input value=a><div tabindex=0 id=game onkeydown='say(out.innerText + event.key)'>Go"
    )
    assert "nothing has the focus" in await browser.fails("type", text="lost")
    await browser("click", target="input")
    assert '= "abc"' in await browser("type", text="bc")
    assert "wasd" in await browser("type", target="#game", text="wasd")


async def test_a_slider_is_moved_so_that_the_app_takes_the_value(browser):
    await browser.show(
        OUT
        + """<input type=range max=10 value=3 onmouseup="say('Took ' + value)">
        <p role=slider tabindex=0 aria-valuenow=0 onkeydown="this.ariaValueNow = +this.ariaValueNow
          + ({ArrowRight: 5, ArrowLeft: -5}[event.key] ?? 0)">Drawn"""
    )
    for value in ("7", "0", "10"):
        assert f"Took {value}" in await browser("type", target="input", text=value)
    assert '= "35"]' in await browser("type", target="[role=slider]", text="35")
    assert 'holds "10", not what' in await browser("type", target="[role=slider]", text="11")


async def test_a_form_is_left_so_that_its_last_field_is_taken_and_enter_still_sends_it(browser):
    await browser.show(
        OUT + "<form onsubmit=\"say('Sent'); return false\"><input onchange=\"say('Took it')\">"
    )
    assert "Took it" in await browser("fill_form", fields=[{"target": "input", "value": "a"}])
    assert "Sent" in await browser("press_key", key="Enter")


async def test_an_option_is_found_with_its_description_or_after_it_has_loaded(browser):
    options = (
        "<p role=option onclick=say(this.firstChild.data+1)>{}<br><small>Basic and more</small>"
    )
    await browser.show(
        f"""{OUT}<button onclick="setTimeout(() => list.hidden = false, 700)">Plan</button>
        <div id=list hidden>{options.format("Basic")}{options.format("Pro")}"""
    )
    assert "Pro1" in await browser("select_option", target="button", values=["pro"])


async def test_a_field_with_suggestions_may_keep_other_text(browser):
    await browser.show("<input role=combobox aria-expanded=false>")
    reply = await browser("fill_form", fields=[{"target": "input", "value": "anything"}])
    assert reply.endswith('= "anything"]')


async def test_a_switch_whose_field_has_no_size_is_clicked_where_it_is_drawn(browser):
    await browser.show(
        """<span onclick='box.checked = !box.checked'><input id=box type=checkbox role=switch
        style='position:absolute;width:0;height:0;opacity:0'><b>On or off</b></span>"""
    )
    assert "switch checked" in await browser("type", target="#box", text="true")


async def test_a_container_of_fields_gets_no_keys(browser):
    await browser.show("<div tabindex=0><input><input></div>")
    assert "takes no text" in await browser.fails("type", target="div", text="d")
