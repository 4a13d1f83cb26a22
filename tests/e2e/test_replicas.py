"""Two replicas behind real nginx, configured by the file in deploy/."""

import os
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.clients import REPOSITORY
from tests.support.processes import (
    SAMPLE,
    accepts,
    call_request,
    free_port,
    listening,
    post_call,
    wait_until,
)

TOKEN = "a-token-for-the-replicas"
ENV = {"MCP_AUTH_TOKEN": TOKEN}


@contextmanager
def nginx(*replicas):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "nginx is missing: scripts/test installs it."
    port = free_port()
    site = (REPOSITORY / "deploy/nginx.conf").read_text().replace("8080", f"127.0.0.1:{port}")
    for number, replica in enumerate(replicas, 1):
        site = site.replace(f"replica-{number}:8000", httpx.URL(replica.url).netloc.decode())
    buffers = "".join(
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    with tempfile.TemporaryDirectory() as folder:
        settings = "daemon off; master_process off; pid pid; events {}"
        Path(folder, "conf").write_text(f"{settings} http {{ access_log off; {buffers}\n{site} }}")
        with subprocess.Popen([program, "-p", folder, "-c", "conf", "-e", "stderr"]) as process:
            try:
                wait_until(lambda: accepts(port), "nginx listens")
                yield f"http://127.0.0.1:{port}/mcp"
            finally:
                process.terminate()


def test_stopping_a_replica_under_load_loses_no_call(tmp_path):
    logs = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    replies, done = [], threading.Event()

    def keep_calling(url, seconds):
        headers, body = call_request("wait", {"seconds": seconds}, TOKEN)
        with httpx.Client(timeout=60, verify=False) as http:
            while not done.is_set():
                replies.append(http.post(url, headers=headers, json=body).text)

    def after_more_calls(count):
        target = len(replies) + count
        wait_until(lambda: len(replies) >= target, "more calls are answered")

    with (
        listening([*SAMPLE, "--audit-log", logs[0]], ENV) as first,
        listening([*SAMPLE, "--audit-log", logs[1]], ENV) as second,
        nginx(first, second) as url,
        ThreadPoolExecutor(16) as pool,
    ):
        callers = [pool.submit(keep_calling, url, seconds) for seconds in [0, 0, 0.05, 0.5] * 4]
        try:
            after_more_calls(200)
            first.terminate()
            assert first.wait(30) == 0
            after_more_calls(200)
        finally:
            done.set()
        for caller in callers:
            caller.result()

    assert [reply for reply in replies if "waited" not in reply] == []
    served = [len(log.read_text().splitlines()) for log in logs]
    assert min(served) > 0
    assert sum(served) == len(replies)  # and none ran twice


def test_one_replica_takes_the_answer_to_anothers_question():
    env = ENV | {"MCP_STATE_KEY": "a-key-that-the-replicas-share"}
    with (
        listening(SAMPLE, env) as first,
        listening(SAMPLE, env) as second,
        listening(SAMPLE, ENV) as stranger,
    ):
        state = post_call(first.url, "ask", token=TOKEN).json()["result"]["requestState"]
        headers, body = call_request("ask", token=TOKEN)
        body["params"]["requestState"] = state
        assert "asked before" in httpx.post(second.url, headers=headers, json=body).text
        assert "error" in httpx.post(stranger.url, headers=headers, json=body).json()
