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
        (observation(temperature=quantity(None, "degC")), "no temperature"),
        (observation(temperature=quantity(60, "degC", qualityControl="X")), "no temperature"),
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
    assert "wind" not in await call(client, "get_current_conditions", **HERE)


async def test_no_fresh_station_is_an_error(client, replay):
    replay.now += 3 * 3600
    assert "KFAR (report too old)" in await refused(client, "get_current_conditions", **HERE)
