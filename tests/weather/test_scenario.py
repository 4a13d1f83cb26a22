"""The tutorial's two calls, on the installed executable."""

import os
import re

import pytest

from tests.support.clients import call, installed
from tests.support.web import web_server
from tests.weather.launch import launch
from tests.weather.replay import recorded_just_now
from tests.weather.samples import HERE

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_alerts_and_a_forecast(tmp_path, mode):
    with launch(tmp_path) as started:
        async with installed("weather", *started.args, mode=mode) as client:
            assert "# Winter Storm Warning" in await call(client, "get_alerts", state="MI")
            assert "Cloudy; high 32°F" in await call(client, "get_forecast", **HERE)


async def test_alerts_and_a_forecast_from_real_recordings(outside_data):
    replay = recorded_just_now(outside_data / "nws", "/points/41.978,-91.67")
    with web_server(replay) as url:
        async with installed("weather", "--api-url", url) as client:
            alerts = await call(client, "get_alerts", state="IA")
            forecast = await call(client, "get_forecast", latitude=41.978, longitude=-91.67)
    assert alerts.startswith("Iowa: 48 active alerts")
    assert alerts.splitlines()[1] == "# Tornado Warning"
    assert len(re.findall(r"(high|low) \d+°F", forecast)) == 14


@pytest.mark.skipif(not os.environ.get("HANDRAIL_LIVE"), reason="HANDRAIL_LIVE=1 asks the real NWS")
async def test_live():
    async with installed("weather") as client:
        assert "°F" in await call(client, "get_forecast", place="Cedar Rapids, IA")
        assert "°F" in await call(client, "get_current_conditions", place="Cedar Rapids, IA")
        assert "Iowa" in await call(client, "get_alerts", state="IA")
        assert "issued" in await call(client, "get_forecast_discussion", place="52401")
