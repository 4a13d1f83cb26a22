"""Interpret alerts: remove duplicates, sort them by danger, and give them short ids."""

import hashlib
import re

from handrail_weather.nws.models import Alert

_SHORT_ID = re.compile(r"(?P<area>[A-Z]{2})-[0-9a-f]{6}", re.IGNORECASE)

# Each of these lists has the most dangerous first.
_SEVERITIES = ("Extreme", "Severe", "Moderate", "Minor")
_URGENCIES = ("Immediate", "Expected", "Future")
_KINDS = ("Warning", "Emergency", "Watch", "Advisory")
_SUDDEN_EVENTS = ("Tsunami", "Tornado", "Extreme Wind", "Severe Thunderstorm", "Flash Flood")

_THREAT_PARAMETERS = ("tornadoDamageThreat", "flashFloodDamageThreat", "thunderstormDamageThreat")


def worst_first(alerts: list[Alert]) -> list[Alert]:
    """Return the alerts with the most dangerous first, leaving out tests and duplicates."""
    unique: dict[object, Alert] = {}
    for alert in sorted(alerts, key=_sent_timestamp, reverse=True):  # The newest copy is kept.
        if alert.status == "Actual":
            content = (alert.event, alert.area_desc, alert.description, alert.end)
            unique.setdefault(content, alert)
    return sorted(unique.values(), key=_danger_sort_key)


def is_cancelled(alert: Alert) -> bool:
    """Return whether the alert was called off. NWS keeps listing it as active for a while."""
    return alert.message_type == "Cancel" or alert.response == "AllClear"


def is_severe(alert: Alert) -> bool:
    """Return whether NWS rates the alert as severe or extreme."""
    return alert.severity in ("Extreme", "Severe")


def is_open_ended(alert: Alert) -> bool:
    """Return whether the alert lasts until further notice, as for a river that is still rising."""
    # NWS marks this with an end time of all zeros in the alert's event code (VTEC).
    return not alert.ends and _parameter(alert, "VTEC").endswith("-000000T0000Z/")


def threat_tags(alert: Alert) -> list[str]:
    """Return the tags that mark a warning as worse than usual, such as `tornado observed`."""
    tags = []
    for name in _THREAT_PARAMETERS:
        level = _parameter(alert, name).lower()
        if level:
            tags.append(f"{level} damage threat")
    if _parameter(alert, "tornadoDetection") == "OBSERVED":
        tags.append("tornado observed")
    return tags


def make_short_id(area_code: str, nws_id: str) -> str:
    """Return an id such as `IA-ccff1b`, to show in place of NWS's id of about 40 tokens.

    The id names its area, so the server can find the alert again without storing anything.
    """
    digest = hashlib.sha256(nws_id.encode(errors="replace")).hexdigest()
    return f"{area_code}-{digest[:6]}"


def area_of_short_id(text: str) -> str | None:
    """Return the area code in a short id, or None if `text` is not a short id."""
    match = _SHORT_ID.fullmatch(text)
    return match["area"].upper() if match else None


def has_short_id(alert: Alert, area_code: str, short_id: str) -> bool:
    """Return whether the short id names this alert, or an earlier one that this alert replaced."""
    replaced_ids = [str(earlier.get("identifier")) for earlier in alert.references]
    return any(
        make_short_id(area_code, nws_id).lower() == short_id.lower()
        for nws_id in [alert.id, *replaced_ids]
    )


def _sent_timestamp(alert: Alert) -> float:
    """Return when the alert was sent, in seconds, or 0 if it does not say."""
    return alert.sent.timestamp() if alert.sent else 0


def _danger_sort_key(alert: Alert) -> tuple[int, ...]:
    """Return a key that sorts more dangerous alerts first. In a key, False sorts before True.

    Severity alone is not enough: NWS rates both a tornado watch and a tornado warning as extreme.
    """
    kind = _rank(alert.event, _KINDS)
    severity = _rank(alert.severity, _SEVERITIES)
    tags = threat_tags(alert)
    is_severe_warning = kind < _KINDS.index("Watch") and is_severe(alert)
    return (
        is_cancelled(alert),
        not is_severe_warning,
        severity,
        kind,
        "catastrophic damage threat" not in tags,
        _rank(alert.urgency, _URGENCIES),
        _rank(alert.event, _SUDDEN_EVENTS),
        not tags,
    )


def _rank(text: str, words: tuple[str, ...]) -> int:
    """Return the position of the first of `words` that `text` contains. No match ranks last."""
    for position, word in enumerate(words):
        if word in text:
            return position
    return len(words)


def _parameter(alert: Alert, name: str) -> str:
    """Return the first value of one of the alert's parameters, or "" if it has none."""
    values = alert.parameters.get(name)
    return str(values[0]) if values else ""
