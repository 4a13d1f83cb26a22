import base64
import io
import json

import pytest
from PIL import Image

from tests.filesystem.support import edits, fill
from tests.sample_documents import docx, paragraph, pdf, pptx, row, run, text_at, xlsx
from tests.support.clients import call, installed, refused

pytestmark = pytest.mark.anyio

NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ["rail = 1\n", "rail"]}]})


@pytest.fixture
def documents(root):
    files = {
        "a.pdf": pdf(text_at(50, 700, "Hello"), text_at(50, 700, "Hand rail"), "0 0 9 9 re f"),
        "a.docx": docx(paragraph(run("A rail"))),
        "a.xlsx": xlsx({"One": row(1, "x"), "Far": row(900, None, "top\xa0rail")}),
        "a.pptx": pptx(("Plan", "none"), ("Next", "The rail")),
        "a.ipynb": NOTEBOOK,
    }
    fill(root, files)


@pytest.mark.slow
@pytest.mark.usefixtures("documents")
async def test_documents_are_read_by_pages_behind_landlock(root, tmp_path):
    async with installed("filesystem", root, "--journal", tmp_path / "journal") as client:
        assert await call(client, "read_text_file", path="a.pdf", pages="2-") == (
            "[Page 2 of 3]\nHand rail\n[Page 3 of 3. It has no text; it may be a scan.]\n"
        )
        assert await call(client, "read_text_file", path="a.docx") == "A rail\n"
        assert await call(client, "read_text_file", path="a.xlsx", pages="Far") == (
            "[Sheet 2 of 2: Far]\nrow|B\n900|top rail\n"
        )
        assert await call(client, "read_text_file", path="a.pptx", pages=2, tail=1) == "The rail"


@pytest.mark.usefixtures("documents")
async def test_grep_cites_places_and_accounts_for_what_it_could_not_read(client, root):
    fill(root, {"b.pdf": "%PDF-1.4 junk", "c.bin": bytes(100), "d.txt": "rail"})
    assert await call(client, "grep", pattern=" rail|^rail$") == (
        "a.docx\n1:A rail\n\n"
        "a.ipynb\n[cell 1]\n4:rail\n\n"
        "a.pdf\n[page 2]\n4:Hand rail\n\n"
        "a.pptx\n[slide 2]\n6:The rail\n\n"
        "a.xlsx\n[sheet 2 (Far) row 900]\n6:900|top rail\n\n"
        "d.txt\n1:rail\n"
        "[Could not read b.pdf (it cannot be parsed).]\n"
        "[Searched only in part, as with a scan: a.pdf.]\n"
        "[Skipped 1 binary file.]"
    )
    assert await call(client, "read_text_file", path="a.pdf", offset=4, limit=1) == "Hand rail"
    assert "No matches" in await call(client, "grep", pattern="Slide", path="a.pptx")


@pytest.mark.usefixtures("documents")
async def test_a_page_can_be_had_as_a_picture(client):
    result = await client.call_tool("read_media_file", {"path": "a.pdf", "picture": 3})
    with Image.open(io.BytesIO(base64.b64decode(result.content[0].data))) as image:
        assert image.convert("L").getpixel((2, image.height - 3)) == 0
    assert "has 3 pages" in await refused(client, "read_media_file", path="a.pdf", picture=4)


@pytest.mark.usefixtures("documents")
@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx"])
async def test_a_document_is_not_ruined_by_writing_its_text_back(client, root, name):
    before = (root / name).read_bytes()
    assert "not a text file" in await refused(client, "write_file", path=name, content="x")
    assert "not a text" in await refused(client, "edit_file", path=name, edits=edits(("a", "b")))
    assert "not a text file" in await refused(client, "write_file", path=f"new{name}", content="x")
    assert (root / name).read_bytes() == before
    assert not (root / f"new{name}").exists()


@pytest.mark.usefixtures("documents")
async def test_a_notebook_stays_json_for_editing(client, root):
    assert "```\nrail = 1\n" in await call(client, "read_text_file", path="a.ipynb")
    assert await call(client, "read_text_file", path="a.ipynb", raw=True) == NOTEBOOK
    await call(client, "edit_file", path="a.ipynb", edits=edits(("= 1", "= 2")))
    reply = await call(client, "replace_in_files", path=".", pattern="rail", replacement="bar")
    assert "a.docx (a document, which cannot be changed)" in reply
    assert json.loads((root / "a.ipynb").read_text())["cells"][0]["source"] == ["bar = 2\n", "bar"]


async def test_a_notebooks_cells_cannot_be_written_over_its_json(client, root):
    fill(root, {"a.ipynb": NOTEBOOK})
    cells = await call(client, "read_text_file", path="a.ipynb")
    assert "JSON" in await refused(client, "write_file", path="a.ipynb", content=cells)
    await call(client, "write_file", path="b.ipynb", content=NOTEBOOK)


@pytest.mark.slow
async def test_a_long_pdf_is_read_to_its_end_though_its_start_comes_early(serve, root):
    def page(number):
        return "".join(text_at(50, 750 - 14 * y, f"p{number} l{y} " + "x " * 30) for y in range(50))

    fill(root, {"a.pdf": pdf(*map(page, range(150)))})
    async with serve(timeout=100) as client:
        assert await call(client, "read_text_file", path="a.pdf", head=1) == "[Page 1 of 150]"
        far = await call(client, "read_text_file", path="a.pdf", offset=150 * 51, limit=1)
        assert far.startswith("p149 l49 ")


async def test_damaged_and_misnamed_documents(client, root):
    files = {"a.pdf": "%PDF-1.4 junk", "a.docx": b"PK\3\4junk", "a.xlsx": "a,csv", "a.ipynb": "{x"}
    fill(root, files)
    assert "damaged" in await refused(client, "read_text_file", path="a.pdf")
    assert "damaged" in await refused(client, "read_text_file", path="a.docx")
    assert await call(client, "read_text_file", path="a.xlsx") == "a,csv"
    assert await call(client, "read_text_file", path="a.ipynb") == "{x"
    assert "no pages" in await refused(client, "read_text_file", path="a.xlsx", pages="1")
