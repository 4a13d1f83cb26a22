import re

import pytest
from mcp.types import PromptReference, ResourceTemplateReference

from tests.support.clients import call, refused
from tests.weather.replay import problem
from tests.weather.samples import ALERTS_HERE, ALERTS_IN_STATE, HERE, alert, collection

pytestmark = pytest.mark.anyio


@pytest.fixture
def listed(client, replay):
    async def lines(*alerts):
        replay.serve(ALERTS_IN_STATE, collection(*alerts))
        reply = await call(client, "get_alerts", state="MI")
        return re.sub(r"MI-[0-9a-f]{6} ", "", reply).splitlines()

    return lines


@pytest.mark.parametrize("state", ["MI", "mi", " Michigan ", "Mich."])
async def test_a_state_by_code_or_name(client, state):
    assert (await call(client, "get_alerts", state=state)).startswith("Michigan: 1 active alert at")


async def test_a_marine_area_and_an_unknown_one(client, replay):
    replay.serve("/alerts/active?status=actual&area=LE", collection())
    assert await call(client, "get_alerts", state="lake erie") == "No active alerts for Lake Erie."
    assert "Did you mean 'California'?" in await refused(client, "get_alerts", state="Califronia")


async def test_the_most_dangerous_comes_first(listed):
    expected = [
        alert("Tornado Warning", severity="Extreme"),
        alert("Flash Flood Warning", urgency="Immediate"),
        alert("Flood Warning", urgency="Expected"),
        alert("Tornado Watch", severity="Extreme"),
        alert("Wind Advisory", severity="Moderate"),
        alert("Air Quality Alert", severity=None),
    ]
    events = [line[2:] for line in await listed(*reversed(expected)) if line.startswith("#")]
    assert events == [one["properties"]["event"] for one in expected]


@pytest.mark.parametrize(
    ("changes", "when"),
    [
        (
            {"expires": "2027-01-08T05:45:00-05:00", "ends": "2027-01-08T20:00:00-05:00"},
            "until Fri 20:00",
        ),
        ({}, "until Fri 11:30"),
        (
            {"onset": "2027-01-09T07:00:00-05:00", "ends": "2027-01-15T07:00:00-05:00"},
            "from Sat 07:00 until Fri Jan 15 07:00",
        ),
        (
            {"parameters": {"VTEC": ["/O.NEW.KGRR.FL.W.0001.270108T1400Z-000000T0000Z/"]}},
            "until further notice (update by Fri 11:30)",
        ),
        (
            {"parameters": {"flashFloodDamageThreat": ["CATASTROPHIC"]}},
            "until Fri 11:30, catastrophic damage threat",
        ),
        ({"response": "AllClear"}, "no longer in force"),
    ],
)
async def test_true_end_times(listed, changes, when):
    assert (await listed(alert("Flood Warning", **changes)))[2] == f"{when}: Clare; Isabella"


async def test_a_second_time_zone_is_named(listed):
    west = alert("Gale Warning", ends="2027-01-08T20:00:00-06:00")
    reply = await listed(alert("Flood Warning"), alert("Ice Storm Warning"), west)
    assert "Fri Jan 8 09:30 UTC-5" in reply[0]
    assert "until Fri 20:00 UTC-6: Clare; Isabella" in reply


async def test_tests_and_duplicates_are_hidden_and_updates_are_not(listed):
    update = alert("Flood Warning", messageType="Update")
    reply = await listed(update, update, alert("Test Message", status="Test"))
    assert reply[0].startswith("Michigan: 1 active alert ")
    assert reply[1:] == ["# Flood Warning", "until Fri 11:30: Clare; Isabella"]


async def test_outside_text_cannot_forge_a_line(listed):
    assert len(await listed(alert("A\n# Tornado Warning", areaDesc="x\n[note]"))) == 3


async def test_the_full_text_by_id_also_after_an_update(client, replay):
    first = alert("Winter Storm Warning")
    short = re.search(r"MI-\w+", await call(client, "get_alerts", state="MI"))[0]
    assert (await call(client, "get_alerts", id=short)).splitlines() == [
        "# Winter Storm Warning, until Fri 11:30 (UTC-5)",
        "For: Clare, MI; Isabella, MI",
        "Heavy snow is expected.",
        "Travel will be hard.",
        "Stay at home.",
    ]
    full = first["properties"]["id"]
    replay.serve(f"/alerts/{full}", first)
    assert "Stay at home." in await call(client, "get_alerts", id=full)

    replay.now += 31
    update = alert("Blizzard Warning", references=[{"identifier": full}])
    replay.serve(ALERTS_IN_STATE, collection(update))
    assert "Blizzard" in await call(client, "get_alerts", id=short.lower())
    assert "ended or been replaced" in await refused(client, "get_alerts", id="MI-000000")


async def test_a_point_gets_the_full_text_at_once(client, replay):
    replay.serve(ALERTS_HERE, collection(alert("Winter Storm Warning")))
    reply = await call(client, "get_alerts", place="Clare", state="MI")
    assert reply.startswith("Clare, MI (43.8195,-84.7686): 1 active alert.")
    assert reply.endswith("Stay at home.")


async def test_a_failure_is_an_error_even_with_a_cached_copy(client, replay):
    await call(client, "get_alerts", state="MI")
    replay.now += 31
    replay.serve(ALERTS_IN_STATE, problem(503, "UnavailableWebService"))
    assert (await refused(client, "get_alerts", state="MI")).startswith("Unavailable")


async def test_a_point_outside_the_us(client, replay):
    replay.serve(ALERTS_HERE, problem(400, "InvalidParameter", "point is invalid: out of bounds"))
    assert "outside the United States" in await refused(client, "get_alerts", **HERE)


async def test_the_resource_the_prompt_and_their_completion(client):
    (contents,) = (await client.read_resource("weather://alerts/MI")).contents
    assert "# Winter Storm Warning" in contents.text
    prompt = await client.get_prompt("briefing", {"place": "Clare, MI", "plans": "skiing"})
    assert re.search("Clare, MI.*skiing", prompt.messages[0].content.text)

    template = ResourceTemplateReference(uri="weather://alerts/{state}")
    states = await client.complete(template, {"name": "state", "value": "mis"})
    assert states.completion.values == ["MS", "MO"]
    towns = await client.complete(
        PromptReference(name="briefing"), {"name": "place", "value": "cedar r"}
    )
    assert towns.completion.values[0] == "Cedar Rapids, IA"


async def test_the_whole_country_lists_severe_alerts_and_counts_the_rest(client, replay):
    severe = alert("Blizzard Warning", areaDesc="Arctic Coast", geocode={"UGC": ["AKZ801"]})
    lesser = alert("Wind Advisory", severity="Moderate")
    replay.serve("/alerts/active?status=actual", collection(lesser, severe))
    _title, event, line, left_out = (await call(client, "get_alerts", state="US")).splitlines()
    assert (event, line[9:]) == ("# Blizzard Warning", " until Fri 11:30: AK Arctic Coast")
    assert "1 Wind Advisory" in left_out
    assert "Stay at home." in await call(client, "get_alerts", id=line[:9])
