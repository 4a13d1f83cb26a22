"""The stdio transport, on a real process, in every revision of the protocol."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from handrail_core.transports.framing import MAX_MESSAGE
from tests.support.processes import (
    ENVELOPE,
    HANDSHAKE_REVISIONS,
    MODERN_REVISION,
    SAMPLE,
    has_ended,
    on_pipes,
    wait_until,
)

REVISIONS = [*HANDSHAKE_REVISIONS, MODERN_REVISION]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(scope="module", params=REVISIONS)
def wire(request):
    with on_pipes(SAMPLE, request.param) as wire:
        yield wire


def text(result):
    (block,) = result["content"]
    return block["text"]


def test_a_text_result_is_sent_once(wire):
    result = wire.call("echo", text="héllo")
    assert text(result) == "héllo"
    assert "structuredContent" not in result


def test_a_misspelt_argument_is_refused_with_the_right_name(wire):
    result = wire.call("edit", edits=[], dryRun=True)
    assert result["isError"]
    assert text(result).endswith("Did you mean 'dry_run'?")


def test_a_lone_surrogate_gets_a_reply(wire):
    assert text(wire.call("misbehave", how="surrogate")) == r"caf\udce9"
    contents = wire.ask("resources/read", uri="odd://name")["result"]["contents"]
    assert contents[0]["text"] == r"caf\udce9"
    assert "error" in wire.ask("tools/call", name="\udce9")
    assert "error" in wire.ask("resources/read", uri="none://\udce9")
    assert "error" in wire.ask("\udce9")


def test_an_unknown_tool_is_a_protocol_error(wire):
    error = wire.ask("tools/call", name="ecko")["error"]
    assert (error["code"], error["message"]) == (
        -32602,
        "Unknown tool 'ecko'. Did you mean 'echo'?",
    )


def test_errors_show_from_resources_and_task_groups(wire):
    expected = "Not found: the note is lost.\nLook under the desk."
    assert text(wire.call("misbehave", how="group")) == expected
    assert wire.ask("resources/read", uri="note://lost")["error"]["message"] == expected


def test_stray_output_misses_the_wire(wire):
    assert text(wire.call("misbehave", how="print")) == "done"


@pytest.mark.parametrize(
    ("line", "code", "request_id"),
    [
        (b'{"jsonrpc": "2.0", "id": 7, "method"', -32700, None),
        (b"\xff\xfe\xfd", -32700, None),
        (b"[" * 100_000, -32700, None),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": NaN}}', -32700, None),
        (b"[]", -32600, None),
        (b"{}", -32600, None),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600, None),
        (b'{"jsonrpc": "1.0", "id": 7, "method": "ping"}', -32600, 7),
        (b'{"jsonrpc": "2.0", "id": "x", "method": "ping", "params": 1}', -32600, "x"),
    ],
    ids=range(9),
)
def test_a_broken_line_is_answered(wire, line, code, request_id):
    wire.write(line + b"\n")
    reply = wire.read()
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    assert text(wire.call("echo", text="alive")) == "alive"


def test_lines_may_be_written_as_windows_does(wire):
    params = {"_meta": ENVELOPE} if wire.revision == MODERN_REVISION else {}
    request = {"jsonrpc": "2.0", "id": "bom", "method": "tools/list", "params": params}
    wire.write(b"\r\n" + json.dumps(request).encode("utf-8-sig") + b"\r\n")
    assert wire.read()["result"]["tools"]


@pytest.mark.parametrize(
    "shape",
    [
        b'{"jsonrpc":"2.0","id":41,"method":"tools/call","params":{"id":1,"text":"%s"}}',
        b'{"method":"tools/call","params":{"id":1,"text":"%s","id":2},"jsonrpc":"2.0","id":41}',
    ],
    ids=["id first", "id last"],
)
def test_a_line_past_the_cap_is_refused_by_its_id(wire, shape):
    wire.write(shape % (b"x" * (MAX_MESSAGE + 1)) + b"\n")
    reply = wire.read()
    assert reply["id"] == 41
    assert "16 MiB" in reply["error"]["message"]
    assert text(wire.call("echo", text="alive")) == "alive"


def test_long_work_reports_progress(wire):
    meta = {"progressToken": "p"}
    wire.send("tools/call", name="wait", arguments={"seconds": 60}, _meta=meta)
    progress = wire.read()["params"]
    assert (progress["progressToken"], progress["progress"]) == ("p", 1)
    wire.notify("notifications/cancelled", requestId=wire._last_id)
    wire.send("tools/list")
    while "id" not in (reply := wire.read()):
        pass
    assert reply["result"]["tools"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_calls_in_flight_finish_after_the_input_ends(revision, tmp_path):
    with on_pipes([*SAMPLE, "--marks", tmp_path], revision) as wire:
        ids = {wire.send("tools/call", name="wait", arguments={"seconds": 0.2}) for _ in range(5)}
        wire.process.stdin.close()
        replies = [json.loads(line) for line in wire.process.stdout]
        assert {reply["id"] for reply in replies if text(reply["result"]) == "waited"} == ids
        assert wire.process.wait() == 0
    assert (tmp_path / "cleaned").exists()


def test_a_client_may_write_everything_before_it_reads():
    with on_pipes(SAMPLE) as wire:
        for _ in range(100):
            wire.send("tools/call", name="echo", arguments={"text": "x" * 20_000})
        wire.process.stdin.close()
        assert [len(text(wire.read()["result"])) for _ in range(100)] == [20_000] * 100


def test_files_serve_as_input_and_output(tmp_path):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": ENVELOPE}}
    (tmp_path / "in").write_text(json.dumps(request))  # with no line end
    with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
        subprocess.run(SAMPLE, stdin=source, stdout=sink, check=True)
    assert json.loads((tmp_path / "out").read_text())["result"]["tools"]


@pytest.mark.parametrize("revision", HANDSHAKE_REVISIONS)
def test_a_handshake_may_follow_discovery(revision):
    with on_pipes(SAMPLE, MODERN_REVISION) as wire:
        wire.revision = revision
        wire.open()
        assert text(wire.call("echo", text="served")) == "served"


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN_REVISION])
def test_cancelling_reaches_the_tool(revision, tmp_path):
    with on_pipes([*SAMPLE, "--marks", tmp_path], revision) as wire:
        request_id = wire.send("tools/call", name="wait", arguments={"seconds": 600})
        wait_until((tmp_path / "waiting").exists, "the call runs")
        wire.notify("notifications/cancelled", requestId=request_id)
        wait_until((tmp_path / "stopped").exists, "the call stops")
        wire.process.stdin.close()
        assert wire.process.stdout.read() == b""


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_cleans_up_and_exits(name, tmp_path):
    with on_pipes([*SAMPLE, "--marks", tmp_path]) as wire:
        wire.send("tools/call", name="wait", arguments={"seconds": 600})
        wait_until((tmp_path / "waiting").exists, "the call runs")
        wire.process.send_signal(getattr(signal, name))
        assert wire.process.wait(20) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"waiting", "stopped", "cleaned"}


@posix_only
def test_the_server_leaves_with_its_parent_though_the_pipe_stays_open(tmp_path):
    parent = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    with on_pipes([*parent, *SAMPLE, "--marks", tmp_path]) as wire:
        (server,) = psutil.Process(wire.process.pid).children()
        os.kill(wire.process.pid, signal.SIGKILL)
        wait_until(lambda: has_ended(server), "the server exits")
    assert (tmp_path / "cleaned").exists()


def test_the_server_leaves_when_nobody_reads(tmp_path):
    with on_pipes([*SAMPLE, "--marks", tmp_path]) as wire:
        wire.process.stdout.close()
        wire.send("tools/list")
        assert wire.process.wait(20) == 0
    assert (tmp_path / "cleaned").exists()


def batch_line(*members):
    return json.dumps([m and {"jsonrpc": "2.0", **m} for m in members]).encode() + b"\n"


def test_a_batch_is_served_in_its_one_revision(wire):
    echo = {"method": "tools/call", "params": {"name": "echo", "arguments": {"text": "hi"}}}
    notice = {"method": "notifications/roots/list_changed"}
    wire.write(batch_line({"id": "a", **echo}, notice, 0, {"id": "b", "method": "ping"}))
    reply = json.loads(wire.process.stdout.readline())
    if wire.revision != "2025-03-26":
        assert reply["error"]["code"] == -32600
        return
    replies = {one["id"]: one for one in reply}
    assert (len(reply), text(replies["a"]["result"]), replies["b"]["result"]) == (3, "hi", {})
    assert replies[None]["error"]["code"] == -32600

    wire.write(batch_line(notice) + batch_line(*[notice] * 101))  # the first has no answer
    assert "1 to 100" in wire.read()["error"]["message"]


def test_a_batch_leaves_without_a_cancelled_member_and_after_the_input_ends():
    def wait(request_id, seconds):
        params = {"name": "wait", "arguments": {"seconds": seconds}}
        return {"id": request_id, "method": "tools/call", "params": params}

    with on_pipes(SAMPLE, "2025-03-26") as wire:
        wire.write(batch_line(wait("long", 600), wait("short", 0.2)))
        wire.notify("notifications/cancelled", requestId="long")
        wire.process.stdin.close()
        assert [reply["id"] for reply in json.loads(wire.process.stdout.read())] == ["short"]
