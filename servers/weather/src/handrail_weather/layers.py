"""Sums and ranges of a grid's layers over a window of time."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from handrail_weather.models import Layer, Step
from handrail_weather.units import Measure, compass
from handrail_weather.windows import Window


@dataclass(frozen=True)
class Summary:
    """What a layer says of a window."""

    measure: Measure
    covers: Window
    """The part of the window that the layer reaches: amounts are forecast for fewer days."""
    is_whole: bool
    is_prorated: bool = False


def extremes(layer: Layer, window: Window) -> Summary | None:
    """The lowest and highest of a layer whose values hold through their interval."""
    steps = _numbers(layer, window)
    values = [value for _, value in steps]
    return _summary(layer, window, steps, min(values), max(values)) if steps else None


def total(layer: Layer, window: Window) -> Summary | None:
    """The sum of a layer of amounts. An interval that is partly inside counts by its share."""
    steps = _numbers(layer, window)
    shares = [
        (window.overlap(step.start, step.end) / (step.end - step.start), value)
        for step, value in steps
    ]
    amount = sum(share * value for share, value in shares)
    prorated = any(share < 1 and value for share, value in shares)
    return _summary(layer, window, steps, amount, amount, prorated=prorated) if steps else None


def prevailing(directions: Layer, window: Window) -> str:
    """The compass point that holds longest. Degrees have no mean: that of 350 and 10 is south."""
    held: defaultdict[str, timedelta] = defaultdict(timedelta)
    for step, degrees in _numbers(directions, window):
        held[compass(degrees)] += window.overlap(step.start, step.end)
    return max(held, key=lambda point: held[point], default="")


def weather_kinds(layer: Layer, window: Window) -> list[str]:
    """Such as `rain showers` or `freezing rain`, in the order in which they come."""
    kinds = [
        str(entry["weather"]).replace("_", " ")
        for step in layer.values
        if isinstance(step.value, list) and window.overlap(step.start, step.end)
        for entry in step.value
        if entry.get("weather")
    ]
    return list(dict.fromkeys(kinds))


def _numbers(layer: Layer, window: Window) -> list[tuple[Step, float]]:
    return [
        (step, step.value)
        for step in layer.values
        if isinstance(step.value, float) and window.overlap(step.start, step.end)
    ]


def _summary(
    layer: Layer,
    window: Window,
    steps: list[tuple[Step, float]],
    low: float,
    high: float,
    *,
    prorated: bool = False,
) -> Summary:
    covered = sum((window.overlap(step.start, step.end) for step, _ in steps), timedelta(0))
    return Summary(
        Measure(low, high, layer.uom.rpartition(":")[2]),
        Window(max(window.start, steps[0][0].start), min(window.end, steps[-1][0].end)),
        is_whole=covered >= window.length,
        is_prorated=prorated,
    )
