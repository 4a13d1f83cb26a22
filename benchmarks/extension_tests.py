"""Replays an extension's own test SQL: every read goes to psql and to our server, the rest to psql.

`HANDRAIL_EXTENSION_TESTS` names a folder that has, for each extension, a subfolder of that name
with the `.sql` files of its tests.
"""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from handrail_core import HandrailError
from handrail_postgres.guard.parser import tokenize
from tests.support.processes import wait_until

_READ = re.compile(r"\(*\s*(select|with|values|table)\b", re.IGNORECASE)
# These would hide the tests' tables or settings from another session, or wait for input.
_SKIPPED = re.compile(
    r"(begin|start|commit|rollback|end|abort|savepoint|set|reset|copy|(create|drop) extension)\b",
    re.IGNORECASE,
)
_END = "-- end of output --"


@dataclass
class Outcome:
    reads: int = 0
    """The reads that psql ran without an error."""
    refused: list = field(default_factory=list)
    unlike: list = field(default_factory=list)
    """The reads with another result than psql's, among those for which psql's is repeatable."""


def statements(script):
    script = re.sub(r"^\\.*$", "", script, flags=re.MULTILINE)
    script = re.sub(r"(?ims)^copy [^;]* from stdin[^;]*;.*?^$", "", script)
    data, start = script.encode(), None
    try:
        tokens = tokenize(script)
    except HandrailError:
        return
    for token in tokens:
        if token.text != ";":
            start = token.start if start is None else start
        elif start is not None:
            sql, start = data[start : token.start].decode(), None
            if not _SKIPPED.match(sql) and "\\g" not in sql:
                yield re.sub(r"(?i)\b(create|into) temp(orary)? ", r"\1 ", sql)


def replay(cluster, server, extension, files):
    outcome = Outcome()
    for file in files:
        # A test that is newer than the installed extension can end its backend, and its file.
        with suppress(ConnectionError), _psql(cluster, extension) as run:
            for sql in statements(file.read_text(errors="replace")):
                printed = run(sql)
                if printed is not None and _READ.match(sql):
                    _compare(server, sql, printed, run, outcome)
    return outcome


def _compare(server, sql, printed, run, outcome):
    outcome.reads += 1
    result = server.request("tools/call", name="query", arguments={"sql": sql, "format": "json"})
    text = result["content"][0]["text"]
    if text.startswith("Denied"):
        outcome.refused.append((sql, text))
    elif (result.get("isError") or _as_psql(text) != printed) and run(sql) == printed:
        outcome.unlike.append((sql, text))


@contextmanager
def _psql(cluster, database):
    """Yield a function that returns what one psql prints for a statement, or None for an error."""
    command = cluster.psql_command(database)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    wait_until(
        lambda: subprocess.run([*command, "-c", ""], check=False, **pipes).returncode == 0, "up"
    )
    command += ["-v", "ON_ERROR_STOP=0"]
    with subprocess.Popen(command, encoding="utf-8", errors="replace", **pipes) as psql:

        def run(sql):
            psql.stdin.write(f"{sql}\n;\n\\echo {_END} :ERROR\n")
            psql.stdin.flush()
            lines = []
            while not (line := psql.stdout.readline()).startswith(_END):
                if not line:
                    raise ConnectionError
                lines.append(line)
            return "".join(lines).removesuffix("\n") if "false" in line else None

        run("SET statement_timeout = '5s'")
        yield run


def _as_psql(reply):
    spelled = {None: "", True: "t", False: "f"}
    rows = json.loads(reply, parse_int=str, parse_float=str)
    return "\n".join("|".join(spelled.get(value, value) for value in row.values()) for row in rows)
