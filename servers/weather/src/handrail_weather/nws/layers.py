"""Summarize a grid's layers over a window of time: their ranges, totals and wind direction."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from handrail_weather.nws.models import Layer
from handrail_weather.times import Window
from handrail_weather.units import Measure, compass_point, unit_from_code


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
    """Return the kinds of weather in the window, such as `freezing rain`, in order of time."""
    kinds: list[str] = []
    for timed in layer.values:
        if not isinstance(timed.value, list) or not window.overlap(timed.start, timed.end):
            continue
        for entry in timed.value:
            kind = str(entry.get("weather") or "").replace("_", " ")
            if kind and kind not in kinds:
                kinds.append(kind)
    return kinds


def _samples_in(layer: Layer, window: Window) -> list[_Sample]:
    """Return the layer's numbers whose intervals overlap the window, in order of time."""
    samples = []
    for timed in layer.values:
        overlap = window.overlap(timed.start, timed.end)
        if overlap and isinstance(timed.value, float):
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
