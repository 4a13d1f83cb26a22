import os
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.search.conftest import paths
from tests.support.clients import call, refused
from tests.support.systems import needs_any_name

pytestmark = pytest.mark.anyio
FILLER = {f"other{n}.md": f"Nothing {n} to see here." for n in range(5)}


async def test_a_question_finds_its_passage_and_it_can_be_read(connect, write):
    guide = "# Guide\n\nWelcome.\n\n## Retrying\n\nA failed request is sent again.\n\n## End\n"
    write(
        FILLER | {"docs/guide.md": guide, "log.txt": "We explain that the tests had a retry once."}
    )
    async with connect() as client:
        assert (
            await call(client, "search", query="Where do we cover retries?", limit=1)
        ).splitlines() == [
            "docs/guide.md:5-7 Guide > Retrying",
            "  ## Retrying A failed request is sent again.",
        ]
        assert await call(
            client, "read_around", path="docs/guide.md", line=5, before=0, after=2
        ) == (
            "## Retrying\n\nA failed request is sent again.\n"
            "[Lines 5-7 of 9. Continue with line=8, before=0.]"
        )
        assert "No passage" in await call(client, "search", query="zebra")
        assert "only 9 lines" in await refused(client, "read_around", path="docs/guide.md", line=10)


@pytest.mark.parametrize(
    "query", ["parse config", "parseConfig", "parse_config", "PARSE-CONFIG", "parsing configs"]
)
async def test_identifiers_are_found_in_any_style(connect, write, query):
    write(
        FILLER
        | {
            "a.js": "x = parseConfig(1)",
            "b.py": "x = parse_config(1)",
            "c.cs": "x = XMLParseConfig(1)",
        }
    )
    async with connect() as client:
        assert sorted(await paths(client, query)) == ["a.js", "b.py", "c.cs"]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("重试", "zh.md"),
        ("猫", "zh.md"),
        ("在哪里解释重试？", "zh.md"),
        ("リトライ", "ja.md"),
        ("python", "ja.md"),
        ("ﾃﾞｰﾀ", "ja.md"),
        ("cafe", "fr.md"),
        ("github", "fr.md"),
    ],
)
async def test_other_languages(connect, write, query, name):
    notes = {
        "zh.md": "请求失败后会自动重试三次。我喜欢猫",
        "ja.md": "Pythonでデータをリトライします。",
        "fr.md": "Le Café sur GitHub",
    }
    write(FILLER | notes)
    async with connect() as client:
        assert await paths(client, query) == [name]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
async def test_a_file_is_read_however_it_was_saved(connect, write, encoding, line_end):
    write(
        {"a.md": "# Menu\nsoup\n## Café\ncrème brûlée\n".replace("\n", line_end).encode(encoding)}
    )
    async with connect() as client:
        assert (
            await call(client, "search", query="brulee")
            == "a.md:3-4 Menu > Café\n  ## Café crème brûlée"
        )


async def test_words_side_by_side_and_in_headings_count_for_more(connect, write):
    write(
        FILLER
        | {
            "a.md": "pool of the connection",
            "b.md": "the connection pool of",
            "c.md": "# Connection pool\nof the",
        }
    )
    async with connect() as client:
        assert await paths(client, "connection pool") == ["c.md", "b.md", "a.md"]


@pytest.fixture
async def client(connect, write):
    write({"docs/a.md": "word NEAR", "docs/deep/b.py": "word", "src/c.py": "word"})
    async with connect() as client:
        yield client


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(
        st.sampled_from(['"', "*", "(", "NOT ", "AND", "title:", "^", "-", "\0", "'"])
        | st.text(max_size=3),
        max_size=6,
    )
)
async def test_any_text_is_a_query(client, pieces):
    assert len(await paths(client, "".join(pieces) + " word")) == 3


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", ["docs/deep/b.py", "src/c.py"]),
        ("docs", ["docs/a.md", "docs/deep/b.py"]),
        ("./docs/*.md", ["docs/a.md"]),
        ("!docs", ["src/c.py"]),
        ("{notes}/src/", ["src/c.py"]),
    ],
)
async def test_a_glob_narrows(client, notes, glob, expected):
    assert sorted(await paths(client, "word", path=glob.format(notes=notes))) == expected


async def test_a_glob_that_fits_no_file_is_an_error(client):
    assert "no file matches" in await refused(client, "search", query="word", path="*.rs")


@pytest.mark.skipif(sys.platform == "win32", reason="makes links and pipes")
async def test_only_what_the_jail_allows_is_indexed(connect, write, notes, tmp_path):
    (tmp_path / "outside.md").write_text("needle outside")
    (notes / "link.md").symlink_to(tmp_path / "outside.md")
    os.mkfifo(notes / "pipe")
    key = "-----BEGIN RSA PRIVATE KEY-----\nneedle hidden"
    hidden = dict.fromkeys(
        (".env", ".git/config", "build/a.md", "private/a.md", "a.min.js"), "needle hidden"
    )
    write(
        hidden
        | {
            ".gitignore": "build/",
            "key.txt": key,
            "a.png": b"\x89PNG\0\0needle" + bytes(range(256)),
            ".env.example": "needle",
        }
    )
    async with connect(deny=["private"]) as client:
        assert await paths(client, "needle") == [".env.example"]
        for path in (".env", "key.txt", "link.md", "../outside.md", "private/a.md"):
            assert (await refused(client, "read_around", path=path)).startswith("Denied")
    assert not [
        file for file in (tmp_path / "cache").iterdir() if b"needle hidden" in file.read_bytes()
    ]


@needs_any_name
async def test_odd_names_forge_nothing(connect, write):
    write({"a\n[b].md": "word", os.fsdecode(b"caf\xe9.md"): "word"})
    async with connect() as client:
        found = await paths(client, "word")
        assert len(found) == 2
        for path in found:
            assert (await call(client, "read_around", path=path)).startswith("word")


async def test_nested_roots_give_each_file_once(connect, write, notes):
    write({"a.md": "word", "inner/b.md": "word"})
    async with connect(notes, notes / "inner") as client:
        assert sorted(await paths(client, "word")) == ["a.md", "inner/b.md"]


@pytest.mark.parametrize("query", ["Where do we explain retries?", "where are retries explained?"])
async def test_the_words_of_asking_are_not_sought(write, connect, query):
    write({"a.md": "# Explain\nExplain a plan.", "b.md": "# Network\nIt retries twice."})
    async with connect() as client:
        assert await paths(client, query) == ["b.md"]
        assert await paths(client, "explain") == ["a.md"]
