"""How often a real host's first turn has the tools, while every core is busy.

It needs root, and the hosts that `scripts/test tests/hosts` installs in `$HANDRAIL_TOOLS`.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.hosts.hosts import HOSTS
from tests.support.installs import handrail_in
from tests.support.network import only_loopback

TURNS = 10


@contextmanager
def busy_cores():
    with ExitStack() as stack:
        for _ in range(os.cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        yield


def run(report, folder):
    report.start_table("Host", "First turns with the tools")
    for kind in HOSTS:
        (own := folder / kind.name).mkdir()
        host = kind(own)
        handrail = handrail_in(host.home, {"XDG_DATA_HOME": str(folder / "data")})
        handrail("install", host.name, "filesystem", host.project)
        with only_loopback(), busy_cores():
            first_turns = [host.play(iter(()))[0] for _ in range(TURNS)]
        offered = sum(host.offers(turn, "filesystem", "read_text_file") for turn in first_turns)
        report.row(host.name, f"{offered} of {TURNS}")
