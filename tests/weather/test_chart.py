"""The MCP App, in real Chromium, under a page that plays the host."""

import json
import re

import pytest
from mcp import Client
from mcp.client.extension import advertise
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from playwright.async_api import async_playwright, expect

from handrail_weather.nws.client import NwsClient
from handrail_weather.server import CHART_URI, create_server
from tests.support.chromium import chromium
from tests.support.web import web_server
from tests.weather.replay import key_of, recorded
from tests.weather.samples import ALERTS_HERE, HERE, alert, collection

pytestmark = pytest.mark.anyio

HOST = """([html, result, theme]) => new Promise((resolve) => {
  const frame = Object.assign(document.createElement("iframe"), {srcdoc: html, width: 720});
  frame.sandbox = "allow-scripts";
  window.tell = (message) => frame.contentWindow.postMessage({jsonrpc: "2.0", ...message}, "*");
  addEventListener("message", ({data}) => {
    if (data.method === "ui/initialize") tell({id: data.id, result: {hostContext: {theme}}});
    if (data.method === "ui/notifications/initialized") {
      tell({method: "ui/notifications/tool-result", params: result});
    }
    if (data.method === "ui/notifications/size-changed") resolve(frame.height = data.params.height);
  });
  document.body.append(frame);
})"""


async def forecast_with_app(server, **arguments):
    apps = advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})
    async with Client(server, extensions=[apps]) as client:
        (app,) = (await client.read_resource(CHART_URI)).contents
        result = await client.call_tool("get_forecast", arguments)
    assert app.mime_type == APP_MIME_TYPE
    return app.text, result.model_dump(by_alias=True, mode="json")


async def recorded_forecast(folder, **arguments):
    """The chart's page and the result for Cedar Rapids, on the day of a tornado outbreak."""
    replay, clocks = recorded(folder)
    # Only the state's alerts were recorded. Those of the town's county and zone stand in.
    iowa = json.loads(replay.replies[key_of("/alerts/active?status=actual&area=IA")].body)
    here = [
        each
        for each in iowa["features"]
        if {"IAC113", "IAZ052"} & set(each["properties"]["geocode"]["UGC"])
    ]
    replay.serve("/alerts/active?status=actual&point=41.978,-91.67", collection(*here))
    with web_server(replay) as url:
        server = create_server(NwsClient(url, clock=lambda: clocks["/points/41.978,-91.67"]))
        place = {"place": "Cedar Rapids, IA", "latitude": 41.978, "longitude": -91.67}
        return await forecast_with_app(server, **place, **arguments)


@pytest.fixture
async def page():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium())
        yield await browser.new_page(offline=True)
        await browser.close()


async def test_other_hosts_get_the_text_alone(client):
    result = await client.call_tool("get_forecast", HERE)
    assert "chart" not in (result.meta or {})
    assert result.structured_content is None


async def test_the_chart_in_light_and_dark(server, replay, page):
    replay.serve(ALERTS_HERE, collection(alert("<img src=x> Warning")))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    assert await page.evaluate(HOST, [*await forecast_with_app(server, **HERE), "light"]) > 230

    app = page.frame_locator("iframe")
    await expect(app.locator(".degrees")).to_have_text(["32°F"] * 14)
    await expect(app.locator(".alert")).to_have_text("ALERT: <img src=x> Warning, until Fri 11:30")
    await expect(app.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    await page.evaluate(
        "tell({method: 'ui/notifications/host-context-changed', params: {theme: 'dark'}})"
    )
    await expect(app.locator("body")).to_have_css("background-color", "rgb(22, 27, 34)")
    assert not requests


async def test_a_reply_with_nothing_to_draw_is_shown_as_text(server, page):
    await page.evaluate(
        HOST, [*await forecast_with_app(server, **HERE, start="Saturday evening"), "dark"]
    )
    await expect(page.frame_locator("iframe").locator("main")).to_contain_text("top gust 56 mph")


async def test_the_chart_of_a_real_forecast_agrees_with_its_text(outside_data, page):
    html, result = await recorded_forecast(outside_data / "nws")
    await page.evaluate(HOST, [html, result, "light"])
    app = page.frame_locator("iframe")
    text = result["content"][0]["text"]
    degrees = re.findall(r"; (?:high|low) (\d+)°F", text)
    await expect(app.locator(".degrees")).to_have_text([f"{each}°F" for each in degrees])
    await expect(app.locator(".chance")).to_have_text(re.findall(r"precip (\d+%)", text))
    heights = [float(await dot.get_attribute("cy")) for dot in await app.locator(".dot").all()]
    coldest_first = sorted(zip(map(int, degrees), heights, strict=True))
    assert [y for _, y in coldest_first] == sorted(heights, reverse=True)
    assert len(set(heights)) > 5
