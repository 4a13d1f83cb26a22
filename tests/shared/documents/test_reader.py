"""The document reader: one bad file costs only its own call."""

import io
import subprocess
import sys

import anyio
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail_core import InvalidInputError, TimedOutError, TooLargeError
from handrail_core.calls import begin_call
from handrail_core.documents import Document, DocumentReader, format_of
from handrail_core.documents.model import Part
from handrail_core.documents.parsers.cells import cell_text, column_index, column_name
from tests.sample_documents import docx, paragraph, pdf, row, run, text_at, xlsx


def workers():
    children = psutil.Process().children(recursive=True)
    return {one.pid for one in children if "documents.worker" in " ".join(one.cmdline())}


def test_a_csv_file_under_excels_name_is_no_document():
    assert format_of("a.xls", io.BytesIO(b"a,b\n")) is None
    assert format_of("A.PDF", io.BytesIO(pdf(""))) == "pdf"


def test_a_document_is_not_parsed_again_for_its_next_page():
    reader = DocumentReader()
    file = io.BytesIO(pdf(text_at(50, 700, "one"), text_at(50, 700, "two")))
    reader.read(file, "pdf")
    reader.close()
    before = workers()
    assert reader.read(file, "pdf", "2").text("2") == "[Page 2 of 2]\ntwo\n"
    assert workers() <= before


@pytest.mark.slow
def test_heavy_files_cost_only_their_own_call(read):
    with pytest.raises(TooLargeError):
        read("docx", docx(paragraph(run("x")) * 800_000))
    with pytest.raises(TooLargeError):
        read("xlsx", xlsx({"S": row(1, "x" * 300_000_000)}))
    corners = row(1, "a") + '<row r="1000000"><c r="CA1000000"><v>1</v></c></row>'
    if sys.platform == "linux":
        with pytest.raises(TooLargeError, match="memory"):
            read("xlsx", xlsx({"S": corners}))
        with pytest.raises(TooLargeError, match="memory"):
            read("pdf", pdf("0 0 m 9 9 l S\n" * 12_000_000))
        heavy_second = xlsx({"Fine": row(1, "a"), "S": corners})
        assert read("xlsx", heavy_second, "1").endswith("1|a\n")
    with pytest.raises(InvalidInputError, match="damaged"):
        read("pdf", b"%PDF-1.4 and no more")
    assert read("docx", docx(paragraph(run("fine")))) == "fine\n"


@pytest.mark.slow
@pytest.mark.anyio
async def test_the_worker_is_killed_at_the_deadline():
    reader = DocumentReader()
    file = io.BytesIO(docx(paragraph(run("x")) * 100_000))
    before = workers()
    with pytest.raises(TimedOutError), begin_call(0.3):
        await anyio.to_thread.run_sync(reader.read, file, "docx")
    assert workers() <= before


@pytest.mark.slow
@pytest.mark.anyio
async def test_cancelled_reads_leave_no_work_behind():
    reader = DocumentReader()
    heavy = pdf("0 0 m 9 9 l S\n" * 1_000_000)
    before = workers()
    async with anyio.create_task_group() as callers:
        for _ in range(30):
            callers.start_soon(anyio.to_thread.run_sync, reader.read, io.BytesIO(heavy), "pdf")
        await anyio.sleep(0.2)
        callers.cancel_scope.cancel()
    assert workers() <= before


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock and the kernel's cap are Linux's")
def test_a_worker_cannot_open_the_users_files_or_outgrow_its_cap(tmp_path):
    (tmp_path / "private").write_text("x")
    start = "from handrail_core.workers.serving import confine; confine(); "
    for action, error in [
        ("open('private')", "PermissionError"),
        ("bytes(1 << 30)", "MemoryError"),
    ]:
        command = [sys.executable, "-P", "-c", start + action]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert error in ended.stderr


def test_parts_that_were_not_parsed_are_named():
    parts = [Part("", b"a\n"), Part(""), Part(""), Part("")]
    text = Document("page", parts, ()).text("1-2,4")
    assert text.endswith("a\n[The rest is too much to parse at once. Continue with pages=2,4.]\n")


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789-, x²"), st.text('0#?,.%;"\\[]$_*- x'), st.integers(0, 20_000))
def test_any_choice_of_pages_or_format_gives_an_answer(pages, code, number):
    try:
        chosen = Document("page", [Part("")] * 5, ()).choose(pages)
    except InvalidInputError:
        chosen = [0]
    assert chosen
    assert set(chosen) <= set(range(5))
    assert column_index(column_name(number)) == number
    assert "7" in cell_text(7, code)
