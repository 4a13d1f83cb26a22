"""Draw the picture in the weather server's README, from real recordings.

HANDRAIL_DATA=FOLDER uv run python -m scripts.draw_chart
"""

import os
from pathlib import Path

import anyio
from playwright.async_api import async_playwright

from tests.support.chromium import chromium
from tests.weather.test_chart import HOST, recorded_forecast

PICTURE = Path(__file__).parents[1] / "servers/weather/chart.png"


async def draw():
    """Show the recorded forecast under a stand-in host, and save what the host shows."""
    html, result = await recorded_forecast(Path(os.environ["HANDRAIL_DATA"], "nws"))
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium())
        page = await browser.new_page(offline=True, device_scale_factor=2)
        await page.add_style_tag(content="iframe { border: 0 }")
        await page.evaluate(HOST, [html, result, "light"])
        await page.locator("iframe").screenshot(path=PICTURE)
        await browser.close()


if __name__ == "__main__":
    anyio.run(draw)
