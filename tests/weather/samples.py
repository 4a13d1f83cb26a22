"""Made-up replies in NWS's shapes, for Clare, Michigan."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tests.weather.replay import Replay

NOW = datetime(2027, 1, 8, 9, 30, tzinfo=ZoneInfo("America/Detroit"))  # a Friday
HERE = {"latitude": 43.8195, "longitude": -84.7686}
POINT = "/points/43.8195,-84.7686"
GRID = "/gridpoints/GRR/70,85"
ALERTS_HERE = "/alerts/active?status=actual&point=43.8195,-84.7686"
ALERTS_IN_STATE = "/alerts/active?status=actual&area=MI"
DISCUSSION = """
000
FXUS63 KGRR 081130
AFDGRR

Area Forecast Discussion

.KEY MESSAGES...
- Heavy snow on Saturday.

&&

.LONG TERM /MONDAY THROUGH THURSDAY/...
.FIRST HALF...
[Cold returns.]

&&

$$
"""


def feature(**properties):
    return {"type": "Feature", "properties": properties}


def quantity(value, unit, **more):
    return {"value": value, "unitCode": f"wmoUnit:{unit}", **more}


def point(**changes):
    town = feature(city="Farwell", state="MI")
    fields = {"gridId": "GRR", "gridX": 70, "gridY": 85, "cwa": "GRR", "type": "land"}
    return feature(**fields | {"timeZone": "America/Detroit", "relativeLocation": town} | changes)


def period(start, hours, **changes):
    return {
        "name": f"{start:%A}" + ("" if 6 <= start.hour < 18 else " Night"),
        "startTime": start.isoformat(),
        "endTime": (start + timedelta(hours=hours)).isoformat(),
        "isDaytime": 6 <= start.hour < 18,
        "temperature": 32,
        "temperatureUnit": "F",
        "probabilityOfPrecipitation": quantity(None, "percent"),
        "windSpeed": "5 to 10 mph",
        "windDirection": "NW",
        "shortForecast": "Cloudy",
        "detailedForecast": "Cloudy, with a high near 32.",
    } | changes


def forecast(*periods, now=NOW):
    return feature(updateTime=now.isoformat(), periods=list(periods))


def layer(unit, start, duration, *values):
    step = timedelta(hours=duration)
    steps = [
        {"validTime": f"{(start + step * at).isoformat()}/PT{duration}H", "value": value}
        for at, value in enumerate(values)
    ]
    return {"uom": f"wmoUnit:{unit}", "values": steps}


def alert(event, now=NOW, **changes):
    fields = {
        "id": f"urn:oid:2.49.0.1.840.0.{event.replace(' ', '')}.001.1",
        "event": event,
        "status": "Actual",
        "severity": "Severe",
        "areaDesc": "Clare, MI; Isabella, MI",
        "sent": now.isoformat(),
        "expires": (now + timedelta(hours=2)).isoformat(),
        "ends": None,
        "description": "Heavy snow is\nexpected.\n\nTravel will be hard.",
        "instruction": "Stay at home.",
    }
    return feature(**fields | changes)


def collection(*features):
    return {"type": "FeatureCollection", "features": list(features)}


def station(code, latitude):
    geometry = {"coordinates": [HERE["longitude"], latitude]}
    return feature(stationIdentifier=code, name=f"{code} Airport") | {"geometry": geometry}


def observation(now=NOW, **changes):
    fields = {
        "timestamp": (now - timedelta(minutes=20)).isoformat(),
        "textDescription": "Light Snow",
        "temperature": quantity(-5, "degC", qualityControl="V"),
        "windSpeed": quantity(24.12, "km_h-1"),
        "windDirection": quantity(350, "degree_(angle)"),
        "dewpoint": quantity(None, "degC"),
    }
    return feature(**fields | changes)


def clare(now=NOW):
    """A replay that answers everything about Clare."""
    replay = Replay(now.timestamp())
    morning = now.replace(hour=6, minute=0, second=0, microsecond=0)
    days = [period(morning + timedelta(hours=12 * at), 12) for at in range(14)]
    hours = [period(morning + timedelta(hours=at), 1) for at in range(72)]
    saturday = morning + timedelta(days=1, hours=1)
    grid = feature(
        temperature=layer("degC", saturday, 6, -10, -5, -8),
        apparentTemperature=layer("degC", saturday, 6, -20, -15, -25),
        relativeHumidity=layer("percent", saturday, 18, 80),
        windSpeed=layer("km_h-1", saturday, 18, 37.04),
        windGust=layer("km_h-1", saturday, 6, 40, 64.37, 90),
        windDirection=layer("degree_(angle)", saturday, 18, 315),
        quantitativePrecipitation=layer("mm", saturday, 6, 5.08, 10.16, 2.54),
        snowfallAmount=layer("mm", saturday, 6, 63.5, 116.84, 27.94),
        iceAccumulation=layer("mm", saturday, 6, 0, 0, 0),
        waveHeight=layer("m", saturday, 6, 0.9144, 1.524, None),
    )
    replay.serve(POINT, point(), 86400)
    replay.serve(GRID, grid, 3600)
    replay.serve(f"{GRID}/forecast", forecast(*days, now=now), 3600)
    replay.serve(f"{GRID}/forecast/hourly", forecast(*hours, now=now), 3600)
    replay.serve(f"{GRID}/stations", collection(station("KFAR", 44.2), station("KCLR", 43.9)))
    replay.serve("/stations/KCLR/observations/latest", observation(now))
    replay.serve("/stations/KFAR/observations/latest", observation(now))
    replay.serve(ALERTS_HERE, collection(), 30)
    replay.serve(ALERTS_IN_STATE, collection(alert("Winter Storm Warning", now)), 30)
    issued = [
        {"id": f"afd-{ago}", "issuanceTime": (now - timedelta(hours=ago)).isoformat()}
        for ago in (9, 3)
    ]
    replay.serve("/products/types/AFD/locations/GRR", {"@graph": issued})
    replay.serve("/products/afd-3", issued[1] | {"productText": DISCUSSION})
    return replay
