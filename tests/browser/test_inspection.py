import base64
import re
import struct

import pytest

from tests.browser.driving import ref

pytestmark = pytest.mark.anyio

LOGIN = """<form method=post action=/login><input name=user value=ada>
<input name=pin type=password %s><button>In</button></form><script>
const pin = document.forms[0].pin;
const leak = () => { console.error('got', pin.value); pin.type = 'text';
  return fetch('/echo?pin=' + encodeURIComponent(pin.value),
    {method: 'POST', body: JSON.stringify({pin: pin.value})}).then(reply => reply.text()) }
</script>"""


async def picture(browser, **arguments):
    result = await browser.client.call_tool("browser_take_screenshot", arguments)
    assert not result.is_error, result
    assert len(result.content[0].data) < 1_000_000
    return base64.b64decode(result.content[0].data), [block.text for block in result.content[1:]]


def png_size(image):
    return struct.unpack(">II", image[16:24])


async def test_scripts_return_json_or_their_error(browser):
    await browser.show("<p>é</p>")
    assert await browser.js("async () => ({a: [1, null], b: 'é'})") == '{"a":[1,null],"b":"é"}'
    assert (
        await browser("evaluate", function="p => p.innerText", target="p", format="string") == "é"
    )
    assert "nope is not defined" in await browser.fails("evaluate", function="() => nope")
    assert "give a filename" in await browser.js("() => 'x'.repeat(50000)")


async def test_errors_come_with_the_action_and_stay_in_the_console(browser):
    await browser.show(
        "<button onclick=\"console.debug('d'); console.log('a\\n[b]'); null.x\">Go</button>"
    )
    assert (await browser("click", target="button")).startswith(
        "[Console error: Uncaught TypeError"
    )
    assert [line[:14] for line in (await browser("console_messages")).splitlines()] == [
        'info: "a\\n[b] ',
        "error: Uncaugh",
    ]
    await browser.show("Next")
    assert (await browser("console_messages", level="debug")).startswith("[No messages")
    assert (await browser("console_messages", level="debug", all=True)).startswith("debug: d")


async def test_the_network_log_lists_and_shows_requests(browser, site):
    site.add('{"ok": true}', path="/api", headers={"Set-Cookie": "id=secret"})
    site.add(b"\xff\xfe", path="/a.png", headers={"Content-Type": "image/png"})
    await browser.show("<img src=/a.png><script>fetch('/api').then(r => r.text())</script>")
    listed = await browser("network_requests", filter="api|png")
    assert re.fullmatch(rf"\d+\. GET {site.origin}/api => 200\n\[And 1 static file.*", listed)
    index = int(listed.partition(".")[0])
    assert "set-cookie: ***" in await browser("network_request", index=index)
    assert await browser("network_request", index=index, part="response-body") == '{"ok": true}'
    assert "no request 999" in await browser.fails("network_request", index=999)


@pytest.mark.parametrize(
    ("password", "preset"), [('tr0ub "&é', False), ("marlin", False), ("zq", True)]
)
async def test_a_password_is_masked_everywhere(browser, site, folders, password, preset):
    site.add(lambda request: request.body, path="/echo")
    site.add("Welcome", path="/login")
    seen = [await browser.show(LOGIN % (f"value={password}" if preset else ""))]
    if not preset:
        seen.append(await browser.fails("type", target="e99999999", text=password))
        step = {
            "tool": "fill_form",
            "arguments": {"fields": [{"target": "[name=pin]", "value": password}]},
        }
        seen.append(await browser("steps", steps=[step]))
    assert '= "***"' in seen[-1]
    seen += [await browser.js("leak"), await browser.js("() => document.forms[0].outerHTML")]
    seen += [await browser("snapshot"), await browser("extract"), await browser("console_messages")]
    for action in (None, ref(seen[0], "In")):
        if action:
            await browser("click", target=action)
        seen.append(listed := await browser("network_requests", filter="echo|login"))
        for part in (None, "request-body", "response-body"):
            seen.append(
                await browser("network_request", index=int(listed.partition(".")[0]), part=part)
            )
    assert seen[-2] == "user=ada&pin=***"
    assert password[:5].encode() in site.requests[-1][3] + site.requests[-2][3]
    assert password[:5] not in "\n".join([*seen, (folders / "audit.jsonl").read_text()])


async def test_a_tall_page_is_pictured_in_tiles(browser):
    await browser.show("<body style='margin:0'><div style='height:12000px'></div>")
    image, notes = await picture(browser, fullPage=True)
    assert png_size(image) == (1280, 2000)
    assert notes == [
        "[As a target, this picture's x,y is html@x,y.]",
        "[This is 0 to 2000 of 12000 px. Continue with offset=2000.]",
    ]
    image, notes = await picture(browser, fullPage=True, offset=11_000)
    assert png_size(image) == (1280, 1000)
    assert notes == ["[As a target, this picture's x,y is html@x,(y+11000).]"]


async def test_a_picture_of_noise_still_fits_and_an_element_has_its_size(browser):
    await browser.show(
        """<canvas id=c width=1200 height=2000></canvas><p style='width:50px;height:20px'>a</p>
        <script>const noise = new ImageData(1200, 2000);
        noise.data.forEach((_, at) => noise.data[at] = at % 4 == 3 ? 255 : Math.random() * 256);
        c.getContext('2d').putImageData(noise, 0, 0)</script>"""
    )
    assert (await picture(browser, fullPage=True))[0].startswith(b"\xff\xd8")
    assert png_size((await picture(browser, target="p"))[0]) == (50, 20)
