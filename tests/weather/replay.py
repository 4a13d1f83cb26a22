"""A stand-in for api.weather.gov on loopback, with a clock to set and faults to script."""

import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, unquote

from tests.support.web import Response

# The query parameters that we may send. With the outside data, the OpenAPI description's.
PARAMETERS = {
    r"/alerts/active": {"status", "area", "point"},
    r"/stations/\w+/observations": {"start", "end"},
}


def problem(status, name, detail="It failed."):
    body = {"type": f"https://api.weather.gov/problems/{name}", "status": status, "detail": detail}
    return Response(status, body)


def key_of(target):
    path, _, query = unquote(target).partition("?")
    return path, frozenset(parse_qsl(query))


@dataclass
class Replay:
    now: float
    parameters: dict = field(default_factory=lambda: PARAMETERS)
    delay: float = 0
    replies: dict = field(default_factory=dict)
    faults: dict = field(default_factory=lambda: defaultdict(list))
    histories: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def serve(self, target, body, max_age=0):
        headers = {"cache-control": f"public, max-age={max_age}, s-maxage=9999"}
        response = body if isinstance(body, Response) else Response(200, body, headers)
        self.replies[key_of(target)] = response

    def fail(self, path, *responses):
        """Give these answers first."""
        self.faults[path] += responses

    def reports_between(self, path, start, end):
        """A page of a station's reports: the newest 500 at most."""
        start, end = datetime.fromisoformat(start), datetime.fromisoformat(end)
        timed = {
            datetime.fromisoformat(report["properties"]["timestamp"]): report
            for report in self.histories[path]
        }
        reports = [timed[time] for time in sorted(timed, reverse=True) if start <= time <= end]
        return Response(200, {"features": reports[:500]})

    def __call__(self, request):
        self.requests.append(unquote(request.target))
        time.sleep(self.delay)
        path, query = key = key_of(request.target)
        if not request.headers["user-agent"]:
            return Response(403, "<html>Access Denied</html>")
        known = next((names for p, names in self.parameters.items() if re.fullmatch(p, path)), ())
        if any(name not in known for name, _ in query) or re.search(
            r"\d\.\d{5},|,-?\d+\.\d{5}", unquote(request.target)
        ):
            return problem(400, "BadRequest")
        if self.faults[path]:
            return self.faults[path].pop(0)
        if path in self.histories:
            return self.reports_between(path, **dict(query))
        return self.replies.get(key) or problem(404, "NotFound")


def recorded(folder):
    """A replay of the real recordings, and the time at which each was made."""
    index = json.loads((folder / "index.json").read_text())
    replay = Replay(0, described_parameters(folder))
    for target, entry in index.items():
        body = (folder / entry["file"]).read_bytes()
        max_age = entry.get("headers", {}).get("cache-control", "public, max-age=30")
        # A few were recorded by another request for the same thing.
        if target.endswith("/observations?limit=1"):
            body = json.loads(body)["features"][0]
            target = target.replace("?limit=1", "/latest")  # noqa: PLW2901
        elif target.startswith("/alerts/active?point="):
            target = target.partition("&")[0] + "&status=actual"  # noqa: PLW2901
        replay.serve(target, Response(entry["status"], body, {"cache-control": max_age}))
    dated = {target: entry["now"] for target, entry in index.items() if entry["now"]}
    return replay, {
        target: datetime.fromisoformat(now).timestamp() for target, now in dated.items()
    }


def recorded_just_now(folder, target):
    """For an executable, which reads the real clock: the recordings, moved so that one is new."""
    replay, clocks = recorded(folder)
    shift = timedelta(seconds=int(time.time() - clocks[target]))
    for response in replay.replies.values():
        response.body = re.sub(
            r"\d{4}-\d\d-\d\dT[\d:]{8}[-+][\d:]{5}",
            lambda found: (datetime.fromisoformat(found[0]) + shift).isoformat(),
            response.encoded().decode(),
        )
    return replay


def described_parameters(folder):
    (path,) = folder.glob("openapi-*.json")
    api = json.loads(path.read_text())
    shared = api["components"]["parameters"]
    described = {}
    for template, item in api["paths"].items():
        listed = item.get("parameters", []) + item["get"].get("parameters", [])
        resolved = [shared[p["$ref"].rpartition("/")[2]] if "$ref" in p else p for p in listed]
        pattern = re.sub(r"\{\w+\}", "[^/]+", template)
        described[pattern] = {p["name"] for p in resolved if p["in"] == "query"}
    return described
