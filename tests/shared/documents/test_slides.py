"""Slides, and the shapes, charts and diagrams that Word and Excel have too."""

import pytest

from handrail_core import InvalidInputError
from tests import sample_documents as samples
from tests.sample_documents import relationships

MILLION = '<p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r></p>'


def plain(text):
    return f"<p><r><t>{text}</t></r></p>"


def shape(paragraphs, about=""):
    return f"<sp><cNvPr {about}/><txBody>{paragraphs}</txBody></sp>"


def slide(shapes="", **linked):
    """One slide, with further parts by the kind of link to them."""
    return samples.zipped(
        {
            "ppt/presentation.xml": (
                '<p xmlns:r="r"><sldIdLst><sldId id="9" r:id="r1"/></sldIdLst></p>'
            ),
            "ppt/_rels/presentation.xml.rels": relationships(("slide", "s.xml")),
            "ppt/s.xml": f"<sld>{shapes}</sld>",
            "ppt/_rels/s.xml.rels": relationships(*((kind, f"{kind}.xml") for kind in linked)),
        }
        | {f"ppt/{kind}.xml": f"<root>{content}</root>" for kind, content in linked.items()}
    )


def test_slides_are_chosen_by_number(read):
    data = samples.pptx(("One", "a"), ("Two", "b"), ("Three", "c"))
    assert read("pptx", data, "2-") == "[Slide 2 of 3]\n# Two\nb\n[Slide 3 of 3]\n# Three\nc\n"
    with pytest.raises(InvalidInputError, match="no slide '4': the file has 3 slides"):
        read("pptx", data, "4")


def test_a_superscript_is_kept_in_every_part(read):
    data = slide(
        shape(MILLION),
        chart=f"<title>{MILLION}</title>",
        diagramData=f'<pt modelId="1">{MILLION}</pt>',
        slideLayout=shape(MILLION),
        comments=f"<cm><txBody>{MILLION}</txBody></cm>",
        notesSlide=shape(MILLION),
    )
    assert [line for line in read("pptx", data).splitlines()[1:] if line] == [
        "10⁶",
        "Chart: 10⁶",
        "Diagram:",
        "- 10⁶",
        "Slide master: 10⁶",
        "Comment: 10⁶",
        "Speaker notes: 10⁶",
    ]


def test_smartart_keeps_who_reports_to_whom(read):
    points = "".join(
        f'<pt modelId="{name}">{plain(name)}</pt>' for name in ("Cy", "Bo", "Al", "Di")
    )
    joins = (
        '<cxn srcId="Al" destId="Di" srcOrd="1"/>'
        '<cxn srcId="Al" destId="Bo"/><cxn srcId="Bo" destId="Cy"/>'
    )
    text = read("pptx", slide(diagramData=points + joins))
    assert text.endswith("Diagram:\n- Al\n  - Bo\n    - Cy\n  - Di\n")


def test_a_waterfall_chart_has_its_values(read):
    chart = (
        '<chartData><data id="0"><strDim type="cat"><lvl><pt idx="0">Tax</pt></lvl></strDim>'
        '<numDim type="val"><lvl><pt idx="0">-8.1999999999999993</pt>'
        "</lvl></numDim></data></chartData>"
        '<series><tx><txData><v>Cash</v></txData></tx><dataId val="0"/></series>'
    )
    assert read("pptx", slide(chartEx=chart)).endswith("||Tax|\n|-|-|\n|Cash|-8.2|\n")


def test_arrows_signs_and_hidden_shapes(read):
    sign = '<p><r><rPr><sym typeface="Symbol"/></rPr><t>\uf0b3</t></r><r><t>5</t></r></p>'
    arrow = '<cxnSp><stCxn id="2"/><endCxn id="1"/><ln><tailEnd type="arrow"/></ln></cxnSp>'
    shapes = shape(sign, 'id="1"') + shape(plain("Old"), 'id="2" hidden="1"') + arrow
    lines = read("pptx", slide(shapes)).splitlines()[1:]
    assert lines == ["≥5", "(hidden) Old", "Connector: Old --> ≥5"]


def test_the_footer_of_the_notes_is_read(read):
    footer = f'<sp><ph type="ftr"/>{plain("Small print")}</sp>'
    assert read("pptx", slide(notesSlide=footer)).endswith("Footer of the notes: Small print\n")


def test_a_free_form_shape_keeps_its_text(read):
    free = f'<sp xmlns:a="a"><a:custGeom><a:pt/></a:custGeom>{plain("Label")}</sp>'
    assert read("pptx", slide(free * 2)).endswith("\nLabel\nLabel\n")
