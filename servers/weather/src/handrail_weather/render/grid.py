"""What only the grid can tell: a window's totals, and wind and waves at sea."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from handrail_core.output import inert, table
from handrail_weather import layers
from handrail_weather.layers import Summary
from handrail_weather.models import Grid, Layer
from handrail_weather.render import phrases
from handrail_weather.render.phrases import labelled, sentence
from handrail_weather.service import Outlook
from handrail_weather.units import KNOTS, PERCENT, SECONDS, Measure, Scale, Scales, compass
from handrail_weather.windows import Window

_LONGEST_FORECAST = timedelta(days=9)


def totals(outlook: Outlook, grid: Grid, scales: Scales) -> list[str]:
    window = outlook.window

    def local(when: datetime) -> str:
        return phrases.date_and_time(when.astimezone(outlook.point.zone))

    def show(summary: Summary | None, scale: Scale, *, top: bool = False) -> str:
        if not summary or not (
            text := scale.show(_top(summary.measure) if top else summary.measure)
        ):
            return ""
        covers = f"{local(summary.covers.start)} to {local(summary.covers.end)}"
        return text if summary.is_whole else f"{text} (only {covers} is forecast)"

    def extremes(layer: Layer, scale: Scale, *, top: bool = False) -> str:
        return show(layers.extremes(layer, window), scale, top=top)

    rain, snow, ice = sums = [
        layers.total(layer, window)
        for layer in (grid.quantitative_precipitation, grid.snowfall_amount, grid.ice_accumulation)
    ]
    speed = KNOTS if outlook.is_marine else scales.speed
    air = sentence(
        labelled("temperature", extremes(grid.temperature, scales.temperature)),
        labelled("feels like", extremes(grid.apparent_temperature, scales.temperature)),
        labelled("cloud", extremes(grid.sky_cover, PERCENT)),
    )
    wind = sentence(
        labelled(f"wind {_direction(grid, window)}".strip(), extremes(grid.wind_speed, speed)),
        labelled("top gust", extremes(grid.wind_gust, speed, top=True)),
    )
    if not (air or wind or any(sums)):
        return []
    chance = sentence(
        labelled("precip chance", extremes(grid.probability_of_precipitation, PERCENT)),
        *map(inert, layers.weather_kinds(grid.weather, window)),
    )
    # NWS's one liquid total counts what falls frozen too.
    frozen = any(summary and summary.measure.high for summary in (snow, ice))
    liquid = "rain and melted snow or ice" if frozen else "rain"
    amounts = sentence(
        f"{liquid} {show(rain, scales.rain) or 'not forecast'}",
        f"snow {show(snow, scales.snow) or 'not forecast'}",
        f"ice {show(ice, scales.rain) or 'not forecast'}",
    )
    lines = [f"{local(window.start)} to {local(window.end)}:", air, wind, chance, amounts]
    if any(summary and summary.is_prorated for summary in sums):
        lines.append("[Amounts are prorated from NWS's totals for longer intervals.]")
    return list(filter(None, lines))


def sea(outlook: Outlook, grid: Grid, scales: Scales, *, hourly: bool) -> list[str]:
    step = timedelta(hours=1 if hourly else 6)
    start = outlook.window.start.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    end = min(outlook.window.end, start + _LONGEST_FORECAST)
    rows = []
    while start < end:
        window = Window(start, min(start + step, end))
        wind, gust, waves, period = (
            summary.measure if (summary := layers.extremes(layer, window)) else None
            for layer in (grid.wind_speed, grid.wind_gust, grid.wave_height, grid.wave_period)
        )
        if wind or waves:
            rows.append(
                (
                    phrases.date_and_time(start.astimezone(outlook.point.zone)),
                    f"{_direction(grid, window)} {KNOTS.number(wind)}".strip(),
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


def _direction(grid: Grid, window: Window) -> str:
    degrees = layers.prevailing(grid.wind_direction, window)
    return "" if degrees is None else compass(degrees)
