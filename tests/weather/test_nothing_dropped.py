"""Hold the replies, and the made-up samples, to the real recordings."""

import json
import re
from datetime import datetime

import pytest

from handrail_core.testing import call, read_pages
from tests.weather import samples
from tests.weather.replay import key_of

pytestmark = pytest.mark.anyio

# The words that a reply may leave out, because it says the same with a label or a number.
RESTATED = """a an and of with as in the is to near around between chance precipitation possible new
amounts accumulation inch inches values wind winds chill heat index temperatures highs lows lower
mid upper mph north south east west northeast northwest southeast southwest"""
SAID_AS = {
    "rainfall": "rain",
    "less": "under",
    "than": "under",
    "tenth": "0.1",
    "quarter": "0.25",
    "half": "0.5",
    "three": "0.75",
    "quarters": "0.75",
}


def recordings(outside_data, pattern):
    paths = sorted((outside_data / "nws").glob(pattern))
    assert paths
    return [json.loads(path.read_text()) for path in paths]


def oldest_first(forecasts):
    """The cache takes a reply as fresh if the clock goes back."""
    return sorted(forecasts, key=lambda each: each["properties"]["periods"][0]["startTime"])


def words(text):
    return set(re.findall(r"\d+[ap]m|\d+\.\d+|\d+|[a-z]+", text.lower()))


async def test_every_word_and_number_of_every_forecast(client, replay, outside_data):
    checked = 0
    for forecast in oldest_first(recordings(outside_data, "*/gridpoints_*_forecast.json")):
        periods = forecast["properties"]["periods"]
        replay.now = datetime.fromisoformat(periods[0]["startTime"]).timestamp()
        replay.serve(samples.POINT, samples.point())
        replay.serve(f"{samples.GRID}/forecast", forecast)
        reply = await call(client, "get_forecast", **samples.HERE)
        lines = [line for line in reply.splitlines() if re.search(r"; (high|low) ", line)]
        for period, line in zip(periods, lines, strict=True):
            # A field has the exact temperature for "highs in the upper 80s".
            text = re.sub(r"(Highs|Lows) in the \w+ \d0s", "", period["detailedForecast"])
            text = text.replace("gusts as high as", "gusts")
            # The sentence rounds the chance to tens, and the reply has the field's exact value.
            exact_chance = period["probabilityOfPrecipitation"]["value"]
            text = re.sub(r"precipitation is \d+%", f"{exact_chance}%", text)
            said = {SAID_AS.get(word, word) for word in words(text)}
            assert not said - words(RESTATED) - words(line), (text, line)
            checked += 1
    assert checked > 90


async def test_every_hour_of_every_hourly_forecast(client, replay, outside_data):
    for forecast in oldest_first(recordings(outside_data, "*/gridpoints_*_hourly.json")):
        periods = forecast["properties"]["periods"]
        replay.now = datetime.fromisoformat(periods[0]["startTime"]).timestamp()
        replay.serve(samples.POINT, samples.point())
        replay.serve(f"{samples.GRID}/forecast/hourly", forecast)
        reply = await call(client, "get_forecast", **samples.HERE, hourly=True, days=7)
        skies = [line.split("|")[-1] for line in reply.splitlines() if "|" in line]
        assert skies[1:] == [period["shortForecast"] for period in periods]


async def test_every_word_of_every_alert(client, replay, outside_data):
    for feed in recordings(outside_data, "*/alerts_active_status_actual*.json"):
        replay.serve(samples.ALERTS_HERE, feed)
        shown = words("\n".join(await read_pages(client, "get_alerts", **samples.HERE)))
        for alert in (feature["properties"] for feature in feed["features"]):
            assert (
                words(f"{alert['event']} {alert['description']} {alert['instruction'] or ''}")
                <= shown
            )


async def test_the_storm_threats_of_the_grid(client, replay, outside_data):
    (grid,) = recordings(outside_data, "cedar-rapids/gridpoints_DVN_30_86.json")
    (hours,) = recordings(outside_data, "cedar-rapids/*_hourly.json")
    replay.now = datetime.fromisoformat("2024-05-21T16:00Z").timestamp()
    replay.serve(samples.GRID, grid)
    replay.serve(f"{samples.GRID}/forecast/hourly", hours)
    totals = await call(client, "get_forecast", **samples.HERE, start="next 6 hours")
    assert "damaging wind, large hail" in totals
    hourly = await call(client, "get_forecast", **samples.HERE, hourly=True)
    assert "Thunderstorms" in hourly
    assert ", heavy rain\n" in hourly


def field_paths(value, parent=""):
    """Every field in a JSON value, as `parent.name`."""
    if isinstance(value, list):
        return {path for item in value for path in field_paths(item, parent)}
    if not isinstance(value, dict):
        return set()
    below = [field_paths(item, f"{parent}.{name}") for name, item in value.items()]
    return {f"{parent}.{name}" for name in value}.union(*below)


@pytest.mark.parametrize(
    ("target", "pattern"),
    [
        (samples.POINT, "*/points_*.json"),
        (samples.GRID, "*/gridpoints_*[0-9].json"),
        # The Lumberton forecasts were asked for with a header that we do not send.
        (f"{samples.GRID}/forecast", "[!l]*/*_forecast.json"),
        (f"{samples.GRID}/forecast/hourly", "[!l]*/*_hourly.json"),
        (f"{samples.GRID}/stations", "*/*_stations.json"),
        ("/stations/KCLR/observations/latest", "*/*_latest.json"),
        (samples.ALERTS_IN_STATE, "cedar-rapids/alerts_*.json"),
        ("/products/types/AFD/locations/GRR", "*/products_types_*.json"),
        ("/products/afd-3", "*/products_*-*.json"),
    ],
)
def test_the_samples_invent_no_field(outside_data, target, pattern):
    sample = samples.clare().replies[key_of(target)].body
    assert field_paths(sample) - field_paths(recordings(outside_data, pattern)) == set()
