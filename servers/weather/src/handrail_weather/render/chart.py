"""The numbers that chart.html draws. They go in a result's `_meta`, which the model never reads."""

from typing import Any

from handrail_weather.service import Outlook
from handrail_weather.units import PERCENT, Measure, Scale, Scales


def chart(outlook: Outlook, scales: Scales, *, hourly: bool) -> dict[str, Any]:
    points = []
    for period in outlook.periods:
        start = period.start_time.astimezone(outlook.point.zone)
        part = "" if period.is_daytime else " night"
        points.append(
            {
                "label": f"{start:%a %H:%M}" if hourly else f"{start:%a}{part}",
                "isDay": period.is_daytime,
                "temperature": _number(period.temperature, scales.temperature),
                "chance": _number(period.chance, PERCENT),
                "sky": period.short_forecast,
            }
        )
    return {"unit": scales.temperature.label, "points": points}


def _number(measure: Measure | None, scale: Scale) -> float | None:
    ends = scale.convert(measure)
    return ends[1] if ends else None
