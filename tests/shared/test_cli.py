"""The options that every server has."""

import subprocess

import pytest

from tests.support.processes import SAMPLE, on_pipes


def run(*args):
    return subprocess.run([*SAMPLE, *args], input="", capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--readonly"], "--read-only"),
        (["--tools", "ecko"], "Did you mean 'echo'?"),
        (["--timeout", "0"], "--timeout"),
        (["--audit-log", "/no/such/folder/log"], "No such file"),
    ],
)
def test_a_mistake_stops_the_start(args, message):
    finished = run(*args)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr


def test_options_come_from_the_environment():
    env = {"MCP_READ_ONLY": "true", "MCP_TOOLS": "echo, edit,wait", "MCP_SECRET": "s3cr3t-value"}
    with on_pipes(SAMPLE, env=env) as wire:
        tools = wire.ask("tools/list")["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["echo", "wait"]
        assert wire.call("echo", text="s3cr3t-value")["content"][0]["text"] == "***"


def test_a_traceback_in_the_log_is_masked(capfd):
    with on_pipes([*SAMPLE, "--secret", "s3cr3t-value"]) as wire:
        assert wire.call("misbehave", how="failed with s3cr3t-value")["isError"]
    assert "RuntimeError: failed with ***" in capfd.readouterr().err
