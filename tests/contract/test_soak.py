"""Mixed calls with arguments made from the schemas, some of them cancelled.

`HANDRAIL_SOAK_CALLS=1000` makes it a long run, and `HANDRAIL_SOAK_SEED` another one.
"""

import json
import os
import random

import psutil
import pytest

from tests.support.processes import on_pipes
from tests.support.servers import assert_answers, text_in

CALLS = int(os.environ.get("HANDRAIL_SOAK_CALLS", "120"))
SEED = int(os.environ.get("HANDRAIL_SOAK_SEED", "1"))
TEXTS = [
    "",
    " ",
    "a",
    "1",
    ".",
    "a/b",
    "*",
    "é😀",
    "\n[x]",
    "'\"",
    "\0",
    "\udce9",
    "%",
    "(",
    "x" * 5000,
]
NUMBERS = [0, 1, 2, 7, -1, 2**31, 10**30]


def generate(schema, known, dice, name=""):
    """A value of the right type. Known values keep calls from all failing at the first check."""
    if name in known and dice.random() < 0.7:
        return known[name]
    if "enum" in schema:
        return dice.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {
                field: generate(inner, known, dice, field)
                for field, inner in schema.get("properties", {}).items()
                if field in schema.get("required", ())
                or dice.random() < (0.9 if field in known else 0.3)
            }
        case "array":
            return [generate(schema["items"], known, dice) for _ in range(dice.randrange(3))]
        case "boolean":
            return dice.random() < 0.5
        case "string":
            return dice.choice(TEXTS)
    return 0 if name == "time" else dice.choice(NUMBERS)  # a wait that is asked for is no hang


def run_calls(wire, tools, known, dice, count):
    for _ in range(count):
        tool = dice.choice(tools)
        arguments = generate(tool["inputSchema"], known, dice)
        request_id = wire.send("tools/call", name=tool["name"], arguments=arguments)
        if dice.random() < 0.1:
            wire.notify("notifications/cancelled", requestId=request_id)
            continue
        while (reply := wire.read()).get("id") != request_id:
            pass
        what = f"{tool['name']} {json.dumps(arguments)[:500]}"
        assert "result" in reply, what
        text = text_in(reply["result"])
        assert not text.startswith("Failed: a bug"), what
        assert "Traceback (most recent" not in text, what
        assert len(text.encode()) <= 30_000, what


@pytest.mark.timeout(120 + CALLS * 2)
def test_no_crash_hang_or_leak(each_server):
    launch, dice = each_server.launch, random.Random(SEED)
    with on_pipes([*each_server.command, "--timeout", "20"], env=launch.env) as wire:
        tools = wire.ask("tools/list")["result"]["tools"]
        process = psutil.Process(wire.process.pid)
        assert_answers(wire, launch)
        run_calls(wire, tools, launch.arguments, dice, CALLS // 4)
        descriptors, memory = process.num_fds(), process.memory_info().rss
        run_calls(wire, tools, launch.arguments, dice, CALLS - CALLS // 4)
        # Room for a pool to fill and for libraries that load at first use, not for one a call.
        assert process.num_fds() <= descriptors + 15
        assert process.memory_info().rss <= memory + 50 * 2**20
        assert wire.ask("tools/list")["result"]["tools"] == tools
