"""The weather server beside the tutorial's, on real recordings, with 80 ms to the API."""

import csv
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.installs import REPOSITORY, count_tokens, ours
from benchmarks.session import Session, median_ms
from handrail_core import HandrailError
from handrail_weather.geo.places import locate
from tests.support.web import web_server
from tests.weather.replay import recorded_just_now

NEW_YORK = {"latitude": 40.7128, "longitude": -74.006}
MAX_DESTINATION_KM = 60  # A park or an island is about this wide.
LOOK_UP = """
import time
from handrail_weather.geo import places
started = time.process_time()
assert places.locate("clare michigan", None, None).name == "Clare, MI"
print((time.process_time() - started) * 1000)
"""


def forecast(session):
    assert "22°F" in session.call("get_forecast", **NEW_YORK)


def first_forecast_ms(command):
    with Session(*command) as session:
        started = time.perf_counter()
        forecast(session)
        return (time.perf_counter() - started) * 1000


def run(report, _folder):
    if not (data := os.environ.get("HANDRAIL_DATA")):
        sys.exit("This suite replays recordings: set HANDRAIL_DATA to their folder.")
    installed = ours("weather")

    def commands(url):
        baseline = REPOSITORY / "benchmarks/baselines/tutorial_weather.py"
        return (installed / "mcp-server-weather", "--api-url", url), (
            installed / "python",
            baseline,
            url,
        )

    iowa = recorded_just_now(Path(data, "nws"), "/alerts/active?status=actual&area=IA")
    with (
        web_server(iowa) as url,
        Session(*commands(url)[0]) as our,
        Session(*commands(url)[1]) as peer,
    ):
        listed, whole = our.call("get_alerts", state="IA"), peer.call("get_alerts", state="IA")
        assert listed.count("\nIA-") == whole.count("event: ") == 48
        report.measure("The 48 Iowa alerts", "bytes", len(listed.encode()))
        report.compare(
            "The 48 Iowa alerts", "tokens", count_tokens(listed), "tutorial", count_tokens(whole)
        )
        report.measure("Tool list", "tokens", count_tokens(our.tool_list()))

    replay = recorded_just_now(Path(data, "nws"), "/points/40.7128,-74.006")
    replay.delay = 0.08
    with web_server(replay) as url:
        compare_forecasts(report, replay, *commands(url))

    cpu = float(subprocess.check_output([installed / "python", "-c", LOOK_UP]))
    report.measure("First place look-up", "ms of CPU", cpu)
    (table,) = installed.parent.glob("lib/*/site-packages/handrail_weather/geo/places.*.gz")
    report.measure("Place data on disk", "MB", table.stat().st_size / 1e6)
    measure_destinations(report)


def measure_destinations(report):
    """Look up a model-labelled list of destinations. Add no place to the table for its sake."""
    found = wrong_in_silence = 0
    with Path(__file__).with_name("weather_destinations.tsv").open(encoding="utf-8") as file:
        for name, latitude, longitude in csv.reader(file, delimiter="\t"):
            try:
                place = locate(name, None, None)
            except HandrailError:
                continue
            if place.kilometres_to(float(latitude), float(longitude)) <= MAX_DESTINATION_KM:
                found += 1
            elif not place.namesakes and not place.is_doubtful:
                wrong_in_silence += 1
    report.measure("100 destinations", "not found", 100 - found)
    report.measure("100 destinations", "wrong in silence", wrong_in_silence)


def compare_forecasts(report, replay, our_command, peer_command):
    pairs = [(first_forecast_ms(our_command), first_forecast_ms(peer_command)) for _ in range(9)]
    first, peer_first = map(statistics.median, zip(*pairs, strict=True))
    report.compare("A first forecast (ours with alerts)", "ms", first, "tutorial", peer_first)

    with Session(*our_command) as our, Session(*peer_command) as peer:
        replay.requests.clear()
        results = our.requests("tools/call", [{"name": "get_forecast", "arguments": NEW_YORK}] * 50)
        assert all("22°F" in result["content"][0]["text"] for result in results)
        report.measure("50 equal calls at once", "requests", len(replay.requests))
        replay.requests.clear()
        forecast(our)
        report.measure("A repeated forecast", "requests", len(replay.requests))
        again, peer_again = median_ms(lambda: forecast(our), lambda: forecast(peer))
        report.compare("A repeated forecast", "ms", again, "tutorial", peer_again)
        same_span = (
            our.call("get_forecast", **NEW_YORK, days=2),
            peer.call("get_forecast", **NEW_YORK),
        )
        assert same_span[0].count("; high") + same_span[0].count("; low") == 5
        report.compare(
            "Five periods of a forecast",
            "tokens",
            count_tokens(same_span[0]),
            "tutorial",
            count_tokens(same_span[1]),
        )
        report.compare("Peak memory", "MB", our.peak_megabytes(), "tutorial", peer.peak_megabytes())
