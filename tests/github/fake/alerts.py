"""Security alerts. As an older Enterprise Server does, it sends a secret even when told not to."""

from urllib.parse import quote

from tests.github.fake.hub import found, route
from tests.support.web import Response


def in_state(call, kind):
    alerts = call.repo.alerts.get(kind, [])
    return [alert for alert in alerts if call.query.get("state") in (None, alert["state"])]


@route("GET", "~/(code-scanning|secret-scanning)/alerts")
def by_page(call, kind):
    return call.page(in_state(call, kind))


@route("GET", "~/dependabot/alerts")
def by_cursor(call):
    alerts, start = in_state(call, "dependabot"), int(call.query.get("after", "0").rstrip("="))
    end = start + int(call.query["per_page"])
    link = f'<{call.repo.url}/dependabot/alerts?after={quote(f"{end}=")}&per_page=1>; rel="next"'
    return Response(200, alerts[start:end], {"link": link} if end < len(alerts) else {})


@route("GET", "~/(code-scanning|secret-scanning|dependabot)/alerts/#")
def one(call, kind, number):
    return found(next((a for a in call.repo.alerts[kind] if a["number"] == int(number)), None))
