"""Small documents, written by hand so that each holds exactly what a test is about."""

import io
import struct
import zipfile
import zlib

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    f' xmlns:m="{OFFICE}/math" xmlns:r="{OFFICE}/relationships"'
)
SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def relationships(*links):
    """Each link is a type and a target. Their ids are r1, r2 and so on."""
    items = "".join(
        f'<Relationship Id="r{number}" Type="{OFFICE}/relationships/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(links, 1)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{items}</Relationships>'


def text_at(x, y, text, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def pdf(*pages, annotations=()):
    """Each page is a content stream. The annotations are on the first."""
    first = 4 + len(annotations)
    listed = " ".join(f"{number} 0 R" for number in range(4, first))
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{listed}]>>>>".encode(),
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        *(f"<</Type/Annot{annotation}>>".encode() for annotation in annotations),
    ]
    for index, content in enumerate(pages):
        stream = zlib.compress(content.encode())
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Annots[{'' if index else listed}]/Contents {len(objects) + 2} 0 R>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        ]
    data = b"%PDF-1.4\n"
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n"
    return data + table + trailer % (len(objects) + 1, len(data))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def docx(body, **others):
    """`others` are further parts, such as `footnotes`, by their root element's name."""
    names = {root: {"hdr": "header1", "ftr": "footer1"}.get(root, root) for root in others}
    links = [(name.rstrip("1"), f"{name}.xml") for name in names.values()]
    parts = {
        "_rels/.rels": relationships(("officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": relationships(("hyperlink", "https://a.example/"), *links),
        "word/document.xml": f"<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>",
    }
    for root, content in others.items():
        parts[f"word/{names[root]}.xml"] = f"<w:{root} {WORD_NAMESPACES}>{content}</w:{root}>"
    return zipped(parts)


def row(number, *cells, attributes=""):
    """A cell is a text, a number with the index of its format, or None."""
    written = ""
    for column, cell in zip("ABCDEFGH", cells, strict=False):
        if isinstance(cell, str):
            written += f'<c r="{column}{number}" t="inlineStr"><is><t>{cell}</t></is></c>'
        elif cell:
            written += f'<c r="{column}{number}" s="{cell[1]}"><v>{cell[0]}</v></c>'
    return f'<row r="{number}" {attributes}>{written}</row>'


def xlsx(sheets, formats=(), hidden=(), namespace=SHEET_NAMESPACE, shared=""):
    """`sheets` has the rows of each sheet by its name. The `formats` count from 1."""
    codes = "".join(
        f'<numFmt numFmtId="{number}" formatCode="{code}"/>'
        for number, code in enumerate(formats, 164)
    )
    styles = "".join(f'<xf numFmtId="{164 + index}"/>' for index in range(len(formats)))
    listed = "".join(
        f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"'
        f' state="{"hidden" if name in hidden else "visible"}"/>'
        for number, name in enumerate(sheets, 1)
    )
    files = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    parts = {
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/_rels/workbook.xml.rels": relationships(
            *(("worksheet", file) for file in files), ("sharedStrings", "sharedStrings.xml")
        ),
        "xl/sharedStrings.xml": f'<sst xmlns="{namespace}">{shared}</sst>',
        "xl/workbook.xml": f'<workbook xmlns="{namespace}" xmlns:r="{OFFICE}/relationships">'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/styles.xml": f'<styleSheet xmlns="{namespace}"><numFmts>{codes}</numFmts>'
        f'<cellXfs><xf numFmtId="0"/>{styles}</cellXfs></styleSheet>',
    }
    for file, rows in zip(files, sheets.values(), strict=True):
        parts[f"xl/{file}"] = (
            f'<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>'
        )
    return zipped(parts)


def record(kind, layout="", *values):
    """A short record of an xlsb file: numbers in a `struct` layout, and then any texts or bytes."""
    body = struct.pack(f"<{layout}", *(one for one in values if isinstance(one, int | float)))
    for one in values:
        if isinstance(one, str):
            body += struct.pack("<I", len(one)) + one.encode("utf-16-le")
        elif isinstance(one, bytes):
            body += one
    head = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
    return bytes([*head, len(body)]) + body


def xlsb(sheet, styles, shared, comments):
    """One sheet named S. Each argument is a list of records."""
    book = [record(131), record(143), record(156, "II", 0, 1, "r1", "S"), record(144), record(132)]
    return zipped(
        {
            "_rels/.rels": relationships(("officeDocument", "xl/workbook.bin")),
            "xl/_rels/workbook.bin.rels": relationships(
                ("worksheet", "worksheets/sheet1.bin"),
                ("styles", "styles.bin"),
                ("sharedStrings", "sharedStrings.bin"),
            ),
            "xl/worksheets/_rels/sheet1.bin.rels": relationships(("comments", "../comments1.bin")),
            "xl/workbook.bin": b"".join(book),
            "xl/worksheets/sheet1.bin": b"".join(sheet),
            "xl/styles.bin": b"".join(styles),
            "xl/sharedStrings.bin": b"".join(shared),
            "xl/comments1.bin": b"".join(comments),
        }
    )


def pptx(*slides):
    """Each slide is a title and a body."""
    from pptx import Presentation  # noqa: PLC0415

    deck = Presentation()
    for title, body in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = body
    deck.save(data := io.BytesIO())
    return data.getvalue()


def open_document(kind, body, styles="", masters=""):
    """`kind` is `text`, `spreadsheet` or `presentation`."""
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{full}:1.0"'
        for name, full in [
            *((name, name) for name in ("office", "text", "table", "style")),
            ("draw", "drawing"),
            ("number", "datastyle"),
            ("form", "form"),
        ]
    )
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {namespaces}>"
            f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>"
            f"<office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {namespaces}><office:styles/>"
            f"<office:master-styles>{masters}</office:master-styles></office:document-styles>",
        }
    )
