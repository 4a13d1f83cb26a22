"""Summarize a grid's layers over a window of time: their ranges, totals and wind direction."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from handrail_weather.nws.models import Grid, Layer, Period
from handrail_weather.times import Window
from handrail_weather.units import PERCENT, Measure, compass_point, unit_from_code

_DAY_STARTS_AT = 6
_PERIOD_HOURS = 12
_MAX_FORECAST_HOURS = 9 * 24


@dataclass(frozen=True)
class Summary:
    """The range or the total of one layer over a window."""

    measure: Measure
    covered: Window
    """The part of the window that has data. NWS forecasts amounts for fewer days than the rest."""
    is_complete: bool
    """Whether the data covers the whole window."""
    is_prorated: bool
    """Whether a total includes a share of an interval that is only partly inside the window."""


class _Sample(NamedTuple):
    """One number from a layer, its interval, and how much of that interval is in the window."""

    value: float
    interval: Window
    overlap: timedelta


def range_in(layer: Layer, window: Window) -> Measure | None:
    """Return the lowest and highest value in the window, however little of it has data."""
    summary = value_range(layer, window)
    return summary.measure if summary else None


def peak_in(layer: Layer, window: Window) -> Measure | None:
    """Return the highest value in the window, however little of it has data."""
    measure = range_in(layer, window)
    return measure.peak() if measure else None


def value_range(layer: Layer, window: Window) -> Summary | None:
    """Return the lowest and highest value in the window, or None if the layer has no data there."""
    samples = _samples_in(layer, window)
    if not samples:
        return None
    values = [sample.value for sample in samples]
    measure = Measure(min(values), max(values), unit_from_code(layer.unit_code))
    return _summarize(measure, samples, window, is_prorated=False)


def total(layer: Layer, window: Window) -> Summary | None:
    """Return the sum of a layer of amounts, such as snowfall, or None if it has no data there.

    An interval that is half inside the window adds half of its amount.
    """
    samples = _samples_in(layer, window)
    if not samples:
        return None
    amount = sum(sample.overlap / sample.interval.length * sample.value for sample in samples)
    is_prorated = any(
        sample.value != 0 and sample.overlap < sample.interval.length for sample in samples
    )
    measure = Measure.single(amount, unit_from_code(layer.unit_code))
    return _summarize(measure, samples, window, is_prorated=is_prorated)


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


def _summarize(
    measure: Measure, samples: list[_Sample], window: Window, *, is_prorated: bool
) -> Summary:
    """Return a summary of `measure` that says how much of the window the samples cover."""
    start = max(window.start, samples[0].interval.start)
    end = min(window.end, samples[-1].interval.end)
    covered_time = sum((sample.overlap for sample in samples), timedelta(0))
    is_complete = covered_time >= window.length
    return Summary(measure, Window(start, end), is_complete, is_prorated)
