"""Prepare the numbers that chart.html draws.

They travel in the result's `_meta`, which the model does not read, so they cost no tokens.
"""

from typing import Any

from handrail_weather.service.outlook import Outlook
from handrail_weather.units import PERCENT, DisplayUnit, DisplayUnits, Measure


def chart_data(outlook: Outlook, units: DisplayUnits) -> dict[str, Any]:
    """Return the temperature's unit, and one point of the chart for each forecast period."""
    points = []
    for period in outlook.periods:
        start = period.start_time.astimezone(outlook.point.zone)
        if outlook.is_hourly:
            label = f"{start:%a %H:%M}"
        elif period.is_daytime:
            label = f"{start:%a}"
        else:
            label = f"{start:%a} night"
        points.append(
            {
                "label": label,
                "isDay": period.is_daytime,
                "temperature": _highest_value(period.temperature, units.temperature),
                "chance": _highest_value(period.chance, PERCENT),
                "sky": period.short_forecast,
            }
        )
    return {"unit": units.temperature.label, "points": points}


def _highest_value(measure: Measure | None, unit: DisplayUnit) -> float | None:
    """Return the top of a measure's range in `unit`, or None if the measure is missing."""
    converted = unit.convert(measure)
    return converted.high if converted else None
