import pytest

from tests.support.clients import call, refused
from tests.weather.samples import HERE, POINT, point

pytestmark = pytest.mark.anyio


async def test_the_latest_discussion_of_the_office_not_of_the_grid(client, replay):
    replay.serve(POINT, point(gridId="AER"))
    title, first, *rest = (await call(client, "get_forecast_discussion", **HERE)).splitlines()
    assert title.endswith("issued Fri Jan 8 06:30 EST, 3 h ago.")
    assert first == "Area Forecast Discussion"
    assert "- Heavy snow on Saturday." in rest


async def test_a_section_comes_with_its_subsections(client):
    reply = await call(client, "get_forecast_discussion", **HERE, section="Long-term")
    assert reply.splitlines()[1:] == [
        ".LONG TERM /MONDAY THROUGH THURSDAY/...",
        ".FIRST HALF...",
        '"[Cold returns.]"',
    ]


async def test_a_missing_section_lists_the_others(client):
    message = await refused(client, "get_forecast_discussion", **HERE, section="marine")
    assert "It has: KEY MESSAGES; LONG TERM" in message
