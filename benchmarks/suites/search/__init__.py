"""The search server beside plain FTS5 BM25 over whole files, and beside ripgrep."""

import html
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.installs import conda, count_tokens, ours
from benchmarks.session import Session, median_ms
from benchmarks.suites.search import corpora, repositories

QUERIES = 600
CORPORA = {
    "Python's docs": corpora.python_docs,
    "The standard library": corpora.standard_library,
    "PostgreSQL's docs": corpora.postgres_docs,
    "Other libraries (not tuned to)": corpora.installed_libraries,
}


def build_baseline(folder, file):
    """One row for each file. A page loses its tags, which ranks much better than keeping them."""

    def text_of(path):
        text = path.read_text(errors="replace")
        return html.unescape(re.sub("<[^>]*>", " ", text)) if path.suffix == ".html" else text

    file.unlink(missing_ok=True)
    database = sqlite3.connect(file)
    with database:
        database.execute("CREATE VIRTUAL TABLE files USING fts5(path UNINDEXED, text)")
        files = (path for path in folder.rglob("*") if path.is_file())
        rows = ((path.relative_to(folder).as_posix(), text_of(path)) for path in files)
        database.executemany("INSERT INTO files VALUES (?, ?)", rows)
    return database


def ask_baseline(database, query):
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    found = database.execute(
        "SELECT path FROM files WHERE files MATCH ? ORDER BY rank LIMIT 10", [words]
    )
    return [path for (path,) in found]


def ask(session, query):
    return re.findall(r"^(\S+):\d+-\d+", session.call("search", query=query), re.MULTILINE)


def mrr(labels, rank):
    """The mean reciprocal rank of the first right file, where each passage takes a place."""
    return statistics.mean(
        next((1 / place for place, path in enumerate(rank(query), 1) if path in right), 0)
        for query, right in labels.items()
    )


def serve(folder):
    return Session(
        ours("search") / "mcp-server-search",
        folder,
        "--index-dir",
        f"{folder}.index",
        "--timeout",
        600,
    )


def first_index_ms(folder):
    """From the handshake, just before which the build starts, to the first whole result."""
    shutil.rmtree(f"{folder}.index", ignore_errors=True)
    with serve(folder) as session:
        started = time.perf_counter()
        assert ask(session, "return value")
        return (time.perf_counter() - started) * 1000


def run(report, folder):
    for name, fill in CORPORA.items():
        (corpus := folder / fill.__name__).mkdir()
        labels = corpora.sample(fill(corpus), QUERIES)
        builds = []
        for _ in range(3):
            our_ms, started = first_index_ms(corpus), time.perf_counter()
            baseline = build_baseline(corpus, folder / "baseline.sqlite")
            builds.append((our_ms, (time.perf_counter() - started) * 1000))
        with serve(corpus) as session:
            our = mrr(labels, lambda query: ask(session, query))
        plain = mrr(labels, lambda query, baseline=baseline: ask_baseline(baseline, query))
        report.row(
            f"{name}: MRR@10, higher is better", f"{our:.3f}", f"plain FTS5: {plain:.3f}", ""
        )
        our_ms, plain_ms = map(statistics.median, zip(*builds, strict=True))
        report.compare(f"{name}: first index", "ms", our_ms, "plain FTS5", plain_ms)
    if semble := os.environ.get("HANDRAIL_SEMBLE"):
        score, questions = repositories.mean_ndcg(Path(semble), serve, ask)
        report.measure(f"Whole repositories, {questions} questions: nDCG@10", "", score)
    time_queries(report, folder / "large", folder / "standard_library", list(labels)[:40])


def time_queries(report, folder, modules, queries):
    """On 20,000 slices of the standard library, with whole sentences as queries."""
    lines = [
        line
        for path in sorted(modules.rglob("*.py"))
        for line in path.read_bytes().splitlines(keepends=True)
    ]
    for number in range(20_000):
        (path := folder / str(number % 200) / f"{number}.py").parent.mkdir(
            parents=True, exist_ok=True
        )
        start = number * 97 % (len(lines) - 100)
        path.write_bytes(b"".join(lines[start : start + 100]))
    grep = [conda("ripgrep=15") / "rg", "--count", "--ignore-case", "retry", folder]
    edited = folder / "0" / "0.py"

    with serve(folder) as session:

        def search_all():
            assert all([ask(session, query) for query in queries])  # noqa: C419

        def edit_then_search():
            edited.write_text(f"word{time.time_ns()}")
            assert ask(session, edited.read_text()) == ["0/0.py"]

        searches, after_edit, one_pass = median_ms(
            search_all, edit_then_search, lambda: subprocess.check_output(grep), rounds=5
        )
        work = "A query over 20,000 files"
        report.compare(work, "ms", searches / len(queries), "ripgrep", one_pass)
        report.compare(f"{work}, just after an edit", "ms", after_edit, "ripgrep", one_pass)
        report.measure("Peak memory there", "MB", session.peak_megabytes())
        report.measure("Tool list", "tokens", count_tokens(session.tool_list()))
