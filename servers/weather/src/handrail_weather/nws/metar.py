"""Read what a station's coded report (METAR) says and the API's fields leave out.

The codes are those of the Federal Meteorological Handbook No. 1, chapter 12.
"""

import re

from handrail_weather.nws.models import Observation
from handrail_weather.units import Measure

# `PK WND 25032/0851` is a gust of 32 knots from 250 degrees, at 08:51.
_PEAK_WIND = re.compile(r" PK WND \d{3}(?P<knots>\d{2,3})/")
# `10289 21006` is a high of 28.9 and a low of -0.6 °C. The second digit is 1 below zero.
_SIX_HOUR_EXTREMES = re.compile(r" 1(?P<high>[01]\d{3}) 2(?P<low>[01]\d{3})\b")
# `P0017` is 0.17 inches since the last hourly report.
_PRECIPITATION = re.compile(r" P(?P<hundredths>\d{4})\b")


def peak_wind(report: Observation) -> Measure | None:
    """Return the top gust since the last hourly report. `windGust` covers only ten minutes."""
    match = _PEAK_WIND.search(report.raw_message)
    return Measure.single(int(match["knots"]), "kt") if match else None


def six_hour_temperatures(report: Observation) -> Measure | None:
    """Return the lowest and highest temperature of the six hours before the report."""
    match = _SIX_HOUR_EXTREMES.search(report.raw_message)
    return Measure(_celsius(match["low"]), _celsius(match["high"]), "degC") if match else None


def hourly_precipitation(report: Observation) -> Measure | None:
    """Return what fell since the last hourly report, or None if that is not known."""
    if match := _PRECIPITATION.search(report.raw_message):
        return Measure.single(int(match["hundredths"]) / 100, "in")
    # An automatic station (AO2) gives no amount in a dry hour, and says PNO if its gauge is off.
    codes = report.raw_message.split()
    is_dry = "AO2" in codes and "PNO" not in codes and not report.present_weather
    return report.precipitation_last_hour or (Measure.single(0, "in") if is_dry else None)


def _celsius(code: str) -> float:
    """Return the temperature for a sign digit followed by tenths of a degree."""
    degrees = int(code[1:]) / 10
    return -degrees if code.startswith("1") else degrees
