"""A file that Excel opens unasked is read. Any other that is refused is told its true cause."""

import io
import struct

import olefile
import pytest
import xlwt
from msoffcrypto.method.ecma376_agile import ECMA376Agile
from msoffcrypto.method.xor_obfuscation import DocumentXOR
from xlwt.CompoundDoc import XlsDoc

from handrail_core import InvalidInputError
from handrail_core.documents import format_of
from tests.sample_documents import docx, paragraph, pdf, row, run, unzipped, xlsx, zipped

DEFAULT = "VelvetSweatshop"
DEFAULT_VERIFIER = 0x9A0A


def encrypted(data, password):
    return ECMA376Agile.encrypt(password, io.BytesIO(data), spin_count=1)


def compound(stream, name="Workbook"):
    XlsDoc().save(file := io.BytesIO(), stream)
    old, new = (
        struct.pack("<64sH", one.encode("utf-16-le"), 2 * len(one) + 2)
        for one in ("Workbook", name)
    )
    return file.getvalue().replace(old, new)


def old_records(*cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for cell in cells:
        sheet.write(*cell)
    book.save(file := io.BytesIO())
    stream = olefile.OleFileIO(file).openstream("Workbook").read().rstrip(b"\0") + bytes(3)
    filler = -len(stream) % 4  # so that the container's padding is whole empty records
    return stream + struct.pack("<HH", 0, filler) + bytes(filler)


def obfuscated(stream, lock):
    """Encrypt the records by XOR. The lock takes the place of the second and the third."""
    key = DocumentXOR.create_xor_array_method1(DEFAULT)
    second = 4 + stream[2]
    spare = 12 - 4 - len(lock)
    head = struct.pack("<HH", 0x2F, len(lock) + spare) + lock + bytes(spare)
    data = bytearray(stream[:second] + head + stream[second + 12 :])
    start = 4
    while start <= len(data):
        kind, size = struct.unpack_from("<HH", data, start - 4)
        if kind not in (0x809, 0x2F):
            for at in range(start + 4 * (kind == 0x85), start + size):
                data[at] = DocumentXOR.rol(data[at], 5, 8) ^ key[(at + size) % 16]
        start += size + 4
    return bytes(data)


def test_only_the_default_password_is_tried(read):
    data = xlsx({"S": "".join(row(n, f"Rent {n**9}") for n in range(1, 500))})
    assert "\n1|Rent 1\n" in read("xlsx", encrypted(data, DEFAULT))
    with pytest.raises(InvalidInputError, match="it is encrypted"):
        read("xlsx", encrypted(data, "another"))


@pytest.mark.parametrize(("name", "start"), [("Workbook", bytes(4)), ("Book", bytes(2))])
def test_a_protected_xls_file_is_read_without_a_temporary_file(read, name, start):
    def protected(verifier):
        lock = start + struct.pack("<H", verifier)
        return compound(obfuscated(old_records((0, 0, "Rent")), lock), name)

    assert read("xlsx", protected(DEFAULT_VERIFIER)).endswith("1|Rent\n")
    with pytest.raises(InvalidInputError, match="it is encrypted"):
        read("xlsx", protected(1))


def test_an_xls_file_with_values_in_its_far_corners(read):
    date = xlwt.easyxf(num_format_str="yyyy-mm-dd")
    cells = [(0, 0, True), (0, 255, 45_000, date), (65_535, 255, 1.5)]
    assert read("xlsx", compound(old_records(*cells))).endswith(
        "row|A|IV\n1|TRUE|2023-03-15\n65536||1.5\n"
    )


def test_a_sheet_of_excel_4(read):
    number = struct.pack("<HHHHHd", 0x203, 14, 0, 0, 0, 1.5)
    style = struct.pack("<HH12x", 0x443, 12)
    data = struct.pack("<HHHHH", 0x409, 6, 0, 0x10, 0) + style + number + b"\x0a\0\0\0"
    assert format_of("a.xls", io.BytesIO(data)) == "xlsx"
    assert read("xlsx", data).endswith("1|1.5\n")


def test_a_module_among_the_sheets_is_passed_over(read):
    parts = unzipped(xlsx({"S": row(1, "a")}))
    module = b'<sheet name="Module" sheetId="9" r:id=""/></sheets>'
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b"</sheets>", module)
    assert read("xlsx", zipped(parts)).endswith("1|a\n")


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/Root".encode()


@pytest.mark.parametrize(
    ("form", "data", "cause"),
    [
        ("pdf", pdf("").replace(b"/Root", LOCK), "it is encrypted"),
        ("ods", zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "it is encrypted"),
        ("docx", compound(b"text", "WordDocument"), "an old doc file"),
        ("docx", docx(paragraph(run("a")))[:-30], "cut short"),
        ("xlsx", compound(old_records()[:20] + b"\xe0\0\xff\xff"), "it is damaged"),
    ],
    ids=["locked pdf", "locked ods", "doc", "cut docx", "broken xls"],
)
def test_a_refusal_names_its_cause(read, form, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(form, data)
