"""Render alerts: one line each for an area or a forecast, and in full for a place or an id."""

from collections import Counter
from datetime import datetime, tzinfo

from handrail_core import HandrailError, inert
from handrail_core.output import count, note
from handrail_weather.geo.areas import AREAS, WHOLE_COUNTRY
from handrail_weather.geo.place import Place
from handrail_weather.nws.alerts import (
    is_cancelled,
    is_open_ended,
    is_severe,
    make_short_id,
    threat_tags,
    worst_first,
)
from handrail_weather.nws.models import Alert
from handrail_weather.render import phrases


def render_area_alerts(area_code: str, alerts: list[Alert], now: datetime) -> str:
    """Return one line for each alert of an area, grouped under its event.

    The whole country has hundreds of alerts, so only its severe ones are listed.
    """
    alerts = worst_first(alerts)
    area_name = AREAS[area_code]
    notes = []
    if area_code == WHOLE_COUNTRY:
        area_name += " (severe and extreme only)"
        notes = _lesser_alert_notes([alert for alert in alerts if not is_severe(alert)])
        alerts = [alert for alert in alerts if is_severe(alert)]
    if not alerts:
        return "\n".join([f"No active alerts for {area_name}.", *notes])

    alerts_by_event: dict[str, list[Alert]] = {}
    for alert in alerts:
        alerts_by_event.setdefault(_event_name(alert), []).append(alert)

    # An area can span time zones. The title names the usual one, and a line names any other.
    now = now.astimezone(_most_common_zone(alerts) or now.tzinfo)
    as_of = phrases.date_time_and_zone(now)
    lines = [f"{area_name}: {_count_alerts(alerts)} at {as_of}. Pass an id for the full text."]
    for event, group in alerts_by_event.items():
        lines.append(f"# {event}")
        for alert in group:
            short_id = make_short_id(area_code, alert.id)
            lines.append(f"{short_id} {_timing(alert, now)}: {_counties(alert, area_code)}")
    return "\n".join(lines + notes)


def render_place_alerts(place: Place, alerts: list[Alert], now: datetime) -> str:
    """Return the full text of every alert at a place, under a title that counts them."""
    alerts = worst_first(alerts)
    name = phrases.place_name(place)
    notes = phrases.place_notes(place)
    if not alerts:
        return "\n".join([f"No active alerts for {name}.", *notes])
    title = f"{name}: {_count_alerts(alerts)}."
    return "\n".join([title, *notes, render_full_alerts(alerts, now)])


def render_full_alerts(alerts: list[Alert], now: datetime) -> str:
    """Return each alert's heading, area, description and instructions."""
    lines = []
    for alert in alerts:
        event = _event_name(alert)
        if alert.status != "Actual":
            event += f" ({inert(alert.status)}, not a real alert)"
        local_now = now.astimezone(alert.end.tzinfo) if alert.end else now
        lines.append(f"# {event}, {_timing(alert, local_now)} ({phrases.zone_name(local_now)})")
        lines.append(f"For: {inert(alert.area_desc)}")
        for text in (alert.headline or alert.sender_name, alert.description, alert.instruction):
            lines += _paragraphs(text)
    return "\n".join(lines)


def forecast_alert_lines(alerts: list[Alert] | HandrailError, now: datetime) -> list[str]:
    """Return the lines above a forecast: its alerts, or the reason why they are unknown."""
    if isinstance(alerts, HandrailError):
        return [note(f"Alerts could not be checked, and some may be in force: {alerts.problem}")]
    lines: list[str] = []
    for alert in worst_first(alerts):
        line = f"ALERT: {_event_name(alert)}, {_timing(alert, now, now.tzinfo)}"
        if not is_cancelled(alert) and line not in lines:
            lines.append(line)
    if not lines:
        return ["No active alerts."]
    return [*lines, note("get_alerts has their text.")]


def _lesser_alert_notes(alerts: list[Alert]) -> list[str]:
    """Return a note that counts, by event, the alerts that the country's list leaves out."""
    if not alerts:
        return []
    events = Counter(_event_name(alert) for alert in alerts)
    counts = ", ".join(f"{number} {event}" for event, number in events.items())
    return [note(f"Not listed, as NWS rates them lower or not at all: {counts}. Pass a state.")]


def _most_common_zone(alerts: list[Alert]) -> tzinfo | None:
    """Return the time zone that most alerts end in, or None if none of them has an end."""
    zones = Counter(alert.end.tzinfo for alert in alerts if alert.end)
    return max(zones, key=lambda zone: zones[zone], default=None)


def _count_alerts(alerts: list[Alert]) -> str:
    """Return a count such as `3 active alerts and 1 cancelled`."""
    cancelled = [alert for alert in alerts if is_cancelled(alert)]
    active = count(len(alerts) - len(cancelled), "active alert")
    return f"{active} and {len(cancelled)} cancelled" if cancelled else active


def _event_name(alert: Alert) -> str:
    """Return a name such as `Flood Warning`, marked if the alert is cancelled."""
    name = inert(alert.event)
    return f"{name} (cancelled)" if is_cancelled(alert) else name


def _counties(alert: Alert, area_code: str) -> str:
    """Return the alert's counties or zones, without the state code that the title already has."""
    if area_code == WHOLE_COUNTRY:  # A zone's name, such as `Coastal Plain`, has no state in it.
        states = sorted({code[:2] for code in alert.zone_codes})
        states = [state for state in states if f", {state}" not in alert.area_desc]
        return inert(f"{'/'.join(states)} {alert.area_desc}".strip())
    names = [name.removesuffix(f", {area_code}") for name in alert.area_desc.split(";")]
    return inert(";".join(names))


def _paragraphs(text: str) -> list[str]:
    """Return one line for each paragraph. NWS wraps at 69 columns, which only costs tokens."""
    unwrapped = "\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
    # Escape `#`, so that a paragraph cannot imitate the heading of another alert.
    return phrases.bulletin_lines(unwrapped.replace("\n#", "\n\\#"))


def _timing(alert: Alert, now: datetime, zone: tzinfo | None = None) -> str:
    """Say when the alert applies, followed by its threat tags.

    Times are shown in `zone` if it is given, and otherwise in the alert's own time zone.
    """
    if is_cancelled(alert):
        return "no longer in force"

    if alert.end is None:
        timing = "until further notice"
    elif is_open_ended(alert):
        timing = f"until further notice (update by {_format_time(alert.end, now, zone)})"
    elif alert.end > now:
        timing = f"until {_format_time(alert.end, now, zone)}"
    else:
        timing = f"was due to end {_format_time(alert.end, now, zone)}"
    if alert.onset and alert.onset > now:
        timing = f"from {_format_time(alert.onset, now, zone)} {timing}"

    tags = [inert(tag) for tag in threat_tags(alert)]
    return phrases.comma_list(timing, *tags)


def _format_time(moment: datetime, now: datetime, zone: tzinfo | None) -> str:
    """Format a moment in `zone`. With no zone, name the moment's own if it differs from now's."""
    if zone:
        return phrases.weekday_and_time(moment.astimezone(zone), now)
    text = phrases.weekday_and_time(moment, now)
    if moment.utcoffset() != now.utcoffset():
        text += f" {phrases.zone_name(moment)}"
    return text
