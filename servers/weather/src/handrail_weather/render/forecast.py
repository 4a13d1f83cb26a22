"""Render a forecast: the place and its alerts, then the days, hours, totals or sea state."""

import re
from datetime import timedelta

from handrail_core import UnavailableError, inert, table
from handrail_core.output import note
from handrail_weather.nws import forecast_text, layers
from handrail_weather.nws.models import Grid, Period
from handrail_weather.render import phrases
from handrail_weather.render.alerts import forecast_alert_lines
from handrail_weather.render.grid import marine_table, period_facts, snow_level, window_totals
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service.outlook import Outlook
from handrail_weather.times import Window
from handrail_weather.units import DISPLAY_UNITS, PERCENT, DisplayUnits

# Offices issue a forecast at least twice a day, so an older one gets a note.
_MAX_NORMAL_AGE = timedelta(hours=18)
# NWS gives the sun's times for one day only, which are a few minutes off for the days around it.
_MAX_SUN_TIMES_AGE = timedelta(days=2)
_NUMBER_OTHER_THAN_TIME = re.compile(r"\d+\b(?![:%]| percent)")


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
        raise outlook.failure or UnavailableError(
            f"NWS's forecast for {outlook.place.name} does not reach"
            f" {phrases.time_range(outlook.window, outlook.point)}.",
            "It covers about seven days. If that time is within them, the forecast is out of date:"
            " try again later.",
        )

    title = comma_list(
        phrases.place_name(outlook.place, outlook.point),
        labelled("elevation", units.height.format(outlook.elevation)),
        f"where it is {phrases.date_time_and_zone(outlook.now)}.",
    )
    lines = [
        title,
        *phrases.place_notes(outlook.place),
        *_failure_notes(outlook),
        *_age_notes(outlook),
        *forecast_alert_lines(outlook.alerts, outlook.now),
        *body,
        *_sun_lines(outlook),
        *_unit_notes(outlook, units),
    ]
    return "\n".join(lines)


def _failure_notes(outlook: Outlook) -> list[str]:
    """Return a note if one of the two sources failed, which says what that changes."""
    if outlook.failure is None:
        return []
    change = "NWS's worded forecast failed, so this is from its grid"
    if outlook.forecast:
        lacking = "hourly gusts and feels-like, totals and snow level"
        change = f"NWS's grid failed, so {lacking} are missing"
    return [note(f"{change}: {outlook.failure.problem}")]


def _sun_lines(outlook: Outlook) -> list[str]:
    """Return a line with sunrise and sunset, if NWS gave them for a day near today."""
    sunrise, sunset = outlook.point.sunrise, outlook.point.sunset
    if not sunrise or not sunset or abs(outlook.now - sunrise) > _MAX_SUN_TIMES_AGE:
        return []
    sunrise = sunrise.astimezone(outlook.point.zone)
    sunset = sunset.astimezone(outlook.point.zone)
    return [f"Sunrise {phrases.date_and_time(sunrise)}, sunset {sunset:%H:%M}."]


def _unit_notes(outlook: Outlook, units: DisplayUnits) -> list[str]:
    """Return a note if a metric reply quotes a sentence that has numbers in US units."""
    if units == DISPLAY_UNITS["us"] or outlook.is_hourly:
        return []
    sentences = [text for each in outlook.periods for text in forecast_text.read(each).sentences]
    if any(map(_NUMBER_OTHER_THAN_TIME.search, sentences)):
        return [note("Numbers within NWS's sentences are in °F, mph and inches.")]
    return []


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
    wording = forecast_text.read(period)
    facts = _period_numbers(period, wording, units)
    if outlook.grid:
        grid = outlook.grid.value
        window = Window(period.start_time, period.end_time)
        if outlook.forecast is None:
            facts += period_facts(outlook, grid, window, units)
        facts.append(snow_level(grid, window, period.chance, units))
    words = inert(". ".join(wording.sentences) or period.short_forecast)
    parts = [part for part in (words, comma_list(*facts)) if part]
    return f"{name} {start:%b} {start.day}: {'; '.join(parts)}"


def _period_numbers(
    period: Period, wording: forecast_text.Wording, units: DisplayUnits
) -> list[str]:
    """List the temperatures, wind and precipitation of one day or night."""
    high_or_low = "high" if period.is_daytime else "low"
    facts = [labelled(high_or_low, units.temperature.format(period.temperature))]
    for label, temperature, when in wording.temperatures:
        facts.append(f"{label} {units.temperature.format(temperature)}{when}")

    wind_label = f"wind {inert(period.wind_direction)}".strip()
    facts.append(labelled(wind_label, units.speed.format(period.wind_speed)))
    facts.append(labelled("gusts", units.speed.number(wording.gust)))

    if period.chance and period.chance.high != 0:
        facts.append(labelled("precip", PERCENT.format(period.chance)))
    for label, amount in wording.amounts:
        unit = units.snow if "snow" in label or "sleet" in label else units.rain
        facts.append(f"{label} {unit.format(amount)}")
    return facts


def _hourly_table(outlook: Outlook, units: DisplayUnits) -> str:
    """Return a table with one row for each hour. Gusts and feels-like come from the grid."""
    grid = outlook.grid.value if outlook.grid else Grid()
    rows: list[tuple[str, ...]] = []
    for period in outlook.periods:
        start = period.start_time.astimezone(outlook.point.zone)
        is_new_day = not rows or start.hour == 0
        hour = phrases.date_and_time(start) if is_new_day else f"{start:%H:%M}"
        if start.fold:  # The clocks went back, so this hour comes for the second time.
            hour += f" {phrases.zone_name(start)}"

        window = Window(period.start_time, period.end_time)
        threats = layers.storm_threats(grid.weather, window) if outlook.forecast else []
        level = snow_level(grid, window, period.chance, units)
        sky = comma_list(period.short_forecast, *threats, level)
        rows.append(
            (
                hour,
                units.temperature.number(period.temperature),
                units.temperature.number(layers.range_in(grid.apparent_temperature, window)),
                PERCENT.number(period.relative_humidity),
                PERCENT.number(period.chance),
                f"{period.wind_direction} {units.speed.number(period.wind_speed)}".strip(),
                units.speed.number(layers.peak_in(grid.wind_gust, window)),
                sky,
            )
        )
    degrees = units.temperature.label
    wind = f"wind{units.speed.label}"
    return table(("hour", degrees, "feels", "humidity %", "precip %", wind, "gust", "sky"), rows)
