"""Which alerts count, which comes first, and the short ids by which a model asks for one."""

import hashlib
import re

from handrail_weather.models import Alert

SHORT_ID = re.compile(r"([A-Z]{2})-[0-9a-f]{6}", re.IGNORECASE)

_SEVERITIES = ("Extreme", "Severe", "Moderate", "Minor")
_URGENCIES = ("Immediate", "Expected", "Future")
_KINDS = ("Warning", "Emergency", "Watch", "Advisory")
_SUDDEN = ("Tsunami", "Tornado", "Extreme Wind", "Severe Thunderstorm", "Flash Flood")
_THREATS = ("tornadoDamageThreat", "flashFloodDamageThreat", "thunderstormDamageThreat")


def ranked(alerts: list[Alert]) -> list[Alert]:
    """Real alerts, each once, the most dangerous first."""
    distinct: dict[object, Alert] = {}
    for alert in sorted(alerts, key=lambda alert: -alert.sent.timestamp() if alert.sent else 0):
        if alert.status == "Actual":
            distinct.setdefault((alert.event, alert.area_desc, alert.description, alert.end), alert)
    return sorted(distinct.values(), key=_danger)


def _danger(alert: Alert) -> tuple[int, ...]:
    """NWS's severity is not enough: it calls a tornado watch and a tornado warning both extreme."""
    kind = _rank(alert.event, _KINDS)
    severity = _rank(alert.severity, _SEVERITIES)
    act_now = kind < _KINDS.index("Watch") and severity <= _SEVERITIES.index("Severe")
    return (
        is_cancelled(alert),
        not act_now,
        severity,
        kind,
        "catastrophic damage threat" not in threats(alert),
        _rank(alert.urgency, _URGENCIES),
        _rank(alert.event, _SUDDEN),
        not threats(alert),
    )


def _rank(text: str, order: tuple[str, ...]) -> int:
    return next((rank for rank, word in enumerate(order) if word in text), len(order))


def is_cancelled(alert: Alert) -> bool:
    """A cancellation stays in the active feed for a while, with its original end time."""
    return alert.message_type == "Cancel" or alert.response == "AllClear"


def is_open_ended(alert: Alert) -> bool:
    """Whether its VTEC code says "until further notice", as for a river that is still rising."""
    return not alert.ends and _parameter(alert, "VTEC").endswith("-000000T0000Z/")


def threats(alert: Alert) -> list[str]:
    """The tags that set one warning apart from the ordinary."""
    tags = [
        f"{level} damage threat" for key in _THREATS if (level := _parameter(alert, key).lower())
    ]
    observed = _parameter(alert, "tornadoDetection") == "OBSERVED"
    return [*tags, "tornado observed"] if observed else tags


def _parameter(alert: Alert, name: str) -> str:
    return str(next(iter(alert.parameters.get(name, [])), ""))


def short_id(area: str, full_id: str) -> str:
    """NWS's ids take some 40 tokens. Ours names its area, so nothing has to be remembered."""
    return f"{area}-{hashlib.sha256(full_id.encode(errors='replace')).hexdigest()[:6]}"


def answers_to(alert: Alert, wanted: str) -> bool:
    """Whether a short id is this alert's, or that of a message which this one replaced."""
    ids = [alert.id, *(str(earlier.get("identifier")) for earlier in alert.references)]
    return any(short_id(wanted[:2], full).lower() == wanted.lower() for full in ids)
