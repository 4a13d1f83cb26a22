"""The document reader: each value keeps its meaning, and one bad file costs only its own call."""

import io
import json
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
from tests import sample_documents as samples
from tests.sample_documents import docx, paragraph, pdf, row, run, text_at, xlsx


@pytest.fixture(scope="module")
def reader():
    reader = DocumentReader()
    yield reader
    reader.close()


@pytest.fixture
def read(reader):
    return lambda form, data, pages="": reader.read(io.BytesIO(data), form, pages).text(pages)


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


def workers():
    children = psutil.Process().children(recursive=True)
    return {one.pid for one in children if "documents.worker" in " ".join(one.cmdline())}


HALF = (
    "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num>"
    "<m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>"
)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("x") + run("max", '<w:vertAlign w:val="subscript"/>'), "x_(max)"),
        (HALF, "$1/2$"),
        (run("30", "<w:strike/>") + run("60"), "~~30~~60"),
        (run("30", "<w:dstrike/>") + run("60"), "~~30~~60"),
        (run("a") + run("secret", "<w:vanish/>"), "[Not shown: 1 hidden phrase.]\na"),
        (f'<w:hyperlink r:id="r1">{run("site")}</w:hyperlink>', "[site](https://a.example/)"),
        (
            f"<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>{run('new')}</w:ins>",
            "[Shown with 2 tracked changes accepted.]\nnew",
        ),
        (f'<w:fldSimple w:instr="DATE">{run("1 May")}</w:fldSimple>', "1 May"),
        (run("a") + f"<w:unknown>{run('kept')}</w:unknown>", "a\n\nOther text: kept"),
        (run("[Page 2 of 2]"), "\\[Page 2 of 2]"),
        (run("12\xa0kg"), "12 kg"),
    ],
)
def test_word_text_keeps_its_meaning(read, runs, expected):
    assert read("docx", docx(paragraph(runs))) == expected + "\n"


def test_a_merged_cell_shifts_nothing(read):
    rows = [
        cell("Item") + cell("Net") + cell("Tax"),
        cell("Total", '<w:gridSpan w:val="2"/>') + cell("7"),
        '<w:trPr><w:gridBefore w:val="2"/></w:trPr>' + cell("a|b"),
    ]
    body = "<w:tbl>" + "".join(f"<w:tr>{cells}</w:tr>" for cells in rows) + "</w:tbl>"
    assert read("docx", docx(body)) == "|Item|Net|Tax|\n|-|-|-|\n|Total||7|\n|||a\\|b|\n"


def test_clauses_keep_their_numbers_across_other_paragraphs(read):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, style, text in [(0, "decimal", "%1."), (1, "lowerRoman", "%1(%2)")]
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )

    def item(depth):
        listed = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>'
        return paragraph(run("x"), properties=listed)

    body = item(0) + paragraph(run("aside")) + item(0) + item(1) + item(1) + item(0)
    lines = read("docx", docx(body, numbering=numbering)).strip().split("\n\n")
    assert lines == ["1. x", "aside", "2. x", "  2(i) x", "  2(ii) x", "3. x"]


def test_footnotes_headers_and_comments_are_read(read):
    data = docx(
        paragraph(run("Body"), '<w:r><w:footnoteReference w:id="2"/></w:r>'),
        footnotes=f'<w:footnote w:id="2">{paragraph(run("Small print"))}</w:footnote>',
        hdr=paragraph(run("Draft")),
        comments=f'<w:comment w:id="0" w:author="A">{paragraph(run("Check"))}</w:comment>',
    )
    assert read("docx", data).strip().split("\n\n") == [
        "Body[^1]",
        "[^1]: Small print",
        "Header: Draft",
        "Comment by A: Check",
    ]


@pytest.mark.parametrize("by_column", [False, True])
def test_a_statement_keeps_its_empty_cells(read, by_column):
    rows = [("Item", "Paid out", "Paid in"), ("Rent", "900", ""), ("Salary", "", "2,000")]
    cells = [(50 + 100 * x, 700 - 15 * y, rows[y][x]) for y in range(3) for x in range(3)]
    content = "".join(text_at(*one) for one in (sorted(cells) if by_column else cells))
    assert read("pdf", pdf(content)) == (
        "[Page 1 of 1]\n|Item|Paid out|Paid in|\n|-|-|-|\n|Rent|900||\n|Salary||2,000|\n"
    )


def test_two_columns_of_prose_are_not_mixed(read):
    lines = [f"Line {n} of the {side} column of prose" for side in ("one", "two") for n in range(4)]
    content = "".join(
        text_at(50 + 250 * (n // 4), 700 - 12 * (n % 4), line) for n, line in enumerate(lines)
    )
    assert read("pdf", pdf(content)).splitlines()[1:] == lines


def test_a_form_a_superscript_a_comment_and_a_scan(read):
    content = text_at(50, 700, "Name:") + text_at(50, 600, "10") + text_at(61.2, 604, "6", 6)
    annotations = [
        "/Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[150 695 300 712]",
        "/Subtype/Text/Contents(Check this)/Rect[0 0 9 9]",
    ]
    assert read("pdf", pdf(content, "0 0 9 9 re f", annotations=annotations)).splitlines() == [
        "[Page 1 of 2]",
        "Name:  {name: Ada}",
        "10⁶",
        "Comment: Check this",
        "[Page 2 of 2. It has no text; it may be a scan.]",
    ]


def test_lines_that_are_set_close_stay_apart(read):
    content = text_at(50, 700, "first line") + text_at(50, 693, "second")
    assert read("pdf", pdf(content)).splitlines()[1:] == ["first line", "second"]


def test_turned_text_stays_on_its_lines(read):
    content = "BT /F 10 Tf 0 1 -1 0 100 100 Tm (First line) Tj 0 -12 Td (Second line) Tj ET"
    assert read("pdf", pdf(content)).splitlines()[1:] == ["First line", "Second line"]


@pytest.mark.parametrize(
    "namespace", [samples.SHEET_NAMESPACE, "http://purl.oclc.org/ooxml/spreadsheetml/main"]
)
def test_cells_keep_their_formats_and_hidden_ones_are_marked(read, namespace):
    first = row(2, (2134, 1), None, (0.075, 2), (1.5625, 3)) + row(5, "x", attributes='hidden="1"')
    formula = '<row r="1"><c r="B1"><f>1+1</f></c></row>'
    data = xlsx({"Now": first, "Old": formula}, ["00000", "0.0%", "[h]:mm"], ["Old"], namespace)
    assert read("xlsx", data).splitlines() == [
        "[Sheet 1 of 2: Now]",
        "row|A|C|D",
        "2|02134|7.5%|37:30",
        "5 (hidden)|x",
        "[Sheet 2 of 2: Old. It is hidden.]",
        "row|B",
        "1|=1+1",
    ]
    assert read("xlsx", data, "old") == read("xlsx", data, "2")


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (1200.456, "[$€-407]#,##0.00", "€1200.456"),
        (-5, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "-$5"),
        (-5, '0"CR";0"DR"', "-5DR"),
        (3.25, '0.0 "kg"', "3.25 kg"),
        (5, '0"%"', "5%"),
        (5551234, "000\\-0000", "555-1234"),
        (1500, '#,##0,"K"', "1500"),
        (1, "0%", "100%"),
        (1234, "General", "1234"),
        (0.5, "# ?/?", "0.5"),
    ],
)
def test_a_format_adds_meaning_and_never_rounds(value, code, expected):
    assert cell_text(value, code) == expected


def test_part_of_a_cell_can_be_raised(read):
    runs = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r>'
    data = xlsx({"S": '<row r="1"><c r="A1" t="s"><v>0</v></c></row>'}, shared=f"<si>{runs}</si>")
    assert read("xlsx", data).endswith("\n1|10⁶\n")


def test_a_paragraphs_style_can_hide_it(read):
    style = '<w:style w:type="paragraph" w:styleId="H"><w:rPr><w:vanish/></w:rPr></w:style>'
    body = paragraph(run("a")) + paragraph(run("b"), properties='<w:pStyle w:val="H"/>')
    assert read("docx", docx(body, styles=style)) == "[Not shown: 1 hidden phrase.]\na\n"


def test_slides_are_chosen_by_number(read):
    data = samples.pptx(("One", "a"), ("Two", "b"), ("Three", "c"))
    assert read("pptx", data, "2-") == "[Slide 2 of 3]\n# Two\nb\n[Slide 3 of 3]\n# Three\nc\n"
    with pytest.raises(InvalidInputError, match="no slide '4': the file has 3 slides"):
        read("pptx", data, "4")


def test_opendocument(read):
    raised = (
        '<style:style style:name="up">'
        '<style:text-properties style:text-position="super 58%"/></style:style>'
    )
    text = '<text:h>Title</text:h><text:p>10<text:span text:style-name="up">6</text:span></text:p>'
    assert read("odt", samples.open_document("text", text, raised)) == "# Title\n\n10⁶\n"
    sheet = (
        '<table:table table:name="S"><table:table-row table:number-rows-repeated="900000"/>'
        '<table:table-row><table:table-cell table:number-columns-repeated="2"/>'
        "<table:table-cell><text:p>7.5%</text:p></table:table-cell></table:table-row></table:table>"
    )
    data = samples.open_document("spreadsheet", sheet)
    assert read("ods", data) == "[Sheet 1 of 1: S]\nrow|C\n900001|7.5%\n"


def test_a_book_is_read_in_its_order(read):
    table = '<table><tr><td rowspan="2">a</td><td>b</td></tr><tr><td>c</td></tr></table>'
    data = samples.zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
            "b/p.opf": '<package><item id="a" href="a.html"/><item id="z" href="z%201.html"/>'
            '<itemref idref="z"/><itemref idref="a"/></package>',
            "b/a.html": f"<html><body>{table}</body></html>",
            "b/z 1.html": "<html><body><h1>Café</h1></body></html>",
        }
    )
    expected = "[Chapter 1 of 2]\n# Café\n[Chapter 2 of 2]\n|a|b|\n|-|-|\n||c|\n"
    assert read("epub", data) == expected


def test_a_notebooks_plot_is_left_out_and_can_be_had(reader, read):
    outputs = [{"text": ["4\n"]}, {"data": {"image/png": "cGxvdA=="}}]
    cells = [{"cell_type": "code", "source": ["plot()"], "outputs": outputs}]
    data = json.dumps({"cells": cells}).encode()
    expected = "[Cell 1 of 1. Not shown: picture 1.]\n```\nplot()\n```\nOutput:\n4\n"
    assert read("ipynb", data) == expected
    assert reader.picture(io.BytesIO(data), "ipynb", 1) == b"plot"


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
