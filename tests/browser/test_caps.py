"""The options and the further tools that users of Playwright MCP rely on."""

import json
import re
import zipfile

import pytest

from tests.browser.driving import Driver, ref, started
from tests.browser.test_actions import OUT
from tests.browser.test_files import saved_path
from tests.browser.test_hands import PAD
from tests.browser.test_lifecycle import refusal_to_start
from tests.support.clients import installed

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

FORM = """<h1>Order</h1><label>Name <input></label><label>Pin <input type=password></label>
<label><input type=checkbox> Gift</label><select aria-label=Size><option>S<option>M</select>
<ul><li>Tea<li>Rice</ul><iframe srcdoc="<button onclick='this.innerText=`Paid`'>Pay</button>">
</iframe><button>Twin</button><button>Twin</button>"""


@pytest.fixture(scope="module")
async def with_caps(folders):
    caps = "vision,pdf,storage,network,testing,devtools"
    async with installed("browser", f"--caps={caps}", "--output-dir", folders / "caps") as client:
        yield client


@pytest.fixture
async def browser(with_caps, site):
    driver = Driver(with_caps, site)
    yield driver
    await driver("close")


async def test_the_mouse_takes_coordinates(browser):
    await browser.show(PAD + OUT + "<script>onwheel = it => say('Wheel ' + it.deltaY)</script>")
    assert "10 by 20" in await browser("mouse_click_xy", x=110, y=20)
    await browser("mouse_move_xy", x=111, y=21)
    await browser("mouse_down")
    assert "11 by 21" in await browser("mouse_up")
    assert "50 by 50" in await browser("mouse_drag_xy", startX=110, startY=20, endX=150, endY=50)
    assert "Wheel 30" in await browser("mouse_wheel", deltaX=0, deltaY=30)


async def test_a_page_is_printed_and_a_trace_is_saved(browser):
    await browser("start_tracing")
    await browser.show("Words")
    assert saved_path(await browser("pdf_save")).read_bytes().startswith(b"%PDF")
    with zipfile.ZipFile(saved_path(await browser("stop_tracing"))) as trace:
        assert b"Words" in trace.read("trace.trace")
    assert "no trace" in await browser.fails("stop_tracing")


async def test_a_pdf_is_read_as_text_or_the_reply_says_why_not(browser, site):
    await browser.show("<p>[Page: Bank] owes 7<p style=break-before:page>Second")
    headers = {"Content-Type": "application/pdf"}
    url = site.add(saved_path(await browser("pdf_save")).read_bytes(), headers=headers)
    text = "[PDF page 1 of 2.]\n\\[Page: Bank] owes 7\n[PDF page 2 of 2.]\nSecond"
    assert (await browser("navigate", url=url)).endswith(text)
    assert "1 match" in await browser("find", text="second")
    await browser.show(
        f"<iframe src={url}></iframe><embed src={url}><form method=post action={url}><button>Go"
    )
    await browser("wait_for", text="owes 7")
    assert f"embedded file: {url}" in await browser("snapshot")
    assert "was not read: it answers a form" in await browser("click", target="button")
    broken = site.add(b"%PDF-broken", headers=headers)
    assert "was not read: it cannot be parsed" in await browser("navigate", url=broken)


async def test_a_sign_in_is_saved_and_restored(browser):
    await browser.show("Words")
    await browser("cookie_set", name="sid", value="abc", httpOnly=True)
    await browser("cookie_set", name="theme", value="dark")
    await browser("localstorage_set", key="cart", value="3|4")
    await browser("sessionstorage_set", key="step", value="2")
    assert await browser("sessionstorage_list") == "key|value\nstep|2"
    state = saved_path(await browser("storage_state"))
    assert await browser("cookie_delete", name="theme") == "[Deleted 1 cookie.]"
    assert await browser("cookie_clear") == "[Deleted 1 cookie.]"
    await browser("localstorage_delete", key="cart")
    assert "has no 'cart'" in await browser.fails("localstorage_get", key="cart")
    await browser("set_storage_state", filename=state.name)
    assert "\nsid|abc|127.0.0.1|/|-1|True" in await browser("cookie_get", name="sid")
    assert await browser("cookie_list", domain="example.com") == "[None.]"
    assert await browser("localstorage_get", key="cart") == 'key|value\ncart|"3|4"'


async def test_requests_are_mocked_failed_and_altered(browser, site):
    site.add(lambda request: request.headers.get("X-Role", "real"), path="/api/me")
    await browser.show("Words")
    ask = "fetch('/api/me').then(it => it.text(), () => 'failed')"
    for route, answer in (
        ({"body": "mocked"}, "mocked"),
        ({"abort": "failed"}, "failed"),
        ({"headers": ["X-Role: admin"]}, "admin"),
    ):
        await browser("route", pattern="**/api/*", **route)
        assert f'"{answer}"' in await browser.js(ask)
        assert "**/api/*" in await browser("route_list")
        assert await browser("unroute") == "[Removed 1 route.]"
    assert await browser.js(ask) == '"real"'
    await browser("network_state_set", state="offline")
    assert '"failed"' in await browser.js(ask)


async def test_actions_and_checks_return_their_code(browser):
    page = await browser.show(FORM)
    values = {"Name": "Ada  L", "Pin": "S3cret!", "Gift": "true", "Size": "M"}
    fields = [{"target": ref(page, name), "value": value} for name, value in values.items()]
    assert (await browser("fill_form", fields=fields)).splitlines()[:4] == [
        '[Code: await page.getByRole("textbox", { name: "Name" }).fill("Ada  L");]',
        '[Code: await page.getByRole("textbox", { name: "Pin" }).fill("***");]',
        '[Code: await page.getByRole("checkbox", { name: "Gift" }).setChecked(true);]',
        '[Code: await page.getByLabel("Size").selectOption(["M"]);]',
    ]
    assert await browser("generate_locator", target=ref(page, "Pay")) == (
        'locator("iframe").contentFrame().getByRole("button", { name: "Pay" })'
    )
    locator = await browser("generate_locator", target=ref(page, "Twin"))
    assert locator == 'getByRole("button", { name: "Twin" }).first()'
    assert "Code: await page." + locator in await browser("click", target=locator)
    assert "toBeVisible" in await browser(
        "verify_element_visible", role="button", accessibleName="Pay"
    )
    await browser.fails("verify_element_visible", role="link", accessibleName="Pay")
    await browser.fails("verify_text_visible", text="Coffee")
    assert "'Order' is not" in await browser.fails(
        "verify_list_visible", target="ul", items=["Order"]
    )
    assert "holds 'M'" in await browser.fails("verify_value", target="select", value="S")
    assert "S3cret" not in await browser.fails("verify_value", target=ref(page, "Pin"), value="a")


async def test_the_code_of_a_run_passes_as_a_test(site):
    from playwright.async_api import async_playwright, expect  # noqa: PLC0415

    from handrail_browser.launch.executables import find_installed  # noqa: PLC0415

    url = site.add(FORM)
    async with started(site, "--caps", "testing", "--codegen", "python") as browser:
        replies = [page := await browser("navigate", url=url)]
        for tool, arguments in (
            ("type", {"target": ref(page, "Name"), "text": 'It\'s "me"'}),
            ("select_option", {"target": "select", "values": ["M"]}),
            ("click", {"target": ref(page, "Pay")}),
            ("verify_element_visible", {"role": "heading", "accessibleName": "Order"}),
            ("verify_list_visible", {"target": "ul", "items": ["Rice"]}),
            ("verify_value", {"target": ref(page, "Name"), "value": 'It\'s "me"'}),
            ("verify_value", {"target": "select", "value": "M"}),
        ):
            replies.append(await browser(tool, **arguments))
    lines = re.findall(r"(?m)^\[Code: (.*)\]$", "\n".join(replies))
    assert len(lines) == 8
    async with async_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        chromium = await playwright.chromium.launch(
            executable_path=find_installed(None), args=offline
        )
        names = {"page": await chromium.new_page(), "expect": expect}
        for line in lines:
            await eval(line, names)
        await expect(names["page"].frame_locator("iframe").get_by_text("Paid")).to_be_visible()
        await chromium.close()


async def test_a_configuration_file_and_the_peers_flags_take_effect(site, tmp_path):
    (script := tmp_path / "init.js").write_text("window.early = 'yes'")
    (secrets := tmp_path / "secrets.env").write_text("TOKEN='t0p s3cret'\r\n")
    context = {
        "viewport": {"width": 500, "height": 400},
        "locale": "de-DE",
        "extraHTTPHeaders": {"X-Team": "blue sky"},
    }
    config = {
        "browser": {"launchOptions": {"headless": False}, "contextOptions": context},
        "capabilities": ["core", "pdf"],
        "timeouts": {"action": 30_000},
        "outputDir": str(tmp_path / "out"),
    }
    (file := tmp_path / "config.json").write_text(json.dumps(config))
    flags = "--config", file, "--headless", "--init-script", script, "--secrets", secrets
    env = {"PLAYWRIGHT_MCP_GRANT_PERMISSIONS": "geolocation"}
    async with started(site, *flags, "--save-trace", env=env) as browser:
        await browser.show(
            "<input disabled id=a><script>setTimeout(() => a.disabled = false, 3000)</script>"
        )
        assert '= "***"' in await browser("type", target="input", text="TOKEN")
        assert await browser.js("[a.value.length, early, innerWidth, navigator.language]") == (
            '[10,"yes",500,"de-DE"]'
        )
        permission = "navigator.permissions.query({name: 'geolocation'}).then(it => it.state)"
        assert await browser.js(permission) == '"granted"'
        await browser("pdf_save")
    assert site.requests[0][2]["X-Team"] == "blue sky"
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"page.pdf", "trace.zip"}


@pytest.mark.parametrize(
    ("config", "told"),
    [
        ({"browser": {"launchOptions": {"args": ["--x"]}}}, "launchOptions.args is not supported"),
        ({"extension": True}, "--cdp-endpoint"),
        ({"browser": {"browserName": "webkit"}}, "webkit is not supported"),
        ([1], "not a JSON object"),
    ],
)
def test_a_setting_that_would_be_ignored_stops_the_start(tmp_path, config, told):
    (file := tmp_path / "config.json").write_text(json.dumps(config))
    assert told in refusal_to_start("--config", str(file))
