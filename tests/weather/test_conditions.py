from datetime import timedelta

import pytest

from tests.support.clients import call, refused
from tests.weather.replay import problem
from tests.weather.samples import HERE, NOW, observation, quantity

pytestmark = pytest.mark.anyio
NEAREST = "/stations/KCLR/observations/latest"


async def test_the_nearest_station_with_its_distance_and_age(client):
    assert (await call(client, "get_current_conditions", place="Clare MI")).splitlines() == [
        "Clare, MI (43.8195,-84.7686): Light Snow, 23°F, wind N 15 mph",
        "Measured at KCLR Airport (KCLR), 5.6 mi away, 20 min ago (09:10 EST).",
    ]


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (observation(NOW - timedelta(hours=2)), "report too old"),
        (problem(404, "NotFound"), "no report"),
        (problem(500, "UnexpectedProblem"), "NWS answered 500: It failed"),
    ],
)
async def test_a_bad_station_is_passed_over_by_name(client, replay, report, reason):
    replay.serve(NEAREST, report)
    reply = await call(client, "get_current_conditions", **HERE, units="metric")
    assert "-5°C" in reply
    assert "(KFAR), 42.3 km away" in reply
    assert f"KCLR ({reason})" in reply


async def test_a_rejected_value_is_dropped(client, replay):
    replay.serve(NEAREST, observation(windSpeed=quantity(300, "km_h-1", qualityControl="B")))
    assert "wind" not in (await call(client, "get_current_conditions", **HERE)).splitlines()[0]


async def test_no_fresh_station_is_an_error(client, replay):
    replay.now += 3 * 3600
    assert "KFAR (report too old)" in await refused(client, "get_current_conditions", **HERE)


@pytest.mark.parametrize("bad", [quantity(None, "degC"), quantity(60, "degC", qualityControl="X")])
async def test_a_missing_temperature_comes_from_the_next_station(client, replay, bad):
    replay.serve(NEAREST, observation(temperature=bad))
    near, _, far, source = (await call(client, "get_current_conditions", **HERE)).splitlines()
    assert near.endswith(": Light Snow, wind N 15 mph")
    assert "23°F" in far
    assert "(KFAR), 26.3 mi away" in source


async def test_a_bare_temperature_is_filled_in_or_said_to_be_all(client, replay):
    bare = observation(textDescription="", windSpeed=quantity(None, "km_h-1"))
    storm = observation(textDescription="Heavy Snow", windSpeed=quantity(59.5, "km_h-1"))
    replay.serve(NEAREST, bare)
    replay.serve("/stations/KFAR/observations/latest", storm)
    reply = await call(client, "get_current_conditions", **HERE)
    assert "lacks: Heavy Snow, 23°F, wind N 37 mph\nMeasured at KFAR" in reply
    replay.serve("/stations/KFAR/observations/latest", bare)
    reply = await call(client, "get_current_conditions", **HERE)
    assert "No station nearby reports the weather or wind" in reply
