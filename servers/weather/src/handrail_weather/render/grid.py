"""Render what only the grid's raw numbers can tell: a window's totals, and the state of the sea."""

import math
from datetime import timedelta

from handrail_core import inert, table
from handrail_core.output import note
from handrail_weather.nws import layers
from handrail_weather.nws.models import Grid, Layer
from handrail_weather.render import phrases
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service.outlook import Outlook
from handrail_weather.times import Window
from handrail_weather.units import KNOTS, PERCENT, SECONDS, DisplayUnit, DisplayUnits, Measure

_MAX_FORECAST_LENGTH = timedelta(days=9)


def window_totals(outlook: Outlook, grid: Grid, units: DisplayUnits) -> list[str]:
    """Return the lines that sum up the outlook's window, or no lines if the grid has no data."""
    window = outlook.window
    speed_unit = KNOTS if outlook.is_marine else units.speed

    def describe(label: str, layer: Layer, unit: DisplayUnit, *, peak: bool = False) -> str:
        """Return a layer's range or peak under a label, or "" if the layer has no data."""
        measure = layers.peak_in(layer, window) if peak else layers.range_in(layer, window)
        value = unit.format(measure)
        return f"{label} {value}{_coverage_remark(layer, window, outlook)}" if value else ""

    air = comma_list(
        describe("temperature", grid.temperature, units.temperature),
        describe("feels like", grid.apparent_temperature, units.temperature),
        describe("cloud", grid.sky_cover, PERCENT),
    )
    direction = layers.prevailing_direction(grid.wind_direction, window)
    wind = comma_list(
        describe(f"wind {direction}".strip(), grid.wind_speed, speed_unit),
        describe("top gust", grid.wind_gust, speed_unit, peak=True),
    )
    kinds = [inert(kind) for kind in layers.weather_kinds(grid.weather, window)]
    chance = comma_list(
        describe("precip chance", grid.probability_of_precipitation, PERCENT),
        *kinds,
        snow_level(grid, window, layers.peak_in(grid.probability_of_precipitation, window), units),
    )
    amounts = _amount_lines(outlook, grid, units)
    if not (air or wind or amounts):
        return []

    lines = [f"{phrases.time_range(window, outlook.point)}:"]
    lines += [line for line in (air, wind, chance) if line]
    lines += amounts or ["rain, snow and ice amounts not forecast"]
    return lines


def period_facts(outlook: Outlook, grid: Grid, window: Window, units: DisplayUnits) -> list[str]:
    """Return what a day's sentences would have said: its feels-like, top gust and amounts."""
    feels_like = layers.range_in(grid.apparent_temperature, window)
    facts = [
        labelled("gusts", units.speed.format(layers.peak_in(grid.wind_gust, window))),
        labelled("feels like", units.temperature.format(feels_like)),
    ]
    for label, layer, unit in _amount_layers(grid, window, units):
        total = layers.total_in(layer, window)
        if total and total.high > 0:
            facts.append(f"{label} {unit.format(total)}{_coverage_remark(layer, window, outlook)}")
    if layers.total_in(grid.quantitative_precipitation, window) is None:
        facts.append("amounts not forecast")
    return facts


def snow_level(grid: Grid, window: Window, chance: Measure | None, units: DisplayUnits) -> str:
    """Give the height above which it snows. Return "" if it is unknown, or nothing will fall."""
    if chance is None or chance.high == 0:
        return ""
    in_hundreds = DisplayUnit(units.height.unit, decimals=-2)
    return labelled("snow level", in_hundreds.format(layers.range_in(grid.snow_level, window)))


def marine_table(outlook: Outlook, grid: Grid, units: DisplayUnits) -> list[str]:
    """Return a table of wind and waves, or no table if the grid has no data for the window."""
    row_length = timedelta(hours=1 if outlook.is_hourly else 6)
    first = outlook.window.start.replace(minute=0, second=0, microsecond=0)
    end = min(outlook.window.end, first + _MAX_FORECAST_LENGTH)
    rows = []
    for number in range(math.ceil((end - first) / row_length)):
        start = first + number * row_length
        window = Window(start, min(start + row_length, end))
        wind = layers.range_in(grid.wind_speed, window)
        waves = layers.range_in(grid.wave_height, window)
        if wind or waves:
            direction = layers.prevailing_direction(grid.wind_direction, window)
            row = (
                phrases.date_and_time(start.astimezone(outlook.point.zone)),
                f"{direction} {KNOTS.number(wind)}".strip(),
                KNOTS.number(layers.peak_in(grid.wind_gust, window)),
                units.waves.number(waves),
                SECONDS.number(layers.range_in(grid.wave_period, window)),
                ", ".join(layers.weather_kinds(grid.weather, window)),
            )
            rows.append(row)
    header = ("from", "wind kt", "gust kt", f"waves{units.waves.label}", "period s", "weather")
    return [table(header, rows)] if rows else []


def _amount_layers(
    grid: Grid, window: Window, units: DisplayUnits
) -> list[tuple[str, Layer, DisplayUnit]]:
    """Return the label, the layer and the unit of rain, of snow and of ice."""
    frozen = [
        ("snow", grid.snowfall_amount, units.snow),
        ("ice", grid.ice_accumulation, units.rain),
    ]
    totals = [layers.total_in(layer, window) for _label, layer, _unit in frozen]
    # NWS's liquid total also counts what falls as snow or ice.
    is_any_frozen = any(total and total.high for total in totals)
    label = "rain and melted snow or ice" if is_any_frozen else "rain"
    return [(label, grid.quantitative_precipitation, units.rain), *frozen]


def _amount_lines(outlook: Outlook, grid: Grid, units: DisplayUnits) -> list[str]:
    """Return the window's rain, snow and ice totals, or no lines if none of them is forecast."""
    window = outlook.window
    amounts = _amount_layers(grid, window, units)
    if not any(layers.total_in(layer, window) for _label, layer, _unit in amounts):
        return []

    # The layers usually end at the same hour. Those that do share a line, and its remark.
    by_remark: dict[str, list[str]] = {}
    for label, layer, unit in amounts:
        total = unit.format(layers.total_in(layer, window)) or "not forecast"  # Never zero.
        remark = _coverage_remark(layer, window, outlook)
        by_remark.setdefault(remark, []).append(f"{label} {total}")
    lines = [comma_list(*totals) + remark for remark, totals in by_remark.items()]
    if any(layers.is_prorated(layer, window) for _label, layer, _unit in amounts):
        lines.append(note("Amounts are prorated from NWS's totals for longer intervals."))
    return lines


def _coverage_remark(layer: Layer, window: Window, outlook: Outlook) -> str:
    """Return a remark that says which part of the window has data, or "" if all of it does."""
    covered = layers.partial_coverage(layer, window)
    return f" (only {phrases.time_range(covered, outlook.point)} is forecast)" if covered else ""
