"""Two callers of one server: one keeps it as busy as it can, and the other does ordinary work."""

import itertools
import os
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from benchmarks.installs import ours
from benchmarks.suites.filesystem.node_modules import node_modules
from handrail_core.testing import next_arguments
from tests.postgres.cluster import running_cluster
from tests.sample_documents import docx, paragraph, pdf
from tests.sample_documents import run as text_run
from tests.support.processes import call_request, listening

SECONDS = int(os.environ.get("HANDRAIL_SOAK_SECONDS", "120")) / 2
HEAVY, LIGHT = "the-token-of-the-heavy-caller", "the-token-of-the-light-caller"
HEAVY_CONNECTIONS = 40
SECONDS_BEFORE_HANGING_UP = 5


class Caller:
    def __init__(self, url, token, timeout):
        self._url, self._token = url, token
        self.client = httpx.Client(timeout=timeout)

    def __call__(self, tool, **arguments):
        headers, message = call_request(tool, arguments, self._token)
        result = self.client.post(self._url, headers=headers, json=message).json()["result"]
        return result["content"][0]["text"]


def heavy_on_files(call, number):
    match number % 5:
        case 0:
            call("grep", path=str(node_modules()), pattern=r"(\w+\s*){8}\bnowhere\b")
        case 1:
            call("read_text_file", path="heavy/line-art.pdf")
        case 2:
            call("search_files", path=str(node_modules()), pattern="*", duplicates=True)
        case 3:
            edits = [{"oldText": "is not\nthere", "newText": ""}]
            call("edit_file", path="heavy/long.txt", edits=edits)
        case 4:
            call("write_file", path=f"heavy/{number % 100}.txt", content="x" * 100_000)
            call("undo")


def light_on_files(call, root, number):
    """Each answer is checked, so that the other caller's `undo` would show if it reached ours."""
    (root / "letter.docx").write_bytes(docx(paragraph(text_run(f"letter {number}"))))
    assert call("read_text_file", path="letter.docx") == f"letter {number}\n"
    call("write_file", path="note.txt", content=f"note {number}")
    assert call("grep", path="note.txt", pattern="note") == f"note.txt\n1:note {number}"
    assert "note.txt" in call("undo")
    assert not (root / "note.txt").exists()


def heavy_on_search(call, number):
    call("search", query=" ".join(["function return const the if", str(number)] * 5))


def light_on_search(call, root, number):
    (root / "note.md").write_text(f"# Notes\nThe quokka count is {number}.\n")
    assert f"count is {number}." in call("search", query="quokka count")


def heavy_on_postgres(call, number):
    endless = "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b"
    long_reply = "SELECT n, md5(n::text) FROM generate_series(1, 300000) n"
    call("query", sql=endless if number % 2 else long_reply)


def light_on_postgres(call, number):
    """Its pages must stay its own, while the other caller's results fill the server's memory."""
    sql = f"SELECT {number} AS round, n FROM generate_series(1, 2000) n"
    first_page = call("query", sql=sql)
    rest = call("query", sql=sql, **next_arguments(first_page.rpartition("\n")[2]))
    rows = re.findall(rf"^{number}\|(\d+)$", f"{first_page}\n{rest}", re.MULTILINE)
    assert rows == [str(n) for n in range(1, 2001)], rest[:200]


def keep_busy(url, work, first_number, stop):
    call = Caller(url, HEAVY, SECONDS_BEFORE_HANGING_UP)
    with call.client:
        for number in itertools.count(first_number):
            with suppress(httpx.TimeoutException):
                work(call, number)
            if stop.is_set():
                return


def time_rounds(work, seconds):
    """The milliseconds of each round."""
    times, end = [], time.monotonic() + seconds
    while (started := time.monotonic()) < end:
        work(time.monotonic_ns())
        times.append((time.monotonic() - started) * 1000)
        time.sleep(0.05)
    return times


def soak(report, name, command, heavy, light):
    stop = threading.Event()
    with listening(list(map(str, command)), {"MCP_AUTH_TOKEN": f"{HEAVY},{LIGHT}"}) as server:
        call = Caller(server.url, LIGHT, timeout=600)
        with call.client, ThreadPoolExecutor(HEAVY_CONNECTIONS) as threads:
            light(call, 0)
            alone = time_rounds(lambda number: light(call, number), 2)
            busy = [
                threads.submit(keep_busy, server.url, heavy, number, stop)
                for number in range(HEAVY_CONNECTIONS)
            ]
            try:
                beside = time_rounds(lambda number: light(call, number), SECONDS)
            finally:
                stop.set()
            for connection in busy:
                connection.result()
    figures = statistics.median(alone), statistics.median(beside), max(beside)
    report.row(name, f"{len(beside):,}", *(f"{ms:,.0f} ms" for ms in figures))


def run(report, folder):
    report.start_table("Server", "Rounds, all right", "Alone", "Beside the other", "Slowest")
    for name in ("files/heavy", "notes"):
        (folder / name).mkdir(parents=True)
    (folder / "files/heavy/line-art.pdf").write_bytes(pdf("0 0 m 9 9 l S\n" * 3_000_000))
    (folder / "files/heavy/long.txt").write_text("a short line\n" * 1_000_000)

    command = [ours("filesystem") / "mcp-server-filesystem", folder / "files", node_modules()]
    soak(
        report,
        "Filesystem",
        [*command, "--journal", folder / "journal"],
        heavy_on_files,
        lambda call, number: light_on_files(call, folder / "files", number),
    )
    command = [ours("search") / "mcp-server-search", folder / "notes", node_modules() / "@babel"]
    soak(
        report,
        "Search",
        [*command, "--index-dir", folder / "index", "--timeout", 120],
        heavy_on_search,
        lambda call, number: light_on_search(call, folder / "notes", number),
    )
    with running_cluster() as cluster:
        command = [ours("postgres") / "mcp-server-postgres", cluster.url()]
        soak(report, "Postgres", command, heavy_on_postgres, light_on_postgres)
