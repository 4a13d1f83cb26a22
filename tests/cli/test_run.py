"""`handrail run` replays a server's own answers, and is never stale."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from handrail_cli.relay import LineCutter
from tests.support.clients import call, executable
from tests.support.processes import SAMPLE, has_ended, on_pipes, wait_until

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no such signal or mode"
)
CHANGING = Path(__file__).with_name("changing_server.py")


class Launched:
    def __init__(self, folder):
        self.folder = folder
        self.script = Path(shutil.copy(CHANGING, folder))
        (folder / "tools").write_text("first")
        self.launcher = [executable("handrail"), "run", "--cache", str(folder / "cache"), "--"]

    def open(self, *arguments, env=None, **options):
        (self.folder / "log").write_text("")
        command = [*self.launcher, sys.executable, str(self.script), str(self.folder), *arguments]
        return on_pipes(command, env={"PYTEST_CURRENT_TEST": ""} | (env or {}), **options)

    def tools(self, *arguments, **options):
        with self.open(*arguments, **options) as wire:
            return names_in(wire.ask("tools/list"))

    @property
    def log(self):
        return (self.folder / "log").read_text().split()


def names_in(reply):
    return [tool["name"] for tool in reply["result"]["tools"]]


@pytest.fixture
def server(tmp_path):
    """A server whose answers have been recorded once."""
    server = Launched(tmp_path)
    assert server.tools() == ["first"]
    assert server.log[0] == "started"
    return server


def test_the_server_starts_at_the_first_call_and_then_sees_all_that_it_missed(server):
    with server.open() as wire:
        assert names_in(wire.ask("tools/list")) == names_in(wire.ask("tools/list")) == ["first"]
        assert server.log == []
        assert wire.call("first")["content"][0]["text"] == "called"
    missed = ["initialize", "notifications/initialized", "tools/list"]
    assert server.log == ["started", *missed, "tools/call"]


def test_another_argument_variable_revision_folder_or_version_is_asked_anew(server, monkeypatch):
    (server.folder / "tools").write_text("second")
    assert server.tools(env={"TERM_SESSION_ID": "new in every window"}) == ["first"]
    assert server.tools("--flag") == ["second"]
    assert server.tools(env={"MORE_TOOLS": "third"}) == ["second", "third"]
    assert server.tools(revision="2025-06-18") == ["second"]
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(server.folder)
        assert server.tools() == ["second"]
    assert server.tools() == ["first"]
    server.script.write_text(CHANGING.read_text() + "# upgraded\n")
    assert server.tools() == ["second"]


def test_a_list_that_has_changed_is_announced_and_recorded(server):
    (server.folder / "tools").write_text("second")
    with server.open() as wire:
        assert names_in(wire.ask("tools/list")) == ["first"]
        request_id = wire.send("tools/call", name="first", arguments={})
        assert wire.read()["method"] == "notifications/tools/list_changed"
        assert wire.read()["id"] == request_id
        assert names_in(wire.ask("tools/list")) == ["second"]
    assert server.tools() == ["second"]


def test_old_answers_are_checked_without_a_call(server):
    (path,) = (server.folder / "cache").iterdir()
    saved = json.loads(path.read_text())
    for answer in saved["answers"].values():
        answer["time"] -= 2 * 24 * 60 * 60
    path.write_text(json.dumps(saved))
    with server.open():
        wait_until(lambda: "initialize" in server.log, "the server is checked")


def test_a_server_that_changes_its_lists_is_always_started(server):
    with server.open() as wire:
        wire.send("tools/call", name="grow", arguments={})
        assert wire.read()["method"] == "notifications/tools/list_changed"
    with server.open():
        wait_until(lambda: "initialize" in server.log, "the server starts")


def test_live_resources_and_cursors_are_never_replayed(server):
    for name in ("first", "second"):
        (server.folder / "tools").write_text(name)
        with server.open() as wire:
            assert wire.ask("resources/list")["result"]["resources"][0]["name"] == name
    for _ in range(2):
        server.tools(env={"MORE_TOOLS": "paged"})
        assert "started" in server.log


def test_a_failed_start_gives_the_model_the_real_error_and_is_tried_again(server):
    token = {"SOME_TOKEN": "hunter2-hunter2"}
    server.tools(env=token)
    (server.folder / "broken").touch()
    with server.open(env=token) as wire:
        result = wire.call("first")
        assert result["isError"]
        assert "The database is gone, and the token is ***." in result["content"][0]["text"]
        assert "database is gone" in wire.ask("resources/read", uri="a://b")["error"]["message"]
        (server.folder / "broken").unlink()
        assert not wire.call("first").get("isError")
    assert server.log[-3:] == ["initialize", "notifications/initialized", "tools/call"]


def test_with_nothing_recorded_a_failed_start_fails_the_handshake(tmp_path):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}})
    command = [*Launched(tmp_path).launcher, "no-such-program"]
    finished = subprocess.run(command, input=request, capture_output=True, text=True, check=False)
    assert finished.returncode == 3
    assert "no-such-program" in json.loads(finished.stdout)["error"]["message"]


def test_large_messages_pass_both_ways_and_the_exit_status_is_the_servers(server):
    text = "é" * 2_000_000
    with server.open() as wire:
        assert wire.call("first", text=text)["content"][0]["text"] == text
        wire.send("tools/call", name="exit", arguments={})
        assert wire.process.wait(30) == 7


@pytest.mark.parametrize("has_started", [False, True])
@pytest.mark.parametrize("ending", ["input", "signal"])
def test_nothing_stays_behind(server, has_started, ending):
    with server.open() as wire:
        if has_started:
            wire.call("first")
        processes = psutil.Process(wire.process.pid).children(recursive=True)
        if ending == "input":
            wire.process.stdin.close()
        else:
            wire.process.terminate()
        assert (wire.process.wait(30) == 0) is (ending == "input")
        wait_until(lambda: all(map(has_ended, processes)), "the server has ended")


@posix_only
def test_the_cache_is_private_and_one_that_is_not_is_ignored(server):
    server.tools("--token", "hunter2-hunter2", env={"SOME_TOKEN": "hunter2-hunter2"})
    cache = server.folder / "cache"
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    (server.folder / "tools").write_text("second")
    for path in cache.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert "hunter2" not in path.read_text()
        path.chmod(0o666)
    assert server.tools() == ["second"]


@pytest.mark.parametrize("damage", ["", "{", "[]"])
def test_a_damaged_cache_costs_only_time(server, damage):
    for path in (server.folder / "cache").iterdir():
        path.write_text(damage)
    assert server.tools() == ["first"]


def test_an_idle_launcher_has_loaded_neither_the_sdk_nor_click(server):
    command = [sys.executable, "-X", "importtime", "-m", "handrail_cli", *server.launcher[1:], "x"]
    imported = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    names = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "handrail_cli.launcher.replay" in names
    assert not names & {"mcp", "pydantic", "click", "asyncio", "subprocess", "keyring"}


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_sdks_client_sees_no_difference(tmp_path, mode):
    program, *arguments = [*Launched(tmp_path).launcher, *SAMPLE]
    parameters = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    seen = []
    for _ in range(2):
        async with Client(parameters, mode=mode) as client:
            seen.append(
                (client.server_info, await client.list_tools(), await client.list_prompts())
            )
            assert await call(client, "echo", text="a") == "a"
    assert seen[0] == seen[1]


@given(st.lists(st.binary(min_size=1).map(lambda data: data.replace(b"\0", b"\n"))))
def test_lines_are_the_same_however_they_arrive(chunks):
    cutter = LineCutter()
    lines = [line for chunk in chunks for line in cutter.cut(chunk)]
    assert [*lines, cutter.unfinished] == b"".join(chunks).split(b"\n")
