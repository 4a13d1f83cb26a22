"""What `handrail trace` adds to a call and to a start."""

import subprocess

from benchmarks.installs import ours
from benchmarks.session import Session, median_ms
from benchmarks.suites.core import BASELINES, add


def run(report, folder):
    installed, log = ours("cli"), folder / "log.jsonl"
    trace = installed / "handrail", "trace", "--log", log, "--"
    server = installed / "python", BASELINES / "railed.py"
    with Session(*server) as direct, Session(*trace, *server) as traced:
        plain, logged = median_ms(lambda: add(direct), lambda: add(traced), rounds=20, repeat=500)
    assert log.read_text().count('"tools/call"') == 21 * 500
    report.measure("Added to a call, logging included", "ms", logged - plain)

    def echo_through(*command):
        def first_line():
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            ) as process:
                process.stdin.write(b"{}\n")
                process.stdin.flush()
                assert process.stdout.readline() == b"{}\n"
                process.kill()

        return first_line

    plain, logged = median_ms(echo_through("cat"), echo_through(*trace, "cat"))
    report.measure("Added to a start", "ms", logged - plain)
