import json
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import httpx
import openai
import pytest

from handrail_cli.tracing.streams import assemble
from tests.support.clients import executable
from tests.support.processes import free_port, wait_until
from tests.support.web import Response, web_server

pytestmark = pytest.mark.slow
KEY = "a-key-for-the-proxy-1"


def event(**delta):
    return (
        f"data: {json.dumps({'id': 'c', 'choices': [{'index': 0, 'delta': delta}]})}\n\n".encode()
    )


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@contextmanager
def proxy(upstream, log):
    command = [executable("handrail"), "proxy", "--upstream", upstream, "--log", log, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def records(log, count):
    wait_until(lambda: log.read_text().count("\n") == count, "the log is written")
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_stream_passes_unbuffered_and_is_logged_whole(handrail, log):
    first_arrived = threading.Event()

    def stream(listener):
        with listener.accept()[0] as connection:
            while b'"stream"' not in connection.recv(65536):
                pass
            connection.sendall(
                b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n" + event(content="Hel")
            )
            first_arrived.wait()
            connection.sendall(event(content="lo") + b"data: [DONE]\n\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=stream, args=(listener,), daemon=True).start()
        upstream = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with proxy(upstream, log) as url, openai.OpenAI(base_url=url, api_key=KEY) as api:
            pieces = []
            for chunk in api.chat.completions.create(
                model="m", messages=[{"role": "user", "content": KEY}], stream=True
            ):
                pieces.append(chunk.choices[0].delta.content)
                first_arrived.set()
            _, answer = records(log, 2)
    assert pieces == ["Hel", "lo"]
    assert answer["message"]["choices"][0]["message"] == {"content": "Hello"}
    assert KEY not in log.read_text()
    assert re.search(r"POST /v1/chat/completions in [\d.,]+ ms: Hello", handrail("show", log))


def test_requests_and_failures_pass_as_they_are(log):
    seen = []
    refusal = Response(429, {"error": {"message": "slow down"}}, {"retry-after": "3"})
    with (
        web_server(lambda request: seen.append(request) or refusal) as upstream,
        proxy(f"{upstream}/v1", log) as url,
    ):
        reply = httpx.get(url.removesuffix("/v1") + "/models?a=%2F", headers={"x-api-key": KEY})
        assert httpx.get(url, headers={"host": "rebound.example.com"}).status_code == 421
    assert (reply.status_code, reply.headers["retry-after"], reply.json()) == (
        429,
        "3",
        refusal.body,
    )
    assert [(r.target, r.headers["x-api-key"]) for r in seen] == [("/v1/models?a=%2F", KEY)]


def test_an_upstream_that_is_down(handrail, log):
    with proxy(f"http://127.0.0.1:{free_port()}", log) as url:
        assert httpx.post(f"{url}/x").status_code == 502
        assert records(log, 2)[1]["status"] == 502
    shown = handrail("show", "--full", log)  # the request had no body
    assert re.search(r"→ POST /x\n\n.* ERROR 127.0.0.1 could not be reached", shown)


def test_tool_calls_are_put_together():
    stream = b"".join(
        event(role="assistant", content=None, tool_calls=[{"index": index, "function": function}])
        for index, function in [
            (0, {"name": "a", "arguments": '{"x"'}),
            (1, {"name": "b"}),
            (0, {"arguments": ":1}"}),
        ]
    )
    message = assemble(stream + b'data: {"cut')["choices"][0]["message"]
    assert message["role"] == "assistant"
    assert [call["function"] for call in message["tool_calls"]] == [
        {"name": "a", "arguments": '{"x":1}'},
        {"name": "b"},
    ]
    assert assemble(b'event: e\r\ndata: {"response": {"id": 1}}\r\n\r\n') == {"id": 1}


def test_a_stream_that_numbers_nothing_and_repeats_itself():
    calls = [("a", "{"), (None, "}"), ("b", "[]")]
    stream = "".join(
        "data: " + json.dumps({"choices": [{"delta": {"tool_calls": [call]}}]}) + "\n\n"
        for call in ({"id": id_, "function": {"name": "f", "arguments": a}} for id_, a in calls)
    )
    (choice,) = assemble(stream.encode())["choices"]
    assert [call["function"] for call in choice["message"]["tool_calls"]] == [
        {"name": "f", "arguments": "{}"},
        {"name": "f", "arguments": "[]"},
    ]


def test_a_model_may_think_for_longer_than_httpx_waits_by_default(log):
    def think(_):
        time.sleep(5.5)
        return Response(200, {"ok": True})

    with web_server(think) as upstream, proxy(upstream, log) as url:
        assert httpx.post(f"{url}/x", timeout=60).json() == {"ok": True}


def test_a_port_that_is_taken(handrail):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        upstream = f"http://127.0.0.1:{port}"
        assert "--port" in handrail("proxy", "--upstream", upstream, "--port", port, code=2)
