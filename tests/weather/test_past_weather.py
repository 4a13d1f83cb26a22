from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_weather.nws import history
from handrail_weather.nws.models import Observation
from handrail_weather.times import Window
from tests.support.clients import call, refused
from tests.weather.replay import problem
from tests.weather.samples import HERE, NOW, observation, quantity

pytestmark = pytest.mark.anyio
NEAREST = "/stations/KCLR/observations"
THURSDAY = NOW.replace(day=7, hour=0, minute=0)


def report(hour, minute=53, rain=None, **changes):
    """A report of Thursday, which is yesterday. Its temperature in °C is its hour."""
    fields = {
        "timestamp": (THURSDAY + timedelta(hours=hour, minutes=minute)).isoformat(),
        "temperature": quantity(hour, "degC"),
        "precipitationLastHour": quantity(rain, "mm"),
    }
    return observation(**fields | changes)


async def thursday(client, replay, *reports):
    replay.histories[NEAREST] = reports
    reply = await call(client, "get_past_weather", **HERE, days=1)
    return reply.splitlines()[1].removeprefix("Thu Jan 7 00:00 to Fri Jan 8 00:00: ")


async def test_a_whole_day(client, replay):
    reports = [report(hour, rain=1.27) for hour in range(24)]
    snow = {"presentWeather": [{"weather": "snow"}], "windGust": quantity(64.37, "km_h-1")}
    special = report(5, 20, rain=1, **snow)  # Its rain is also in the report of 05:53.
    assert await thursday(client, replay, special, *reports) == (
        "high 73°F, low 32°F, precip 1.2 in, top wind 15 mph, top gust 40 mph; Light Snow"
    )


async def test_a_gap_is_named_and_is_not_zero(client, replay):
    reports = [report(hour, rain=2.54) for hour in (*range(6), *range(18, 24))]
    line = await thursday(client, replay, *reports)
    assert "precip at least 1.2 in (amounts for 12 of 24 h)" in line
    assert line.endswith("no gust reported; reports missing 05:53 to 18:53")


async def test_no_amount_is_not_zero_and_neither_is_a_silent_day(client, replay):
    assert "precip not reported" in await thursday(client, replay, *map(report, range(24)))
    reply = await call(client, "get_past_weather", **HERE)
    assert "Wed Jan 6 00:00 to Thu Jan 7 00:00: no reports" in reply
    assert "Fri Jan 8 00:00 to Fri Jan 8 09:30: no reports" in reply


async def test_a_longer_total_stands_in_for_hours_without_amounts(client, replay):
    six_hours = report(6, precipitationLast6Hours=quantity(25.4, "mm"))
    line = await thursday(client, replay, report(5), six_hours, report(7, rain=2.54))
    assert "at least 1.1 in (amounts for 7 of 24 h)" in line


def coded(hour, remarks="", **changes):
    """An automatic station's hourly report, with these remarks in its coded message."""
    message = f"KCLR 07{hour:02}53Z AUTO 27013KT 10SM CLR 10/05 A3001 RMK AO2 {remarks}"
    return report(hour, rawMessage=message, **{"presentWeather": []} | changes)


@pytest.mark.parametrize(
    ("at_noon", "expected"),
    [
        (coded(12), "precip 0 in,"),
        (coded(12, "P0017", rain=0), "precip 0.17 in,"),
        (coded(12, "PNO"), "precip at least 0 in (amounts for 23 of 24 h)"),
        (coded(12, presentWeather=[{"weather": "rain"}]), "(amounts for 23 of 24 h)"),
        (coded(12, "PK WND 25032/1251"), "top gust 37 mph"),
        (coded(12, "10289 21006"), "high 84°F, low 31°F"),
    ],
)
async def test_the_coded_message_has_what_the_fields_lack(client, replay, at_noon, expected):
    others = [coded(hour) for hour in range(24) if hour != 12]
    assert expected in await thursday(client, replay, at_noon, *others)


async def test_extremes_that_reach_into_the_day_before_are_left_out(client, replay):
    line = await thursday(client, replay, coded(1, "10289 21006"))
    assert line.startswith("high 34°F, low 34°F")


async def test_each_kind_of_weather_is_named_once(client, replay):
    texts = ["Thunderstorms and Rain", "Rain and Fog/Mist", "Thunderstorms"]
    wet = {"presentWeather": [{"weather": "rain"}]}
    reports = [report(hour, textDescription=text, **wet) for hour, text in enumerate(texts)]
    assert "; Thunderstorms, Rain, Fog/Mist;" in await thursday(client, replay, *reports)


async def test_a_failed_station_is_passed_over_by_name(client, replay):
    replay.fail(NEAREST, *[problem(500, "UnexpectedProblem")] * 12)
    replay.histories["/stations/KFAR/observations"] = [report(3)]
    reply = await call(client, "get_past_weather", **HERE, units="metric")
    assert "(KFAR), 42.3 km away" in reply
    assert "KCLR (NWS answered 500" in reply


async def test_no_reports_are_an_error(client):
    assert "KFAR (no report)" in await refused(client, "get_past_weather", **HERE)
    assert "has passed" in await refused(client, "get_forecast", **HERE, start="yesterday")
    assert "for 7 days" in await refused(client, "get_forecast", **HERE, start="2026-12-28")


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("yesterday", "Thu Jan 7 00:00 to Fri Jan 8 00:00: high 73°F"),
        ("this morning", "Fri Jan 8 06:00 to Fri Jan 8 12:00: high 95°F"),
    ],
)
async def test_a_forecast_of_the_past_gives_the_observations(client, replay, start, expected):
    replay.now = NOW.replace(hour=13).timestamp()
    replay.histories[NEAREST] = [report(hour) for hour in range(37)]
    reply = await call(client, "get_forecast", **HERE, start=start)
    assert reply.startswith("That time has passed.")
    assert expected in reply


@given(st.sets(st.integers(0, 24 * 60)))
def test_steady_rain_is_never_counted_twice(minutes):
    reports = [Observation.model_validate(report(0, minute, rain=1)) for minute in minutes]
    day = history.summarize(Window.of_days(THURSDAY, 1), reports)
    assert (day.rain.high if day.rain else 0) == day.rain_hours <= 24
