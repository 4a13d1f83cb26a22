import json
import random
import signal
import stat
import subprocess
import sys

import pytest

from tests.support.clients import executable
from tests.support.processes import SAMPLE, on_pipes

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and modes")
COPY = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer); sys.exit(7)"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.fixture
def trace(log):
    return [executable("handrail"), "trace", "--log", str(log), "--"]


def test_every_byte_the_end_of_input_and_the_status_pass(trace, log):
    data = (
        random.Random(1).randbytes(500_000)
        + b'\r\n{"a": NaN}\n'
        + b"[" * 9999
        + b"\n"
        + b"x" * 3_000_000
    )
    finished = subprocess.run(
        [*trace, sys.executable, "-c", COPY], input=data, capture_output=True, check=False
    )
    assert (finished.stdout == data, finished.returncode, finished.stderr) == (True, 7, b"")
    records = [json.loads(line) for line in log.read_bytes().splitlines()]
    assert [r["from"] for r in records if r["bytes"] == 3_000_000] == ["host", "server"]


@posix_only
@pytest.mark.parametrize(
    ("handler", "status"), [("signal.SIG_DFL", -signal.SIGTERM), ("lambda *_: sys.exit(9)", 9)]
)
def test_a_signal_passes_and_so_does_its_effect(trace, handler, status):
    script = (
        f"import signal, sys; signal.signal(signal.SIGTERM, {handler}); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*trace, sys.executable, "-c", script], stdin=pipe, stdout=pipe
    ) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == status


@posix_only
def test_a_conversation_is_logged_privately_and_shown(handrail, trace, log):
    log.touch(0o644)
    command = [*trace, *SAMPLE, "--secret", "from-the-arguments"]
    with on_pipes(command, env={"MY_API_KEY": "from-the-environment"}) as wire:
        wire.call("echo", text="from-the-environment \x1b[2J")
        wire.call("echo", password="by-its-name")
        wire.call("misbehave", how="print")
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert not [text for text in ("from-the-", "by-its-name") if text in log.read_text()]

    shown = handrail("show", log)
    assert '→ tools/call echo {"text": "*** \\u001b[2J"}' in shown
    assert " ms: *** \\u001b[2J" in shown
    assert " ms: ERROR Invalid input" in shown
    assert "stderr: more noise" in shown
    assert "exited with 0" in shown


def test_a_live_log_can_be_followed(log):
    def record(text):
        return (
            json.dumps({"time": 1, "link": "l", "from": "stderr", "bytes": 1, "text": text}) + "\n"
        )

    log.write_text(record("first") + record("second")[:20])
    with subprocess.Popen(
        [executable("handrail"), "show", "-f", log], stdout=subprocess.PIPE
    ) as show:
        try:
            assert b"first" in show.stdout.readline() + show.stdout.readline()
            with log.open("a") as file:
                file.write(record("second")[20:])
            assert b"second" in show.stdout.readline()
        finally:
            show.kill()


def test_mistakes(handrail, log):
    handrail("trace", "--log", log, "--", "no-such-program", code=3)
    handrail("trace", "--log", log / "no", "--", sys.executable, code=4)
    log.write_text("[1]\nnot a log\n")
    assert "is not a log" in handrail("show", log, code=4)


def test_it_does_not_import_the_sdk(trace):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "SYSTEMROOT": "C:\\Windows"}
    imports = subprocess.run(
        [*trace, sys.executable, "-V"], input=b"", capture_output=True, env=env, check=True
    ).stderr
    assert b"handrail_cli.relay" in imports
    assert b"mcp" not in imports
    assert b"pydantic" not in imports


def test_show_prints_messages_of_an_odd_shape(handrail):
    odd = ['{"id": 2, "method": "x", "params": [1]}', '{"id": 2, "result": {"content": [5]}}']
    copy = [sys.executable, "-c", "import sys; sys.stdout.write(sys.stdin.read())"]
    handrail("trace", "--log", "log.jsonl", "--", *copy, typed="\n".join([*odd, ""]))
    shown = handrail("show", "log.jsonl")
    assert [shown.count(message) for message in odd] == [2, 2]
