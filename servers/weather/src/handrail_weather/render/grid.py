"""What only the grid can tell: a window's totals, and wind and waves at sea."""

from dataclasses import replace
from datetime import timedelta

from handrail_core import inert, table
from handrail_weather import layers
from handrail_weather.layers import Summary
from handrail_weather.models import Grid, Layer
from handrail_weather.render import phrases
from handrail_weather.render.phrases import labelled, sentence
from handrail_weather.service import Outlook
from handrail_weather.units import KNOTS, PERCENT, SECONDS, Measure, Scale, Scales
from handrail_weather.windows import Window

_LONGEST_FORECAST = timedelta(days=9)


def totals(outlook: Outlook, grid: Grid, scales: Scales) -> list[str]:
    window, speed = outlook.window, KNOTS if outlook.is_marine else scales.speed

    def extremes(label: str, layer: Layer, scale: Scale, *, top: bool = False) -> str:
        if not (summary := layers.extremes(layer, window)):
            return ""
        value = scale.show(_top(summary.measure) if top else summary.measure)
        return labelled(label, value and value + _reach(summary, outlook))

    air = sentence(
        extremes("temperature", grid.temperature, scales.temperature),
        extremes("feels like", grid.apparent_temperature, scales.temperature),
        extremes("cloud", grid.sky_cover, PERCENT),
    )
    direction = layers.prevailing(grid.wind_direction, window)
    wind = sentence(
        extremes(f"wind {direction}".strip(), grid.wind_speed, speed),
        extremes("top gust", grid.wind_gust, speed, top=True),
    )
    chance = sentence(
        extremes("precip chance", grid.probability_of_precipitation, PERCENT),
        *map(inert, layers.weather_kinds(grid.weather, window)),
    )
    amounts = _amounts(outlook, grid, scales)
    if not (air or wind or amounts):
        return []
    lines = [f"{phrases.from_to(window, outlook.point)}:", air, wind, chance]
    return [*filter(None, lines), *(amounts or ["rain, snow and ice amounts not forecast"])]


def _amounts(outlook: Outlook, grid: Grid, scales: Scales) -> list[str]:
    rain, snow, ice = sums = [
        layers.total(layer, outlook.window)
        for layer in (grid.quantitative_precipitation, grid.snowfall_amount, grid.ice_accumulation)
    ]
    if not any(sums):
        return []
    # The three mostly end at the same hour, which is then said once.
    reaches = {_reach(summary, outlook) for summary in sums if summary}
    shared = reaches.pop() if len(reaches) == 1 else ""

    def show(summary: Summary | None, scale: Scale) -> str:
        if summary and (value := scale.show(summary.measure)):
            return value if shared else value + _reach(summary, outlook)
        return "not forecast"

    # NWS's one liquid total counts what falls frozen too.
    frozen = any(summary and summary.measure.high for summary in (snow, ice))
    line = sentence(
        f"{'rain and melted snow or ice' if frozen else 'rain'} {show(rain, scales.rain)}",
        f"snow {show(snow, scales.snow)}",
        f"ice {show(ice, scales.rain)}",
    )
    if any(summary and summary.is_prorated for summary in sums):
        return [line + shared, "[Amounts are prorated from NWS's totals for longer intervals.]"]
    return [line + shared]


def _reach(summary: Summary, outlook: Outlook) -> str:
    covered = phrases.from_to(summary.covers, outlook.point)
    return "" if summary.is_whole else f" (only {covered} is forecast)"


def sea(outlook: Outlook, grid: Grid, scales: Scales, *, hourly: bool) -> list[str]:
    step = timedelta(hours=1 if hourly else 6)
    start = outlook.window.start.replace(minute=0, second=0, microsecond=0)
    end = min(outlook.window.end, start + _LONGEST_FORECAST)
    rows = []
    while start < end:
        window = Window(start, min(start + step, end))
        wind, gust, waves, period = (
            summary.measure if (summary := layers.extremes(layer, window)) else None
            for layer in (grid.wind_speed, grid.wind_gust, grid.wave_height, grid.wave_period)
        )
        if wind or waves:
            direction = layers.prevailing(grid.wind_direction, window)
            rows.append(
                (
                    phrases.date_and_time(start.astimezone(outlook.point.zone)),
                    f"{direction} {KNOTS.number(wind)}".strip(),
                    KNOTS.number(gust and _top(gust)),
                    scales.waves.number(waves),
                    SECONDS.number(period),
                    ", ".join(layers.weather_kinds(grid.weather, window)),
                )
            )
        start += step
    header = ("from", "wind kt", "gust kt", f"waves{scales.waves.label}", "period s", "weather")
    return [table(header, rows)] if rows else []


def _top(measure: Measure) -> Measure:
    return replace(measure, low=measure.high)
