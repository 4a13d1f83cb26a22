"""Render a forecast: the place and its alerts, then the days, hours, totals or sea state."""

from datetime import timedelta

from handrail_core import UnavailableError, inert, table
from handrail_core.output import note
from handrail_weather.nws import forecast_text
from handrail_weather.nws.models import Period
from handrail_weather.render import phrases
from handrail_weather.render.alerts import forecast_alert_lines
from handrail_weather.render.grid import marine_table, window_totals
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service import Outlook
from handrail_weather.units import PERCENT, DisplayUnits

# Offices issue a forecast at least twice a day, so an older one gets a note.
_MAX_NORMAL_AGE = timedelta(hours=18)


def render_forecast(outlook: Outlook, units: DisplayUnits) -> str:
    """Return the reply of `get_forecast`. Raise an error if NWS has nothing for the window."""
    body = []
    if outlook.grid and outlook.is_window_given:
        body += window_totals(outlook, outlook.grid.value, units)
    if outlook.grid and outlook.is_marine:
        body += marine_table(outlook, outlook.grid.value, units)
    if not outlook.is_hourly:
        body += [_period_line(period, outlook, units) for period in outlook.periods]
    elif outlook.periods:
        body.append(_hourly_table(outlook, units))
    if not body:
        raise UnavailableError(
            f"NWS's forecast for {outlook.place.name} does not reach"
            f" {phrases.time_range(outlook.window, outlook.point)}.",
            "It covers about seven days. If that time is within them, the forecast is out of date:"
            " try again later.",
        )

    name = phrases.place_name(outlook.place, outlook.point)
    lines = [
        f"{name}, where it is {phrases.date_time_and_zone(outlook.now)}.",
        *phrases.namesake_notes(outlook.place),
        *_age_notes(outlook),
        *forecast_alert_lines(outlook.alerts, outlook.now),
        *body,
    ]
    return "\n".join(lines)


def _age_notes(outlook: Outlook) -> list[str]:
    """Return notes that warn if the data is a cached copy, or if NWS has not updated it lately."""
    notes = []
    for fetched in (outlook.forecast, outlook.grid):
        if fetched is None:
            continue
        if fetched.stale_seconds is not None:
            age = phrases.age(timedelta(seconds=fetched.stale_seconds))
            notes.append(note(f"NWS is not answering. This is a cached copy, {age} old."))
        updated = fetched.value.update_time
        if updated and outlook.now - updated > _MAX_NORMAL_AGE:
            age = phrases.age(outlook.now - updated)
            notes.append(note(f"NWS last updated this forecast {age} ago."))
    return list(dict.fromkeys(notes))  # The forecast and the grid often give the same note.


def _period_line(period: Period, outlook: Outlook, units: DisplayUnits) -> str:
    """Return the line for one day or night: `Saturday Jan 9: Sunny; high 41°F, wind W 5 mph`."""
    start = period.start_time.astimezone(outlook.point.zone)
    name = inert(period.name or f"{start:%A}")
    line = f"{name} {start:%b} {start.day}: {inert(forecast_text.summary(period))}"
    numbers = _period_numbers(period, units)
    return f"{line}; {numbers}" if numbers else line


def _period_numbers(period: Period, units: DisplayUnits) -> str:
    """List the temperatures, wind and precipitation of one day or night."""
    high_or_low = "high" if period.is_daytime else "low"
    facts = [labelled(high_or_low, units.temperature.format(period.temperature))]
    for label, temperature in forecast_text.other_temperatures(period):
        facts.append(labelled(label, units.temperature.format(temperature)))

    wind_label = f"wind {inert(period.wind_direction)}".strip()
    facts.append(labelled(wind_label, units.speed.format(period.wind_speed)))
    facts.append(labelled("gusts", units.speed.number(forecast_text.gust(period))))

    if period.chance and period.chance.high != 0:
        facts.append(labelled("precip", PERCENT.format(period.chance)))
    facts += [_amount(amount, units) for amount in forecast_text.amounts(period)]
    return comma_list(*facts)


def _amount(amount: forecast_text.Amount, units: DisplayUnits) -> str:
    """Format an amount of precipitation: `snow 1 to 3 in` or `rain under 0.1 in`."""
    is_snow = "snow" in amount.kind or "sleet" in amount.kind
    unit = units.snow if is_snow else units.rain
    label = f"{amount.kind} {amount.qualifier}" if amount.qualifier else amount.kind
    return f"{label} {unit.format(amount.measure)}"


def _hourly_table(outlook: Outlook, units: DisplayUnits) -> str:
    """Return a table with one row for each hour."""
    rows: list[tuple[str, ...]] = []
    for period in outlook.periods:
        start = period.start_time.astimezone(outlook.point.zone)
        is_new_day = not rows or start.hour == 0
        hour = phrases.date_and_time(start) if is_new_day else f"{start:%H:%M}"
        if start.fold:  # The clocks went back, so this hour comes for the second time.
            hour += f" {phrases.zone_name(start)}"

        wind = f"{period.wind_direction} {units.speed.number(period.wind_speed)}"
        if gust := units.speed.number(period.wind_gust):
            wind += f" gusts {gust}"

        temperature = units.temperature.number(period.temperature)
        chance = PERCENT.number(period.chance)
        rows.append((hour, temperature, chance, wind.strip(), period.short_forecast))
    header = ("hour", units.temperature.label, "precip %", f"wind{units.speed.label}", "sky")
    return table(header, rows)
