"""For each server: its arguments, its variables, and a round of calls with text expected of each.

A round leaves things as it found them. `scale` is 1 for a usual input, or 10.
"""

from contextlib import contextmanager
from datetime import datetime, timedelta

from PIL import Image

from benchmarks.suites.every_tool.browser import browser
from benchmarks.suites.every_tool.github import github
from tests.postgres.cluster import running_cluster
from tests.sample_documents import docx, paragraph, pdf, row, run, text_at, xlsx
from tests.support.web import web_server
from tests.weather import samples


def write_project(folder, files):
    for number in range(files):
        (path := folder / f"part{number % 20}" / f"module{number}.py").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(
            "".join(f"def step_{number}_{n}(value):\n    return value + {n}\n" for n in range(40))
        )


def write_documents(folder, scale, edition):
    """20 pages, or 500 paragraphs or rows. A new `edition` must be parsed anew."""
    lines = [f"Edition {edition}, line {n}, of a plain report" for n in range(500 * scale)]
    pages = [lines[start : start + 25] for start in range(0, len(lines), 25)]
    drawn = [
        "".join(text_at(50, 700 - 14 * n, line) for n, line in enumerate(one)) for one in pages
    ]
    rows = "".join(row(n, line, (n, 0)) for n, line in enumerate(lines, 1))
    (folder / "a.pdf").write_bytes(pdf(*drawn))
    (folder / "a.docx").write_bytes(docx("".join(paragraph(run(line)) for line in lines)))
    (folder / "a.xlsx").write_bytes(xlsx({"Report": rows}))


@contextmanager
def filesystem(folder, scale):
    """2,000 files, a file of 2,000 lines, and documents of 500."""
    write_project(root := folder / "root", 2_000 * scale)
    text = "".join(f"line {n} of the long file\n" for n in range(2_000 * scale))
    (root / "long.txt").write_text(text)
    Image.effect_noise((320, 320 * scale), 64).save(root / "image.png")
    several = [f"part0/module{n * 20}.py" for n in range(2 * scale)]

    def calls(round_):
        new = f"new{round_}"
        edit = {"oldText": "line 1500 of", "newText": "row 1500 of"}
        write_documents(folder / "documents", scale, round_)
        documents = {kind: str(folder / f"documents/a.{kind}") for kind in ("pdf", "docx", "xlsx")}
        return [
            *(
                (f"read_text_file, new {kind}", {"path": path}, f"Edition {round_}, line 0")
                for kind, path in documents.items()
            ),
            ("read_media_file, a PDF's page", {"path": documents["pdf"], "picture": 2}, ""),
            (
                "grep, documents",
                {"path": str(folder / "documents"), "pattern": "line 77,"},
                "page 4",
            ),
            (
                "search_files, details",
                {"path": ".", "pattern": "*", "details": True},
                "directories",
            ),
            (
                "search_files, duplicates",
                {"path": ".", "pattern": "*", "duplicates": True},
                "No dup",
            ),
            ("list_allowed_directories", {}, "root"),
            ("read_text_file", {"path": "long.txt"}, "line 0 of"),
            ("read_multiple_files", {"paths": several}, "step_20_0"),
            ("read_media_file", {"path": "image.png"}, ""),
            ("get_file_info", {"path": "long.txt"}, "utf-8"),
            ("list_directory", {"path": "part0"}, "module0.py"),
            ("list_directory_with_sizes", {"path": "part0"}, "module0.py"),
            ("directory_tree", {"path": "."}, "part19/"),
            ("search_files", {"path": ".", "pattern": "module77.*"}, "module77.py"),
            ("grep", {"pattern": r"step_77_\d9"}, "step_77_39"),
            ("create_directory", {"path": new}, new),
            ("write_file", {"path": f"{new}/a.txt", "content": text}, "a.txt"),
            ("edit_file", {"path": f"{new}/a.txt", "edits": [edit]}, "+row 1500"),
            ("undo", {}, "a.txt"),
            ("copy_file", {"source": f"{new}/a.txt", "destination": f"{new}/b.txt"}, "b.txt"),
            ("move_file", {"source": f"{new}/b.txt", "destination": f"{new}/c.txt"}, "c.txt"),
            (
                "move_files",
                {"moves": [{"source": f"{new}/c.txt", "destination": f"{new}/d"}]},
                "/d",
            ),
            (
                "replace_in_files",
                {"path": new, "pattern": "line 15 ", "replacement": ""},
                "2 files",
            ),
            ("delete_file", {"path": new, "recursive": True}, new),
        ]

    (folder / "documents").mkdir()
    yield [root, folder / "documents"], {"MCP_JOURNAL": str(folder / "journal")}, calls


@contextmanager
def search(folder, scale):
    """2,000 files."""
    write_project(root := folder / "root", 2_000 * scale)
    calls = [
        ("search", {"query": "step 77 value"}, "module77.py"),
        (
            "read_around",
            {"path": "part17/module77.py", "line": 20, "after": 5 * scale},
            "step_77_9",
        ),
    ]
    yield [root, "--index-dir", folder / "index", "--timeout", 600], {}, lambda _: calls


@contextmanager
def postgres(folder, scale):
    """50 tables, one of 20,000 rows."""
    script = "".join(
        f"CREATE TABLE t{n} (id int PRIMARY KEY, name text, parent int REFERENCES t{n // 2});"
        for n in range(50 * scale)
    )
    script += f"INSERT INTO t0 SELECT n, md5(n::text) FROM generate_series(1, {20_000 * scale}) n;"
    script += "ANALYZE;"

    def calls(round_):
        return [
            ("query", {"sql": f"SELECT * FROM t0 ORDER BY id LIMIT {50 * scale}"}, "c4ca4238"),
            (
                "query, to a file",
                {"sql": "TABLE t0", "filename": f"{round_}.csv"},
                f"{20 * scale},000",
            ),
            ("describe_schema", {}, "t49"),
            (
                "explain_query",
                {"sql": "SELECT count(*) FROM t0 WHERE name < '1'", "analyze": True},
                "t0",
            ),
            ("check_health", {}, "parent"),
        ]

    with running_cluster() as cluster:
        yield [cluster.create("timing", script), "--output-dir", folder], {}, calls


@contextmanager
def weather(_folder, scale):
    """50 alerts. Replies are cached as the API asks, but for observations and discussions."""
    now = datetime.now(samples.NOW.tzinfo)
    replay = samples.clare(now)
    alerts = [
        samples.alert("Flood Warning", now, id=f"a{n}", areaDesc=f"County {n}")
        for n in range(50 * scale)
    ]
    replay.serve(samples.ALERTS_IN_STATE, samples.collection(*alerts), 30)
    replay.histories["/stations/KCLR/observations"] = [
        samples.observation(now - timedelta(minutes=minutes))
        for minutes in range(0, 8 * 24 * 60, 60 // scale)
    ]
    here = {"place": "Clare, MI"}
    calls = [
        ("get_forecast", here | {"hourly": scale > 1, "days": 7}, "Cloudy"),
        ("get_alerts", {"state": "MI"}, "County 49"),
        ("get_current_conditions", here, "Light Snow"),
        ("get_past_weather", here | {"days": 7}, "high 23°F"),
        ("get_forecast_discussion", here, "Heavy snow"),
        ("find_place", {"place": "Franklin" if scale > 1 else "Clare"}, "|"),
    ]
    with web_server(replay) as url:
        yield ["--api-url", url], {}, lambda _: calls


WORKLOADS = {
    workload.__name__: workload
    for workload in (filesystem, search, postgres, weather, browser, github)
}
