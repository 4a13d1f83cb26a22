"""Excel's three formats give the same text, with each value's meaning."""

import datetime as dt
import io
import struct
import zipfile

import pytest
import xlsxwriter
import xlwt

from handrail_core.documents.parsers.cells import cell_text
from tests import sample_documents as samples
from tests.sample_documents import record, row, unzipped, xlsx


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
        (0, "000", "000"),
        (0, "#", "0"),
        (1234, "General", "1234"),
        (0.5, "# ?/?", "0.5"),
        (12, '[<10]0" kg";0" t"', "12 t"),
        (12, '[<10]0" kg"', "12"),
        (0, '_-* #,##0\\ "€"_-;\\-* #,##0\\ "€"_-;_-* "-"??\\ "€"_-', "0 €"),
        (1, '"Yes";;"No"', "1 (Yes)"),
        (1234567890123450, "", "1234567890123450"),
        (dt.timedelta(seconds=59.25), "", "0:00:59.250"),
    ],
)
def test_a_format_adds_meaning_and_never_rounds(value, code, expected):
    assert cell_text(value, code) == expected


def test_part_of_a_cell_can_be_raised(read):
    runs = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r>'
    data = xlsx({"S": '<row r="1"><c r="A1" t="s"><v>0</v></c></row>'}, shared=f"<si>{runs}</si>")
    assert read("xlsx", data).endswith("\n1|10⁶\n")


COMMON = ["row|A|B (hidden)|C|D", "1|10⁶|7.5%|~~30~~|✓", "2 (hidden)|02134"]


def written_by_xlsxwriter(fill, **options):
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        fill(book, book.add_worksheet("S"))
    return data.getvalue()


@pytest.mark.parametrize("inline", [False, True])
def test_xlsx(read, inline):
    def fill(book, sheet):
        sheet.set_column(1, 1, options={"hidden": True})
        sheet.write_rich_string(0, 0, "10", book.add_format({"font_script": 1}), "6")
        sheet.write(0, 1, 0.075, book.add_format({"num_format": "0.0%"}))
        sheet.write(0, 2, 30, book.add_format({"font_strikeout": True}))
        sheet.write(0, 3, "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.set_row(1, options={"hidden": True})
        sheet.write(1, 0, 2134, book.add_format({"num_format": "00000"}))
        sheet.set_header('&L&"Arial,Bold"&12R&&D&R10&X6&X t')

    data = written_by_xlsxwriter(fill, constant_memory=inline)
    assert read("xlsx", data).splitlines() == ["[Sheet 1 of 1: S]", *COMMON, "Header: R&D 10⁶ t"]


def test_xls(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write_rich_text(0, 0, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.write(0, 1, 0.075, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(0, 2, 30, xlwt.easyxf("font: struck_out on"))
    sheet.write(0, 3, "ü", xlwt.easyxf("font: name Wingdings"))
    sheet.write_merge(1, 1, 0, 2, 2134, xlwt.easyxf(num_format_str="00000"))
    sheet.row(1).hidden = sheet.col(1).hidden = True
    book.save(data := io.BytesIO())
    assert read("xlsx", data.getvalue()).splitlines() == [
        "[Not shown: 1 page header, 1 page footer.]",
        "[Sheet 1 of 1: S. 1 merged range: A2:C2.]",
        *COMMON,
    ]


def test_xlsb(read):
    fonts = [(0, 0, "Arial"), (0, 1, "Arial"), (8, 0, "Arial"), (0, 0, "Wingdings")]
    styles = [
        record(615, "I", 1),
        record(44, "H", 164, "00000"),
        *(record(43, "2xH2xH13x", *font) for font in fonts),
        record(617, "I", 5),
        *(record(47, "2xHH10x", *one) for one in [(0, 0), (10, 0), (0, 2), (0, 3), (164, 0)]),
    ]
    million = (1, "106", struct.pack("<IHH", 1, 2, 1))
    shared = [record(159, "II", 1, 1), record(19, "B", *million)]
    sheet = [
        record(148, "IIII", 0, 1, 0, 3),
        record(60, "II8xH", 1, 1, 1),
        record(145),
        record(0, "I6xH5x", 0, 0),
        record(7, "III", 0, 0, 0),
        record(5, "IId", 1, 1, 0.075),
        record(5, "IId", 2, 2, 30.0),
        record(6, "II", 3, 3, "ü"),
        record(0, "I6xH5x", 1, 0x1000),
        record(5, "IId", 0, 4, 2134.0),
        record(146),
        record(130),
    ]
    comments = [record(635, "5I16x", 0, 1, 1, 0, 0), record(637, "B", *million)]
    text = read("xlsx", samples.xlsb(sheet, styles, shared, comments))
    assert text.splitlines() == ["[Sheet 1 of 1: S]", *COMMON, "Comment on A2: 10⁶"]


def test_a_chart_keeps_its_dates_and_percentages(read):
    def fill(book, sheet):
        sheet.write_row(0, 0, [46023, 0.075])
        chart = book.add_chart({"type": "line"})
        chart.add_series({"categories": "=S!$A$1:$A$1", "values": "=S!$B$1:$B$1", "name": "Rate"})
        sheet.insert_chart("D1", chart)

    parts = unzipped(written_by_xlsxwriter(fill))
    chart = parts["xl/charts/chart1.xml"].replace(b"General", b"d-mmm-yy", 1)
    parts["xl/charts/chart1.xml"] = chart.replace(b"General", b"0%", 1)
    assert read("xlsx", samples.zipped(parts)).endswith("||2026-01-01|\n|-|-|\n|Rate|7.5%|\n")


def test_links_check_boxes_and_striking_rules_are_not_lost(read):
    def fill(book, sheet):
        sheet.write_formula("A1", '=HYPERLINK("https://a.example/","site")', None, "site")
        rule = {"type": "no_blanks", "format": book.add_format({"font_strikeout": True})}
        sheet.conditional_format("A1:A9", rule)
        sheet.insert_button("B3", {"caption": "Paid"})

    parts = unzipped(written_by_xlsxwriter(fill))
    name = "xl/drawings/vmlDrawing1.vml"
    parts[name] = parts[name].replace(b'"Button">', b'"Checkbox"><x:Checked>1</x:Checked>')
    assert read("xlsx", samples.zipped(parts)).splitlines() == [
        "[Sheet 1 of 1: S. Not shown: which of A1:A9 a rule strikes out.]",
        "row|A",
        "1|site",
        "Link on A1: https://a.example/",
        "Check box on B3: ☒ Paid",
    ]


def test_parts_may_be_named_with_backslashes_or_in_another_case(read):
    parts = unzipped(xlsx({"S": row(1, (0.5, 1))}, ["0%"]))
    renamed = {name.lower().replace("/", "\\"): content for name, content in parts.items()}
    assert read("xlsx", samples.zipped(renamed)).endswith("1|50%\n")


def test_a_title_above_the_headings_adds_no_filler(read):
    rows = row(1, "PROGRESS") + row(3, "Task", None, "Owner") + row(4, "Design", None, "Ana")
    lines = read("xlsx", xlsx({"S": rows})).splitlines()[1:]
    assert lines == ["row|A|C", "1|PROGRESS", "3|Task|Owner", "4|Design|Ana"]


def test_a_zip_with_a_part_twice_is_read(read):
    file = io.BytesIO(xlsx({"S": row(1, "a")}))
    with zipfile.ZipFile(file, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("xl/styles.xml", archive.read("xl/styles.xml"))
    assert read("xlsx", file.getvalue()).endswith("1|a\n")


def test_an_xls_file_that_only_calamine_reads_says_what_is_missing(read):
    book = xlwt.Workbook()
    book.add_sheet("S").write(0, 0, "a")
    book.save(data := io.BytesIO())
    texts = b"\xfc\x00\x0c\x00\x01\x00\x00\x00"  # the record of shared texts, up to their number
    assert texts in data.getvalue()
    miscounted = data.getvalue().replace(texts + b"\x01", texts + b"\x02")
    heading, _, values = read("xlsx", miscounted).splitlines()[1:]
    assert "could not be read" in heading
    assert values == "1|a"
