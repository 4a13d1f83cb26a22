"""A forecast: its place and alerts, then days, hours, a window's totals or the sea."""

from datetime import timedelta

from handrail_core import UnavailableError, inert, table
from handrail_weather import prose
from handrail_weather.models import Period
from handrail_weather.render import grid, phrases
from handrail_weather.render.alerts import above_forecast
from handrail_weather.render.phrases import labelled, sentence
from handrail_weather.service import Outlook
from handrail_weather.units import PERCENT, Scales

_OVERDUE = timedelta(hours=18)  # offices issue at least twice a day


def forecast(outlook: Outlook, scales: Scales, *, hourly: bool) -> str:
    body = []
    if outlook.grid and outlook.is_window_given:
        body += grid.totals(outlook, outlook.grid.value, scales)
    if outlook.grid and outlook.is_marine:
        body += grid.sea(outlook, outlook.grid.value, scales, hourly=hourly)
    if periods := outlook.periods:
        days = (_day(period, outlook, scales) for period in periods)
        body += [_hours(periods, outlook, scales)] if hourly else days
    if not body:
        raise UnavailableError(
            f"NWS's forecast for {outlook.place.name} does not reach"
            f" {phrases.from_to(outlook.window, outlook.point)}.",
            "It covers about seven days. Within those, it is out of date: try again later.",
        )
    return "\n".join([*_heading(outlook), *above_forecast(outlook.alerts, outlook.now), *body])


def _heading(outlook: Outlook) -> list[str]:
    now, name = outlook.now, phrases.place_name(outlook.place, outlook.point)
    lines = [f"{name}, where it is {phrases.date_and_time(now)} {phrases.zone_name(now)}."]
    lines += phrases.namesakes(outlook.place)
    for source in (outlook.forecast, outlook.grid):
        if source and source.stale_for is not None:
            old = phrases.age(timedelta(seconds=source.stale_for))
            lines.append(f"[NWS is not answering. This is a cached copy, {old} old.]")
        if source and (issued := source.value.update_time) and now - issued > _OVERDUE:
            lines.append(f"[NWS last updated this forecast {phrases.age(now - issued)} ago.]")
    return list(dict.fromkeys(lines))


def _day(period: Period, outlook: Outlook, scales: Scales) -> str:
    start = period.start_time.astimezone(outlook.point.zone)
    degrees, speed = scales.temperature, scales.speed
    has_chance = period.chance and period.chance.high
    facts = sentence(
        labelled("high" if period.is_daytime else "low", degrees.show(period.temperature)),
        *(labelled(label, degrees.show(value)) for label, value in prose.temperatures(period)),
        labelled(f"wind {inert(period.wind_direction)}".strip(), speed.show(period.wind_speed)),
        labelled("gusts", speed.number(prose.gust(period))),
        labelled("precip", PERCENT.show(period.chance) if has_chance else ""),
        *(_amount(amount, scales) for amount in prose.amounts(period)),
    )
    name = inert(period.name or f"{start:%A}")
    return f"{name} {start:%b} {start.day}: {inert(prose.conditions(period))}{labelled(';', facts)}"


def _amount(amount: prose.Amount, scales: Scales) -> str:
    scale = scales.snow if "snow" in amount.of or "sleet" in amount.of else scales.rain
    return f"{amount.of} {amount.bound}{scale.show(amount.measure)}"


def _hours(periods: list[Period], outlook: Outlook, scales: Scales) -> str:
    header = ("hour", scales.temperature.label, "precip %", f"wind{scales.speed.label}", "sky")
    rows: list[tuple[str, ...]] = []
    for period in periods:
        start = period.start_time.astimezone(outlook.point.zone)
        wind = f"{period.wind_direction} {scales.speed.number(period.wind_speed)}"
        gust = labelled(" gusts", scales.speed.number(period.wind_gust))
        # The day is named where it changes, and the zone where a clock change repeats an hour.
        hour = phrases.date_and_time(start) if not rows or start.hour == 0 else f"{start:%H:%M}"
        rows.append(
            (
                f"{hour} {phrases.zone_name(start)}" if start.fold else hour,
                scales.temperature.number(period.temperature),
                PERCENT.number(period.chance),
                (wind + gust).strip(),
                period.short_forecast,
            )
        )
    return table(header, rows)
