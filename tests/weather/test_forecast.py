from datetime import timedelta

import anyio
import pytest

from handrail_weather.service import outlook
from tests.support.clients import call, refused
from tests.support.web import Response
from tests.weather import samples
from tests.weather.replay import problem
from tests.weather.samples import ALERTS_HERE, GRID, HERE, NOW, POINT, quantity

pytestmark = pytest.mark.anyio
FORECAST = f"{GRID}/forecast"
NO_FIELDS = "Cloudy, with a high near 32"
STORMS = "Storms after 3pm. Some of the storms could be severe. Partly sunny"


async def lines(client, **arguments):
    return (await call(client, "get_forecast", place="Clare, MI", **arguments)).splitlines()


async def test_a_forecast_by_day(client):
    reply = await lines(client)
    assert reply[:4] == [
        "Clare, MI (43.8195,-84.7686), where it is Fri Jan 8 09:30 EST.",
        "No active alerts.",
        "Friday Jan 8: Cloudy; high 32°F, wind NW 5 to 10 mph",
        "Friday Night Jan 8: Cloudy; low 32°F, wind NW 5 to 10 mph",
    ]
    assert len(reply) == 16


async def test_a_forecast_by_hour_starts_now(client):
    reply = await lines(client, hourly=True, units="metric")
    assert reply[2:5] == [
        "hour|°C|feels|humidity %|precip %|wind km/h|gust|sky",
        "Fri Jan 8 09:00|0||||NW 8 to 16||Cloudy",
        "10:00|0||||NW 8 to 16||Cloudy",
    ]
    assert reply[-1].startswith("09:00|")
    assert "Sat Jan 9 00:00|0||||NW 8 to 16||Cloudy" in reply


async def test_long_coordinates_are_rounded_and_the_town_is_only_near(client):
    reply = await call(client, "get_forecast", latitude=43.81945556, longitude=-84.76861111)
    assert reply.startswith("43.8195,-84.7686 (near Farwell, MI)")


@pytest.mark.parametrize(
    ("changes", "us", "metric"),
    [
        (
            {
                "temperature": quantity(-17.9, "degC"),
                "windSpeed": {"unitCode": "wmoUnit:km_h-1", "minValue": 8, "maxValue": 24.12},
                "detailedForecast": "Cloudy. Northwest wind 5 to 15 mph,"
                " with gusts as high as 40 mph.",
            },
            "Cloudy; high 0°F, wind NW 5 to 15 mph, gusts 40",
            "Cloudy; high -18°C, wind NW 8 to 24 km/h, gusts 64",
        ),
        (
            {
                "windSpeed": None,
                "detailedForecast": "Storms after 3pm. Some of the storms could be severe. Partly"
                " sunny. High near 32, with temperatures falling to around 14 in the afternoon.",
            },
            f"{STORMS}; high 32°F, falling to 14°F in the afternoon",
            f"{STORMS}; high 0°C, falling to -10°C in the afternoon",
        ),
        ({"temperature": None, "windSpeed": quantity(3, "furlongs")}, NO_FIELDS, NO_FIELDS),
        (
            {
                "windSpeed": None,
                "probabilityOfPrecipitation": quantity(90, "percent"),
                "detailedForecast": "Snow after 1pm. Wind chill values as low as -13. "
                "Gusts as high as 30 mph. New snow accumulation of 4 to 8 inches possible. New ice"
                " accumulation of less than 0.1 of an inch possible. New rainfall amounts between a"
                " half and three quarters of an inch possible.",
            },
            (
                "Snow after 1pm; high 32°F, feels as low as -13°F, gusts 30, precip 90%,"
                " snow 4 to 8 in, ice under 0.1 in, rain 0.5 to 0.75 in"
            ),
            (
                "Snow after 1pm; high 0°C, feels as low as -25°C, gusts 48, precip 90%,"
                " snow 10.2 to 20.3 cm, ice under 2.5 mm, rain 12.7 to 19 mm"
            ),
        ),
    ],
)
async def test_every_shape_of_period(client, replay, changes, us, metric):
    replay.serve(FORECAST, samples.forecast(samples.period(NOW, 8, **changes)))
    assert (await lines(client))[2] == f"Friday Jan 8: {us}"
    assert (await lines(client, units="metric"))[2] == f"Friday Jan 8: {metric}"


async def test_a_period_that_has_ended_is_dropped_and_an_old_forecast_is_flagged(client, replay):
    replay.now += 10.5 * 3600
    assert (await lines(client))[2].startswith("Friday Night")
    replay.now += 24 * 3600
    assert (await lines(client))[1] == "[NWS last updated this forecast 34 h ago.]"
    replay.now += 7 * 24 * 3600
    assert "out of date" in await refused(client, "get_forecast", **HERE)


async def test_a_window_has_totals_from_the_grid(client):
    assert (await lines(client, start="Saturday 7am", end="01:00"))[2:] == [
        "Sat Jan 9 07:00 to Sun Jan 10 01:00:",
        "temperature 14 to 23°F, feels like -13 to 5°F",
        "wind NW 23 mph, top gust 56 mph",
        "rain and melted snow or ice 0.7 in, snow 8.2 in, ice 0 in",
        "Saturday Jan 9: Cloudy; high 32°F, wind NW 5 to 10 mph",
        "Saturday Night Jan 9: Cloudy; low 32°F, wind NW 5 to 10 mph",
    ]


async def test_totals_need_no_worded_forecast(client, replay):
    await lines(client, start="Saturday afternoon")
    assert FORECAST not in replay.requests
    replay.serve(FORECAST, problem(503, "ForecastGridExpired"))
    assert "snow 8.2 in" in (await lines(client, start="this weekend"))[6]


async def test_the_prevailing_wind_is_the_one_that_blows_longest_in_all(client, replay):
    directions = samples.layer("degree_(angle)", NOW, 1, 220, 230, 225)
    directions["values"] += samples.layer("", NOW + timedelta(hours=3), 2, 315)["values"]
    speeds = samples.layer("km_h-1", NOW, 5, 16)
    replay.serve(GRID, samples.feature(windDirection=directions, windSpeed=speeds))
    assert (await lines(client, end="in 5 hours"))[3:] == [
        "wind SW 10 mph",
        "rain, snow and ice amounts not forecast",
    ]


async def test_a_window_inside_an_interval_gets_its_share(client):
    reply = await lines(client, start="Saturday 14:00", end="17:00", hourly=True)
    assert "snow 2.3 in" in reply[5]
    assert "top gust 40 mph" in reply[4]
    assert "prorated" in reply[6]
    assert [row[:5] for row in reply[8:]] == ["Sat J", "15:00", "16:00"]


async def test_days_count_from_the_start(client):
    assert len(await lines(client, days=1)) == 5
    assert (await lines(client, start="Saturday", days=2))[
        2
    ] == "Sat Jan 9 00:00 to Mon Jan 11 00:00:"
    assert "either days or end" in await refused(client, "get_forecast", **HERE, end="6pm", days=1)


async def test_what_the_grid_does_not_reach_is_not_called_zero(client):
    reply = await lines(client, start="Saturday 19:00", end="Sunday")
    assert reply[5].endswith(
        "1.1 in, ice 0 in (only Sat Jan 9 19:00 to Sun Jan 10 01:00 is forecast)"
    )
    late = await refused(client, "get_forecast", **HERE, start="next Saturday")
    assert "does not reach Sat Jan 16 00:00 to" in late


@pytest.mark.parametrize("known_by", ["type", "404"])
async def test_a_marine_point_has_wind_and_waves(client, replay, known_by):
    replay.serve(POINT, samples.point(type="marine" if known_by == "type" else None))
    replay.serve(FORECAST, problem(404, "MarineForecastNotSupported"))
    reply = await lines(client)
    assert reply[2] == "from|wind kt|gust kt|waves ft|period s|weather"
    assert reply[4] == "Sat Jan 9 09:00|NW 20|35|3 to 5||"


async def test_alerts_stand_on_top_in_the_places_time(client, replay):
    storm = samples.alert("Winter Storm Warning", ends="2027-01-09T01:00:00+00:00")
    replay.serve(ALERTS_HERE, samples.collection(storm))
    assert (await lines(client))[1] == "ALERT: Winter Storm Warning, until Fri 20:00"


@pytest.mark.parametrize("failure", [problem(500, "UnexpectedProblem"), Response(200, {})])
async def test_failed_alerts_are_never_shown_as_none(client, replay, failure):
    await lines(client)
    replay.now += 31
    replay.serve(ALERTS_HERE, failure)
    reply = await lines(client)
    assert reply[1].startswith("[Alerts could not be checked")
    assert "high 32°F" in reply[2]


async def test_a_forecast_does_not_wait_for_ever_for_its_alerts(client, monkeypatch):
    monkeypatch.setattr(outlook, "MAX_SECONDS_FOR_ALERTS", 0)
    assert (await lines(client))[1].startswith("[Alerts could not be checked")


async def test_passing_failures_are_retried(client, replay):
    replay.fail(FORECAST, *[problem(500, "UnexpectedProblem")] * 2)
    assert "high 32°F" in (await lines(client))[2]


async def test_in_an_outage_a_cached_forecast_is_served_with_its_age(client, replay):
    await lines(client)
    replay.now += timedelta(hours=3).total_seconds()
    replay.serve(FORECAST, problem(503, "UnavailableWebService"))
    assert (await lines(client))[1] == "[NWS is not answering. This is a cached copy, 3 h old.]"


async def test_equal_calls_share_one_set_of_requests_while_it_is_fresh(client, replay):
    async with anyio.create_task_group() as tasks:
        for _ in range(50):
            tasks.start_soon(lines, client)
    replay.now += 29
    await lines(client)
    assert sorted(replay.requests) == [ALERTS_HERE, FORECAST, POINT]


async def test_a_moved_grid_is_resolved_again(client, replay):
    await lines(client)
    replay.now += 3601
    replay.serve(POINT, samples.point(gridX=71))
    replay.serve(FORECAST, problem(404, "InvalidGridpoint"))
    moved = samples.forecast(samples.period(NOW, 8, temperature=5))
    replay.serve("/gridpoints/GRR/71,85/forecast", moved)
    assert "high 5°F" in (await lines(client))[2]


@pytest.mark.parametrize(
    ("path", "response", "message"),
    [
        (POINT, problem(404, "InvalidPoint"), "outside the United States"),
        (POINT, Response(403, "<html>Access Denied</html>"), "firewall"),
        (POINT, samples.point(gridId=None, gridX=None), "no forecast grid"),
        (FORECAST, problem(503, "ForecastGridExpired"), "office has an outage"),
        (FORECAST, problem(404, "InvalidGridpoint"), "may have moved"),
        (FORECAST, Response(200, "<html>"), "other than JSON"),
        (FORECAST, samples.feature(periods=[{}]), "malformed at 'periods.0.startTime'"),
    ],
)
async def test_each_failure_has_its_own_answer(client, replay, path, response, message):
    replay.serve(path, response)
    replay.serve(GRID, problem(500, "UnexpectedProblem"))
    assert message in await refused(client, "get_forecast", **HERE)


@pytest.mark.parametrize("arguments", [{}, {"latitude": 1}, {"place": "Clare, MI", "latitude": 1}])
async def test_one_way_to_name_the_place_is_needed(client, replay, arguments):
    assert "either place, or both" in await refused(client, "get_forecast", **arguments)
    assert not replay.requests


async def test_a_name_with_coordinates_is_their_label(client):
    reply = await call(client, "get_forecast", place="Grandma's\ncabin", **HERE)
    assert reply.startswith('"Grandma\'s\\ncabin" (43.8195,-84.7686)')


@pytest.mark.parametrize(
    "sentence",
    [
        "A chance of rain showers between 9am and 1pm, then a chance of showers and thunderstorms",
        "Blowing snow could reduce visibility to 0.25 miles at times",
        "Winds could gust as high as 70 mph",
        "West wind 10 to 15 mph, becoming north 35 to 45 mph after midnight",
        "Little or no ice accumulation expected",
        "Total daytime snow accumulation of 14 to 20 inches possible",
        "Hurricane conditions expected, with tornadoes possible",
    ],
)
async def test_a_sentence_that_is_not_known_is_kept(client, replay, sentence):
    period = samples.period(NOW, 8, detailedForecast=f"{sentence}. Cloudy, with a high near 32.")
    replay.serve(FORECAST, samples.forecast(period))
    assert (await lines(client))[2].startswith(f"Friday Jan 8: {sentence}. Cloudy; high 32°F")


async def test_a_metric_reply_says_when_a_sentence_is_in_us_units(client, replay):
    assert "NWS's sentences" not in (await lines(client, units="metric"))[-1]
    period = samples.period(NOW, 8, detailedForecast="Wind chill values between -5 and 5.")
    replay.serve(FORECAST, samples.forecast(period))
    replay.now += 3601
    assert "are in °F" in (await lines(client, units="metric"))[-1]


async def test_hours_have_gusts_feels_like_and_humidity(client, replay):
    humid = quantity(80, "percent")
    hour = samples.period(NOW.replace(day=9, hour=20, minute=0), 1, relativeHumidity=humid)
    replay.serve(f"{FORECAST}/hourly", samples.forecast(hour))
    reply = await lines(client, hourly=True, days=2)
    assert reply[-1] == "Sat Jan 9 20:00|32|-13|80||NW 5 to 10|56|Cloudy"


async def test_hours_say_when_their_gusts_are_missing(client, replay):
    replay.serve(GRID, problem(500, "UnexpectedProblem"))
    assert "grid failed, so hourly gusts" in (await lines(client, hourly=True))[1]


@pytest.mark.parametrize(
    "failure", [problem(503, "ForecastGridExpired"), problem(404, "InvalidPoint")]
)
async def test_the_grid_stands_in_for_the_worded_forecast(client, replay, failure):
    replay.serve(FORECAST, failure)
    replay.serve(f"{FORECAST}/hourly", failure)
    reply = await lines(client)
    assert reply[1].startswith("[NWS's worded forecast failed, so this is from its grid")
    assert reply[3].startswith("Saturday Jan 9: high 23°F, wind NW 23 mph, gusts 40 mph, feels")
    assert "snow 6.3 in (only Sat Jan 9 07:00 to" in reply[3]
    assert "20:00|18|-13|80||NW 23|56|" in await lines(client, hourly=True, days=2)


async def test_a_mountain_has_its_elevation_snow_level_and_sun(client, replay):
    wet = samples.period(NOW, 8, probabilityOfPrecipitation=quantity(80, "percent"))
    forecast = samples.forecast(wet)
    forecast["properties"]["elevation"] = quantity(1645.92, "m")
    sun = {"sunrise": "2027-01-08T13:10:00+00:00", "sunset": "2027-01-08T17:20:00-05:00"}
    replay.serve(POINT, samples.point(astronomicalData=sun))
    replay.serve(FORECAST, forecast)
    replay.serve(GRID, samples.feature(snowLevel=samples.layer("m", NOW, 4, 905.2, 1228.3)))
    title, _alerts, day, sun_line = await lines(client)
    assert ", elevation 5400 ft, " in title
    assert day.endswith("precip 80%, snow level 3000 to 4000 ft")
    assert sun_line == "Sunrise Fri Jan 8 08:10, sunset 17:20."


@pytest.mark.parametrize("chance", [0, 40])
async def test_a_window_has_a_snow_level_only_if_something_may_fall(client, replay, chance):
    grid = samples.feature(
        temperature=samples.layer("degC", NOW, 4, 1),
        snowLevel=samples.layer("m", NOW, 4, 905.2),
        probabilityOfPrecipitation=samples.layer("percent", NOW, 4, chance),
    )
    replay.serve(GRID, grid)
    reply = "\n".join(await lines(client, start="next 3 hours"))
    assert ("snow level 3000 ft" in reply) == (chance > 0)
