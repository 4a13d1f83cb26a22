"""A search sees everything, or says what it did not."""

import errno
import json

import pytest

from handrail_core import DeniedError
from handrail_core.sandbox import jail
from handrail_core.sandbox.folder import Folder
from tests.sample_documents import docx, paragraph, pdf, pptx, row, run, text_at, xlsx
from tests.search.conftest import paths
from tests.support.clients import call, installed

pytestmark = pytest.mark.anyio


@pytest.mark.slow
async def test_a_hit_in_a_document_cites_its_place_behind_landlock(write, notes, tmp_path):
    rows = row(1, "Item") + row(12, "Walrus", (900, 0)) + row(13, "Other")
    write(
        {
            "a.pdf": pdf(text_at(50, 700, "First"), text_at(50, 700, "A heron")),
            "b.xlsx": xlsx({"Costs": rows}),
            "c.pptx": pptx(("One", "x"), ("Two", "An otter")),
            "d.docx": docx(paragraph(run("A badger"))),
        }
    )
    async with installed("search", notes, "--index-dir", tmp_path / "index") as client:
        for word, expected in {
            "heron": "a.pdf:4-4 [page 2]\n  A heron",
            "walrus": "b.xlsx:2-5 [sheet 1 (Costs) row 12] Costs\n  12|Walrus|900",
            "otter": "c.pptx:5-6 [slide 2] Two\n  # Two An otter",
            "badger": "d.docx:1-1\n  A badger",
        }.items():
            assert await call(client, "search", query=word) == expected
        by_line = await call(client, "read_around", path="a.pdf", line=4, before=1)
        by_page = await call(client, "read_around", path="a.pdf", pages="2")
        assert by_line.startswith("[Page 2 of 2]\nA heron\n")
        assert by_page.startswith("[Page 2 of 2]\nA heron\n")


async def test_every_reply_says_what_was_not_searched(write, notes, connect, monkeypatch):
    files = {"a.md": "heron", "b.bin": bytes(100), "c.pdf": "%PDF-1.4 junk", "cloud.md": "heron"}
    write(files | {"fax.pdf": pdf("0 0 9 9 re f"), ".env": "A=1", "x.min.js": "heron"})
    write({".git/HEAD": "", ".gitignore": "out/", "out/b.md": "heron"})
    open_file = Folder.open_file

    def fail_on_one(folder, name, *arguments):
        if name == "cloud.md":
            raise OSError(errno.EIO, "failed")
        return open_file(folder, name, *arguments)

    monkeypatch.setattr(Folder, "open_file", fail_on_one)
    account = (
        "[Not searched: 1 binary; 1 generated; 2 ignored by git (.git/, out/);"
        " 1 in part, as with a scan (fax.pdf); 1 secret; 2 unreadable (c.pdf, cloud.md).]"
    )
    async with connect() as client:
        assert await call(client, "search", query="heron") == f"a.md:1-1\n  heron\n{account}"
        (notes / "a.md").write_text("egret")
        assert await call(client, "search", query="heron") == (
            f"No passage that was searched has any of these words. Try others.\n{account}"
        )
        assert await paths(client, "fax") == ["fax.pdf"]


async def test_a_root_that_the_system_refuses_is_named(
    write, notes, tmp_path, connect, monkeypatch
):
    write({"a.md": "heron"})
    (tmp_path / "Desktop").mkdir()
    refusal = DeniedError("macOS refused.")
    monkeypatch.setattr(jail, "_privacy_refusal", lambda path: "Desktop" in path and refusal)
    async with connect(notes, tmp_path / "Desktop") as client:
        assert "privacy settings (" in await call(client, "search", query="heron")


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("किताब", "यह किताब है", "कातिब और कुतुब"),
        ("C++", "Written in C++17.", "Written in C and C#."),
        ("c#", "Written in C#.", "Written in C and C++."),
        ("g++", "Build it with g++ today.", "Build it with g or C++."),
        ("work Smith short", "Smith¹", "Jones¹"),
        ("atomic_write_json", "Call atomic_write_json.", "Call save."),
        ("2026.4.10", "Release 2026.4.10", "Release 2026410"),
        ("auth", "The authentication flow", "The automatic flow"),
        ("the authent flow steps", "authentication", "automatic"),
        ("ภาษา", "ฉันพูดภาษาไทย", "ฉันกินข้าว"),
        ("كتب", "كَتَبَ الولد", "قرأ الولد"),
        ("οδος", "Η οδός μου", "Το σπίτι"),
        ("warning", "⚠️Warning", "⚠️Error"),
    ],
)
async def test_words_of_every_kind(write, connect, query, right, wrong):
    write({"right.md": right, "wrong.md": wrong})
    async with connect() as client:
        assert await paths(client, query) == ["right.md"]


async def test_plain_c_comes_before_its_relatives_and_an_empty_note_is_found(write, connect):
    write({"a.md": "C++ C++", "b.md": "It is in C today", "Trip to Oslo.md": ""})
    write({f"{number}.md": "other" for number in range(5)})
    async with connect() as client:
        assert await paths(client, "C") == ["b.md", "a.md"]
        assert await paths(client, "oslo") == ["Trip to Oslo.md"]


@pytest.mark.parametrize(
    ("other", "asking"),
    [
        ("tests/a.py", "tests"),
        ("examples/a.py", "examples"),
        ("CHANGELOG.md", "changelog"),
        ("node_modules/a/a.md", "node_modules"),
        (".trash/a.md", "trash"),
    ],
)
async def test_what_only_mentions_a_subject_comes_later_unless_asked(write, connect, other, asking):
    write({other: "retry retry", "src/a.py": "retry once"})
    write({f"{number}.md": "some more" for number in range(5)})
    async with connect() as client:
        assert await paths(client, "retry") == ["src/a.py", other]
        assert await paths(client, f"retry {asking}") == [other, "src/a.py"]


async def test_a_query_of_only_signs_is_not_reported_as_absent(write, connect):
    write({"a.md": "a && b"})
    async with connect() as client:
        assert (await call(client, "search", query="&&")).startswith("Nothing was searched for")


@pytest.mark.slow
async def test_a_notebooks_cell_is_under_the_heading_before_it(write, connect):
    cells = [("markdown", "# Sorting"), ("code", "argsort()")]
    notebook = {"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}
    write({"a.ipynb": json.dumps(notebook)})
    async with connect() as client:
        assert "[cell 2] Sorting\n" in await call(client, "search", query="argsort")
