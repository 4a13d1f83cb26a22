"""Every real recording goes through the tools."""

import json
import re
from datetime import datetime, timedelta

import pytest

from tests.support.clients import call, refused, text_of
from tests.support.web import Response
from tests.weather import samples
from tests.weather.replay import key_of, recorded

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(outside_data):
    return outside_data / "nws"


@pytest.fixture
def replay(folder):
    replay, replay.clocks = recorded(folder)
    return replay


def adopt(replay, target):
    """Make a recording answer for Clare, and return the call that reaches it."""
    path = target.partition("?")[0]
    here = samples.HERE
    if found := re.fullmatch(r"/gridpoints/(\w+)/(\d+),(\d+)(.*)", path):
        replay.serve(samples.POINT, samples.point(gridId=found[1], gridX=found[2], gridY=found[3]))
        if found[4] == "/stations":
            return "get_current_conditions", here, r"\bK\w{3}\b|\bP[AG]\w\w\b"
        kinds = {"": {"start": "tomorrow"}, "/forecast": {}, "/forecast/hourly": {"hourly": True}}
        return "get_forecast", here | kinds[found[4]], "°F"
    if found := re.fullmatch(r"/stations/(\w+)(/observations.*)?", path):
        replay.serve(samples.POINT, samples.point())
        alone = replay.replies[key_of(path)].body if not found[2] else None
        station = json.loads(alone) if alone else samples.station(found[1], 43.9)
        replay.serve(f"{samples.GRID}/stations", samples.collection(station))
        return "get_current_conditions", here, found[1]
    if path.startswith("/alerts/urn"):
        return "get_alerts", {"id": path.rpartition("/")[2]}, "Test, not a real alert"
    if path.startswith("/products/"):
        office = "OKX" if "OKX" in path or "bdb4" in path else "PHI"
        replay.serve(samples.POINT, samples.point(cwa=office))
        return "get_forecast_discussion", here | {"section": "marine"}, r"\.MARINE\.\.\."
    if found := re.search(r"(-?[\d.]+),(-?[\d.]+)", target):
        point = {"latitude": found[1], "longitude": found[2]}
        if path.startswith("/points/"):
            return "get_forecast", point, "°F|outside the United States"
        return "get_alerts", point, "active alert"
    state = dict(key_of(target)[1]).get("area")
    if not state:  # the national feed
        replay.serve(samples.ALERTS_IN_STATE, replay.replies[key_of(target)])
    return "get_alerts", {"state": state or "MI"}, "active alerts"


async def test_every_recording(client, replay):
    # The recordings are of many different days: visit each with nothing cached from another.
    for target, now in sorted(replay.clocks.items(), key=lambda item: item[1]):
        if target.startswith("/zones/"):  # no tool asks for it: it serves as a broken reply below
            continue
        replay.now = now
        tool, arguments, expected = adopt(replay, target)
        for response in replay.replies.values():
            response.headers = {}
        reply = text_of(await client.call_tool(tool, arguments))
        assert re.search(expected, reply), (target, reply)
        assert not re.search("None|malformed|a bug|answered 400", reply.replace("...None", "")), (
            target
        )


async def test_the_iowa_outbreak(client, replay):
    replay.now = replay.clocks["/alerts/active?status=actual&area=IA"]
    reply = await call(client, "get_alerts", state="Iowa")
    assert len(reply.encode()) <= 6400
    assert len(set(re.findall(r"^IA-\w{6}", reply, re.MULTILINE))) == 48
    assert re.findall("# (.*)", reply)[:5] == [
        "Tornado Warning",
        "Severe Thunderstorm Warning",
        "Flash Flood Warning",
        "Flood Warning",
        "Tornado Watch",
    ]


def by_hour(layer, *, is_amount=False):
    """A recorded layer, worked out hour by hour and not as the server does it."""
    hourly = {}
    for step in layer["values"]:
        start, _, duration = step["validTime"].partition("/")
        days, hours = re.fullmatch(r"P(?:(\d+)D)?(?:T(\d+)H)?", duration).groups(0)
        length = 24 * int(days) + int(hours)
        for hour in range(length):
            moment = datetime.fromisoformat(start) + timedelta(hours=hour)
            hourly[moment] = step["value"] / length if is_amount else step["value"]
    return hourly


@pytest.mark.parametrize("grid", ["BOX/70,82", "ALY/71,67", "GUM/47,48", "DVN/30,86"])
async def test_windows_agree_with_the_raw_grid(client, replay, grid):
    replay.now = replay.clocks[target := f"/gridpoints/{grid}"]
    adopt(replay, target)
    raw = json.loads(replay.replies[key_of(target)].body)["properties"]
    rain = by_hour(raw["quantitativePrecipitation"], is_amount=True)
    gusts, feel = by_hour(raw["windGust"]), by_hour(raw["apparentTemperature"])
    coming = [hour for hour in rain if hour.timestamp() > replay.now]
    for first in range(0, 40, 5):
        *hours, end = coming[first : first + 8]
        window = {"start": hours[0].isoformat(), "end": end.isoformat()}
        reply = await call(client, "get_forecast", **samples.HERE, **window)
        shown = re.search(
            r"like (\d+)(?: to (\d+))?°F.*gust (\d+) mph.*\nrain ([\d.]+) in", reply, re.DOTALL
        )
        felt = [feel[hour] * 1.8 + 32 for hour in hours]
        top = max(map(gusts.get, hours)) / 1.609344
        assert [int(n or shown[1]) for n in shown.groups()[:3]] == pytest.approx(
            [min(felt), max(felt), top], abs=0.501
        )
        assert float(shown[4]) == pytest.approx(sum(map(rain.get, hours)) / 25.4, abs=0.0051)


async def test_the_minneapolis_snow(client, replay):
    replay.now = replay.clocks["/gridpoints/MPX/108,72"]
    replay.serve(samples.POINT, samples.point(gridId="MPX", gridX=108, gridY=72))
    arguments = samples.HERE | {"start": "tomorrow", "end": "Sunday", "units": "metric"}
    assert "snow 12.2 cm" in await call(client, "get_forecast", **arguments)


@pytest.mark.parametrize(
    ("name", "path", "message"),
    [
        ("errors/400-point-out-of-bounds", samples.ALERTS_HERE, "outside the United States"),
        ("errors/400-unknown-parameter", samples.ALERTS_HERE, "answered 400"),
        ("errors/301-precision", samples.POINT, "answered 301"),
        ("errors/500-unexpected-problem", samples.POINT, "An unexpected problem"),
        ("errors/503-unavailable", samples.POINT, "currently unavailable"),
        ("errors/503-grid-expired", f"{samples.GRID}/forecast", "outage"),
        (
            "errors/404-marine",
            f"{samples.GRID}/forecast",
            "may have moved",
        ),  # its grid was asked for
        ("marine/points_28_-90", samples.POINT, "no forecast grid"),
        ("marine/points_18.1072_145.7669", samples.POINT, "no forecast grid"),
        ("marine/points_46.2_-124.1", samples.POINT, "may have moved"),  # likewise
        ("zones/zones_forecast_UTZ101_forecast", f"{samples.GRID}/forecast", "malformed"),
    ],
)
async def test_the_replies_that_are_not_in_the_index(client, replay, folder, name, path, message):
    body = json.loads((folder / f"{name}.json").read_text())
    replay.serve(samples.POINT, samples.point())
    replay.serve(path, Response(body.get("status", 200), body))
    tool = "get_alerts" if path == samples.ALERTS_HERE else "get_forecast"
    assert message in await refused(client, tool, **samples.HERE)


async def test_the_keepalive_message_is_hidden(client, replay, folder):
    keepalive = json.loads((folder / "national/alert-keepalive-test.json").read_text())
    replay.serve(samples.ALERTS_IN_STATE, samples.collection(keepalive))
    assert await call(client, "get_alerts", state="MI") == "No active alerts for Michigan."


async def test_the_whole_country(client, replay):
    replay.now = replay.clocks[target := "/alerts/active?status=actual"]
    alerts = [
        each["properties"] for each in json.loads(replay.replies[key_of(target)].body)["features"]
    ]
    reply = await call(client, "get_alerts", state="USA")
    for alert in alerts:
        is_severe = alert["severity"] in ("Severe", "Extreme")
        assert (alert["areaDesc"] if is_severe else alert["event"]) in reply
    first = re.search(r"^(US-\w{6}) .*: [A-Z]{2}", reply, re.MULTILINE)
    assert "For: " in await call(client, "get_alerts", id=first[1])
