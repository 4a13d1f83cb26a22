"""Alerts: a line each for an area or above a forecast, and in full for a point or an id."""

from collections import Counter
from datetime import datetime, tzinfo

from handrail_core import HandrailError, inert
from handrail_core.output import count
from handrail_weather.alerts import is_cancelled, is_open_ended, ranked, short_id, threats
from handrail_weather.areas import AREAS
from handrail_weather.models import Alert
from handrail_weather.places import Place
from handrail_weather.render import phrases


def alert_list(area: str, alerts: list[Alert], now: datetime) -> str:
    if not (alerts := ranked(alerts)):
        return f"No active alerts for {AREAS[area]}."
    # An area can span time zones. The commonest is named once, and any other where it occurs.
    zones = Counter(alert.end.tzinfo for alert in alerts if alert.end)
    now = now.astimezone(zones.most_common(1)[0][0] if zones else now.tzinfo)
    events: dict[str, list[Alert]] = {}
    for alert in alerts:
        events.setdefault(_event(alert), []).append(alert)

    lines = [f"{AREAS[area]}: {_tally(alerts)} at {_stamp(now)}. Pass an id for the full text."]
    for event, group in events.items():
        lines.append(f"# {event}")
        for alert in group:
            where = inert(f"{alert.area_desc};".replace(f", {area};", ";").removesuffix(";"))
            lines.append(f"{short_id(area, alert.id)} {_when(alert, now)}: {where}")
    return "\n".join(lines)


def alerts_at(place: Place, alerts: list[Alert], now: datetime) -> str:
    alerts, name = ranked(alerts), phrases.place_name(place)
    title = f"{name}: {_tally(alerts)}." if alerts else f"No active alerts for {name}."
    texts = [alert_texts(alerts, now)] if alerts else []
    return "\n".join([title, *phrases.namesakes(place), *texts])


def alert_texts(alerts: list[Alert], now: datetime) -> str:
    lines = []
    for alert in alerts:
        test = "" if alert.status == "Actual" else f" ({inert(alert.status)}, not a real alert)"
        local = now.astimezone(alert.end.tzinfo) if alert.end else now
        lines.append(f"# {_event(alert)}{test}, {_when(alert, local)} ({phrases.zone_name(local)})")
        lines.append(f"For: {inert(alert.area_desc)}")
        for text in (alert.headline or alert.sender_name, alert.description, alert.instruction):
            # The wire wraps at 69 columns, which only costs tokens.
            unwrapped = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
            lines += phrases.paragraphs("\n".join(unwrapped).replace("\n#", "\n\\#"))
    return "\n".join(lines)


def above_forecast(alerts: list[Alert] | HandrailError, now: datetime) -> list[str]:
    if isinstance(alerts, HandrailError):
        return [f"[Alerts could not be checked, and some may be in force: {alerts.problem}]"]
    lines = [
        f"ALERT: {_event(alert)}, {_when(alert, now, now.tzinfo)}"
        for alert in ranked(alerts)
        if not is_cancelled(alert)
    ]
    return (
        [*dict.fromkeys(lines), "[get_alerts has their text.]"] if lines else ["No active alerts."]
    )


def _tally(alerts: list[Alert]) -> str:
    cancelled = sum(map(is_cancelled, alerts))
    active = count(len(alerts) - cancelled, "active alert")
    return f"{active} and {cancelled} cancelled" if cancelled else active


def _stamp(now: datetime) -> str:
    return f"{phrases.date_and_time(now)} {phrases.zone_name(now)}"


def _event(alert: Alert) -> str:
    return inert(alert.event) + (" (cancelled)" if is_cancelled(alert) else "")


def _when(alert: Alert, now: datetime, zone: tzinfo | None = None) -> str:
    """When it holds: in `zone`, or else in the alert's own time."""

    def at(time: datetime) -> str:
        if zone:
            return phrases.moment(time.astimezone(zone), now)
        elsewhere = "" if time.utcoffset() == now.utcoffset() else f" {phrases.zone_name(time)}"
        return phrases.moment(time, now) + elsewhere

    if is_cancelled(alert):
        return "no longer in force"
    begins = f"from {at(alert.onset)} " if alert.onset and alert.onset > now else ""
    if not alert.end:
        ends = "until further notice"
    elif is_open_ended(alert):
        ends = f"until further notice (update by {at(alert.end)})"
    else:
        ends = f"{'until' if alert.end > now else 'was due to end'} {at(alert.end)}"
    return phrases.sentence(begins + ends, *map(inert, threats(alert)))
