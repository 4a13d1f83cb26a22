"""OpenDocument, EPUB and notebooks."""

import io
import json

import pytest

from handrail_core import TooLargeError
from tests import sample_documents as samples


def test_opendocument(read):
    raised = (
        '<style:style style:name="up" style:family="text">'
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


def test_headings_and_lists_have_their_own_numbers(read):
    styles = (
        '<text:outline-style><text:outline-level-style text:level="1" style:num-format="I"/>'
        '<text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>'
        '</text:outline-style><text:list-style style:name="L"><text:list-level-style-number'
        ' text:level="1" style:num-format="a" style:num-prefix="(" '
        'style:num-suffix=")"/></text:list-style>'
    )

    def heading(level):
        return f'<text:h text:outline-level="{level}"><text:number>old</text:number>x</text:h>'

    def one_item(attributes=""):
        item = "<text:list-item><text:p>x</text:p></text:list-item>"
        return f'<text:list text:style-name="L" {attributes}>{item}</text:list>'

    body = heading(1) + one_item() + heading(1) + heading(2)
    body += one_item('text:continue-numbering="true"') + one_item()
    lines = read("odt", samples.open_document("text", body, styles)).strip().split("\n\n")
    assert lines == ["# I x", "(a) x", "# II x", "## II.1 x", "(b) x", "(a) x"]


def test_inherited_strikes_check_boxes_and_a_first_pages_header(read):
    styles = "".join(
        f'<style:style style:name="{name}" style:family="paragraph" '
        f'style:parent-style-name="{parent}">'
        f"<style:text-properties {setting}/></style:style>"
        for name, parent, setting in [
            ("a", "b", ""),
            ("b", "c", ""),
            ("c", "", 'style:text-line-through-type="single"'),
        ]
    )
    body = (
        '<office:forms><form:form><form:checkbox form:id="c" form:label="Paid"'
        ' form:current-state="checked"/></form:form></office:forms>'
        '<text:h text:style-name="a">30</text:h><text:p><draw:control draw:control="c"/></text:p>'
    )
    header = (
        "<style:master-page><style:header-first><text:p>Draft</text:p>"
        "</style:header-first></style:master-page>"
    )
    data = samples.open_document("text", body, styles, header)
    assert read("odt", data) == "# ~~30~~\n\n☒ Paid\n\nHeader: Draft\n"


def one_row(cells, styles="", attributes=""):
    row = f"<table:table-row {attributes}>{cells}</table:table-row>"
    return samples.open_document(
        "spreadsheet", f'<table:table table:name="S">{row}</table:table>', styles
    )


def test_a_sheet_gives_its_values_and_not_their_rounded_look(read):
    styles = (
        '<number:number-style style:name="N"><number:number/><number:text> kg</number:text>'
        '</number:number-style><style:style style:name="w" '
        'style:family="table-cell" style:data-style-name="N"/>'
    )
    cells = "".join(
        f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"
        for attributes, shown in [
            ('table:style-name="w" office:value-type="float" office:value="3.25"', "3 kg"),
            ('office:value-type="percentage" office:value="0.075"', "8%"),
            (
                (
                    'office:value-type="date" office:date-value="2026-02-01" '
                    'table:number-columns-spanned="2"'
                ),
                "01/02/26",
            ),
        ]
    )
    assert read("ods", one_row(cells, styles)).splitlines() == [
        "[Sheet 1 of 1: S. 1 merged range: C1:D1.]",
        "row|A|B|C",
        "1|3.25 kg|7.5%|2026-02-01",
    ]


def test_a_value_that_fills_a_whole_sheet_is_refused(read):
    cell = (
        '<table:table-cell table:number-columns-repeated="999">'
        "<text:p>x</text:p></table:table-cell>"
    )
    with pytest.raises(TooLargeError):
        read("ods", one_row(cell, attributes='table:number-rows-repeated="999999"'))


def test_a_books_styles_and_list_types_keep_their_meaning(read):
    body = (
        '<p>10<span class="c1">6</span> 10<sup class="c1">6</sup> H<span '
        'style="vertical-align:sub">2</span>O'
        ' <b class="old">30</b></p><ol type="a" start="2"><li>x</li><li value="5">y</li></ol>'
    )
    data = samples.zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="p.opf"/></container>',
            "p.opf": '<package><item id="a" href="a.html"/><itemref idref="a"/></package>',
            "a.html": f'<html><head><link href="s.css"/></head><body>{body}</body></html>',
            "s.css": "@charset 'x'; .c1 { vertical-align: super } p { vertical-align: top }"
            " a::after { vertical-align: sub } p .old { text-decoration: line-through }",
        }
    )
    assert read("epub", data) == "[Chapter 1 of 1]\n10⁶ 10⁶ H₂O ~~30~~\n\nb. x\ne. y\n"
