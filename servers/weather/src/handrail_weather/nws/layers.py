"""Summarize a grid's layers over a window of time: their ranges, totals and wind direction."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from handrail_weather.nws.models import Grid, Layer, Period
from handrail_weather.times import Window
from handrail_weather.units import PERCENT, Measure, compass_point, unit_from_code

_DAY_STARTS_AT = 6
_PERIOD_HOURS = 12
_MAX_FORECAST_HOURS = 9 * 24


class _Sample(NamedTuple):
    """One number from a layer, its interval, and how much of that interval is in the window."""

    value: float
    interval: Window
    overlap: timedelta


def range_in(layer: Layer, window: Window) -> Measure | None:
    """Return the lowest and highest value in the window, however little of it has data."""
    values = [sample.value for sample in _samples_in(layer, window)]
    return Measure(min(values), max(values), unit_from_code(layer.unit_code)) if values else None


def peak_in(layer: Layer, window: Window) -> Measure | None:
    """Return the highest value in the window, however little of it has data."""
    measure = range_in(layer, window)
    return measure.peak() if measure else None


def total_in(layer: Layer, window: Window) -> Measure | None:
    """Return the sum of a layer of amounts, such as snowfall, or None if it has no data there.

    An interval that is half inside the window adds half of its amount.
    """
    shares = [
        sample.overlap / sample.interval.length * sample.value
        for sample in _samples_in(layer, window)
    ]
    return Measure.single(sum(shares), unit_from_code(layer.unit_code)) if shares else None


def is_prorated(layer: Layer, window: Window) -> bool:
    """Return whether the total has a share of an interval that is only partly in the window."""
    samples = _samples_in(layer, window)
    return any(sample.value and sample.overlap < sample.interval.length for sample in samples)


def partial_coverage(layer: Layer, window: Window) -> Window | None:
    """Return the part of the window that has data, or None if all of it or none of it has.

    NWS forecasts amounts for fewer days than the rest.
    """
    samples = _samples_in(layer, window)
    if not samples or sum((sample.overlap for sample in samples), timedelta(0)) >= window.length:
        return None
    first, last = samples[0].interval, samples[-1].interval
    return Window(max(window.start, first.start), min(window.end, last.end))


def prevailing_direction(directions: Layer, window: Window) -> str:
    """Return the compass point that the wind blows from longest, or "" if there is no data.

    An average would be wrong: 350 and 10 degrees are both north, but their average is south.
    """
    durations: defaultdict[str, timedelta] = defaultdict(timedelta)
    for sample in _samples_in(directions, window):
        durations[compass_point(sample.value)] += sample.overlap
    return max(durations, key=lambda point: durations[point], default="")


def weather_kinds(layer: Layer, window: Window) -> list[str]:
    """Return the weather in the window, such as `heavy snow` or `large hail`, in order of time."""
    kinds = [
        f"heavy {entry['weather']}" if entry.get("intensity") == "heavy" else entry["weather"]
        for entry in _weather_entries(layer, window)
        if entry.get("weather")
    ]
    return _readable(kinds + storm_threats(layer, window))


def storm_threats(layer: Layer, window: Window) -> list[str]:
    """Return what the window's storms may bring, such as `damaging wind` or `tornadoes`."""
    entries = _weather_entries(layer, window)
    return _readable([threat for entry in entries for threat in entry.get("attributes") or []])


def periods(grid: Grid, now: datetime, *, hourly: bool) -> list[Period]:
    """Return the grid as days and nights, or as hours, to stand in for the worded forecast."""
    step = 1 if hourly else _PERIOD_HOURS
    yesterday = now - timedelta(days=1)
    first = yesterday.replace(hour=_DAY_STARTS_AT, minute=0, second=0, microsecond=0)
    if hourly:
        first = first.astimezone(UTC)  # Hours go by UTC, so that a clock change skips none.
    starts = [first + timedelta(hours=hours) for hours in range(0, _MAX_FORECAST_HOURS, step)]
    windows = [Window.in_utc(*ends) for ends in pairwise(starts)]
    found = [_period(grid, window, now) for window in windows if window.end > now]
    return [period for period in found if period.temperature or period.wind_speed]


def _period(grid: Grid, window: Window, now: datetime) -> Period:
    """Return the grid's values for one day, night or hour."""
    start = window.start.astimezone(now.tzinfo)
    is_daytime = _DAY_STARTS_AT <= start.hour < _DAY_STARTS_AT + _PERIOD_HOURS
    temperature = range_in(grid.temperature, window)
    if temperature:
        high_or_low = temperature.high if is_daytime else temperature.low
        temperature = Measure.single(high_or_low, temperature.unit)
    cloud = PERCENT.format(range_in(grid.sky_cover, window))
    sky = weather_kinds(grid.weather, window) + ([f"cloud {cloud}"] if cloud else [])
    return Period.model_construct(
        name=f"{start:%A}" if is_daytime else f"{start:%A} Night",
        start_time=window.start,
        end_time=window.end,
        is_daytime=is_daytime,
        temperature=temperature,
        chance=peak_in(grid.probability_of_precipitation, window),
        relative_humidity=range_in(grid.relative_humidity, window),
        wind_speed=range_in(grid.wind_speed, window),
        wind_direction=prevailing_direction(grid.wind_direction, window),
        short_forecast=", ".join(sky),
    )


def _weather_entries(layer: Layer, window: Window) -> list[dict[str, Any]]:
    """Return the entries of the weather layer that overlap the window."""
    entries = []
    for timed in layer.values:
        if isinstance(timed.value, list) and window.overlap(timed.start, timed.end):
            entries += timed.value
    return entries


def _readable(names: list[str]) -> list[str]:
    """Return each of NWS's names once, with spaces: `freezing_rain` becomes `freezing rain`."""
    return list(dict.fromkeys(str(name).replace("_", " ") for name in names))


def _samples_in(layer: Layer, window: Window) -> list[_Sample]:
    """Return the layer's numbers whose intervals overlap the window, in order of time."""
    samples = []
    for timed in layer.values:
        if timed.start >= window.end:
            break
        if timed.end > window.start and isinstance(timed.value, float):
            overlap = window.overlap(timed.start, timed.end)
            samples.append(_Sample(timed.value, Window(timed.start, timed.end), overlap))
    return samples
