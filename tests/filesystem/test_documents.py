import datetime as dt
import sys

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml

from tests.filesystem.support import edits, fill
from tests.support.clients import call, installed, refused

pytestmark = pytest.mark.anyio


def pdf(*pages):
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        stream, number = f"BT /F 12 Tf 20 50 Td ({text}) Tj ET", len(objects) + 2
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]{font}/Contents {number} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{at} 0 obj\n{text}\nendobj\n" for at, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n"


@pytest.fixture
def documents(root):
    fill(root, {"a.pdf": pdf("Hello rail", "")})
    word = docx.Document()
    word.add_heading("Plan", 2)
    word.add_paragraph("First", style="List Bullet")
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    tracked = f"<w:ins {namespace}><w:r><w:t>ly added</w:t></w:r></w:ins>"
    word.add_paragraph("New")._p.append(parse_xml(tracked))
    cells = word.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "a|b", "two\nlines"
    word.save(root / "a.docx")
    book = openpyxl.Workbook()
    book.active.append(["day", None, "sum"])
    book.active.append([dt.date(2024, 2, 1), 0.1 + 0.2, "=B2*2"])
    book.create_sheet("Far")["C900"] = "x"
    book.save(root / "a.xlsx")


@pytest.mark.usefixtures("documents")
async def test_documents_read_as_text_behind_landlock(root, tmp_path):
    async with installed("filesystem", root, "--journal", tmp_path / "journal") as client:
        assert await call(client, "read_text_file", path="a.pdf") == (
            "[Page 1 of 2]\nHello rail\n[Page 2 of 2 has no text; it may be a scan]\n"
        )
        assert await call(client, "read_text_file", path="a.docx") == (
            '## Plan\n- First\nNewly added\n"a|b"|"two\\nlines"\n'
        )
        assert await call(client, "read_text_file", path="a.xlsx") == (
            "[Sheet Sheet]\nday||sum\n2024-02-01|0.3|=B2*2\n[Sheet Far]\n||x\n"
        )
        assert await call(client, "read_text_file", path="a.xlsx", tail=1) == "||x"
        assert await call(client, "read_text_file", path="a.pdf", head=1) == "[Page 1 of 2]"
        assert await call(client, "grep", pattern="rail", path="a.pdf") == "a.pdf\n2:Hello rail"


@pytest.mark.usefixtures("documents")
@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx"])
async def test_a_document_is_not_ruined_by_writing_its_text_back(client, root, name):
    before = (root / name).read_bytes()
    assert "not a text file" in await refused(client, "write_file", path=name, content="x")
    assert "not a text" in await refused(client, "edit_file", path=name, edits=edits(("a", "b")))
    assert (root / name).read_bytes() == before


async def test_damaged_and_misnamed_documents(client, root):
    fill(root, {"a.pdf": "%PDF-1.4 junk", "a.docx": b"PK\3\4junk", "a.xlsx": "really,a,csv"})
    assert "damaged" in await refused(client, "read_text_file", path="a.pdf")
    assert "damaged" in await refused(client, "read_text_file", path="a.docx")
    assert await call(client, "read_text_file", path="a.xlsx") == "really,a,csv"


@pytest.mark.usefixtures("documents")
async def test_without_the_extra_the_error_names_it(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "docx", None)
    assert "[documents]" in await refused(client, "read_text_file", path="a.docx")
