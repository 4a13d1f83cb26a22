"""Word files keep their meaning."""

import io

import pytest

from tests.sample_documents import docx, paragraph, run

MILLION = run("10") + run("6", '<w:vertAlign w:val="superscript"/>')


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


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
        (run("10") + run("6", '<w:position w:val="6"/>'), "10⁶"),
        (run("all of it", '<w:position w:val="6"/>'), "all of it"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        (run("ü", '<w:rFonts w:ascii="Wingdings"/>'), "✓"),
        (run("1") + "<w:r><w:ptab/></w:r>" + run("2"), "1 2"),
        (run("1") + '<w:r><w:br w:type="page"/></w:r>' + run("2"), "1\n2"),
        (run("1") + "<w:r><w:cr/></w:r>" + run("2"), "1\n2"),
        (
            (
                f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt>"
                f"<w:rubyBase>{run('東')}</w:rubyBase></w:ruby></w:r>"
            ),
            "東(とう)",
        ),
        (
            (
                '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
                '<w:listEntry w:val="No"/><w:listEntry '
                'w:val="Yes"/></w:ddList></w:ffData></w:fldChar>'
                '</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
            ),
            "Yes",
        ),
        ('<w:r><w:pict><shape><textpath string="DRAFT"/></shape></w:pict></w:r>', "DRAFT"),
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
        "[^c0]: Comment by A: Check",
        "Header: Draft",
    ]


def test_a_paragraphs_style_can_hide_it(read):
    style = '<w:style w:type="paragraph" w:styleId="H"><w:rPr><w:vanish/></w:rPr></w:style>'
    body = paragraph(run("a")) + paragraph(run("b"), properties='<w:pStyle w:val="H"/>')
    assert read("docx", docx(body, styles=style)) == "[Not shown: 1 hidden phrase.]\na\n"


def test_a_superscript_is_kept_in_every_part(read):
    box = f"<w:txbxContent>{paragraph(run('Box '), MILLION)}</w:txbxContent>"
    both = (
        f"<AlternateContent><Choice>{box}</Choice><Fallback>"
        f"<oval>{box}</oval></Fallback></AlternateContent>"
    )
    marks = '<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="7"/></w:r>'
    data = docx(
        paragraph(run("Body"), marks, f"<w:r>{both}</w:r>"),
        footnotes=f'<w:footnote w:id="2">{paragraph(MILLION)}</w:footnote>',
        hdr=paragraph(MILLION, run("secret", "<w:vanish/>")),
        ftr=paragraph(run("30", "<w:strike/>"), MILLION),
        comments=f'<w:comment w:id="7">{paragraph(MILLION)}</w:comment>',
    )
    assert read("docx", data).strip().split("\n\n") == [
        "[Not shown: 1 hidden phrase.]\nBody[^1][^c7]",
        "Box 10⁶",
        "[^1]: 10⁶",
        "[^c7]: Comment: 10⁶",
        "Header: 10⁶",
        "Footer: ~~30~~10⁶",
    ]


def listed(level, *items, styles=""):
    """Each item is runs and further properties. Some programs write no `ilvl`."""
    numbering = (
        f'<w:abstractNum w:abstractNumId="0"><w:lvl><w:start w:val="1"/>{level}</w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    in_list = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    body = "".join(paragraph(runs, properties=in_list + more) for runs, more in items)
    return docx(body, numbering=numbering, styles=styles)


def test_a_deleted_clause_takes_no_number(read):
    items = [(run("a"), ""), ("", "<w:rPr><w:del/></w:rPr>"), (run("b &amp; c"), "")]
    assert read("docx", listed('<w:lvlText w:val="%1."/>', *items)).endswith("1. a\n\n2. b & c\n")


def test_a_bullet_that_is_a_check_box_is_shown(read):
    level = '<w:numFmt w:val="bullet"/><w:lvlText w:val="☒"/>'
    assert read("docx", listed(level, (run("Done"), ""))) == "☒ Done\n"


def test_a_style_needs_no_type_or_id(read):
    styles = '<w:style w:styleId="A"><w:name w:val="heading 1"/></w:style><w:style/>'
    body = paragraph(run("a"), properties='<w:pStyle w:val="A"/>') + paragraph(run("b"))
    assert read("docx", docx(body, styles=styles)) == "# a\n\nb\n"


def test_a_blank_document_is_not_taken_for_a_scan(reader):
    assert reader.read(io.BytesIO(docx(paragraph())), "docx").is_whole
