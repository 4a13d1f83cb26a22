"""How every server must behave as a process."""

import subprocess

import psutil
import pytest

from tests.support.clients import call, over_http
from tests.support.processes import has_ended, listening, on_pipes, wait_until
from tests.support.servers import assert_answers

SHARED_OPTIONS = "transport host port max-output timeout tools exclude-tools audit-log log-level"


def test_the_shared_options_are_there_and_no_others_pass(each_server):
    script = each_server.command[0]
    usage = subprocess.check_output([script, "--help"], text=True)
    assert all(f"--{name} " in usage for name in SHARED_OPTIONS.split())
    alias = script.replace("mcp-server-", "handrail-")
    assert subprocess.check_output([alias, "--version"], text=True).startswith("handrail-")
    refused = subprocess.run([*each_server.command, "--no-such"], capture_output=True, check=False)
    assert (refused.returncode, refused.stdout) == (2, b"")


@pytest.mark.parametrize("ending", ["end of input", "terminate", "kill"])
def test_only_protocol_is_written_and_no_child_is_left(each_server, ending):
    command = [*each_server.command, "--log-level", "debug"]
    with on_pipes(command, env=each_server.launch.env) as wire:
        assert_answers(wire, each_server.launch)
        children = psutil.Process(wire.process.pid).children(recursive=True)
        getattr(wire.process, ending, wire.process.stdin.close)()
        assert wire.process.wait(30) == 0 or ending == "kill"
        wait_until(lambda: all(map(has_ended, children)), "its children have ended")
        assert wire.process.stdout.read() == b""


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_it_serves_http_behind_a_token(each_server, mode):
    launch, token = each_server.launch, "a-token-for-the-contract"
    with listening(each_server.command, launch.env | {"MCP_AUTH_TOKEN": token}) as server:
        async with over_http(server.url, token, mode=mode) as client:
            assert launch.expected in await call(client, launch.tool, **launch.arguments)
        children = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        assert server.wait(30) == 0
        wait_until(lambda: all(map(has_ended, children)), "its children have ended")
        assert "Traceback" not in server.log.read_text()
