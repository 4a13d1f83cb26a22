"""Microsoft's compound file. It holds the old Office formats, and any encrypted Office file."""

import io
import struct
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple

import olefile

from handrail_core.documents.formats import COMPOUND_SIGNATURE
from handrail_core.documents.parsers.result import needs_password
from handrail_core.errors import InvalidInputError

_DEFAULT_PASSWORD = "VelvetSweatshop"  # noqa: S105  (published in [MS-OFFCRYPTO])
"""Excel encrypts with it a workbook that is only protected from changes, and opens that unasked."""
_OTHER_FORMATS = {
    "WordDocument": ("doc", "docx"),
    "PowerPoint Document": ("ppt", "pptx"),
}
# Records, as [MS-XLS] numbers them.
BEGIN = 0x809
_PASSWORD = 0x2F
_SHEET = 0x85
_NEVER_ENCRYPTED = (BEGIN, _PASSWORD, 0xE1)
_UNUSED_KIND = b"\0\0"
_RECORD_HEAD = struct.Struct("<HH")


class Record(NamedTuple):
    """One of the items that an xls file is a list of."""

    kind: int
    start: int
    """The offset of its body."""
    body: bytes


def unlocked(data: bytes) -> bytes:
    """Return a file as it is, or decrypted if Office would open it without asking."""
    if not data.startswith(COMPOUND_SIGNATURE):
        return data
    container = olefile.OleFileIO(io.BytesIO(data))
    if container.exists("EncryptedPackage"):
        return _decrypted(data)
    stream = workbook_stream(data)
    if not stream:
        for name, (old, new) in _OTHER_FORMATS.items():
            if container.exists(name):
                raise InvalidInputError(
                    f"it is an old {old} file under another name.", f"Save it as {new}."
                )
    lock = next((record for record in records(stream) if record.kind == _PASSWORD), None)
    if lock is None:
        return data
    return _decrypted(data) if container.exists("Workbook") else _excel_95_decrypted(stream, lock)


def workbook_stream(data: bytes) -> bytes:
    """Return the records of an xls file. Before Excel 5, they were the whole file."""
    if not data.startswith(COMPOUND_SIGNATURE):
        return data
    container = olefile.OleFileIO(io.BytesIO(data))
    names = filter(container.exists, ("Workbook", "Book"))
    return next((bytes(container.openstream(name).read()) for name in names), b"")


def records(stream: bytes) -> Iterator[Record]:
    """Yield the records of an xls file."""
    start = _RECORD_HEAD.size
    while start <= len(stream):
        kind, size = _RECORD_HEAD.unpack_from(stream, start - _RECORD_HEAD.size)
        yield Record(kind, start, stream[start : start + size])
        start += size + _RECORD_HEAD.size


def _decrypted(data: bytes) -> bytes:
    import msoffcrypto.format.xls97  # noqa: PLC0415  (slow, and few files need it)

    # It would write the decrypted xls file to a temporary one, and a worker may write none.
    msoffcrypto.format.xls97.tempfile = SimpleNamespace(TemporaryFile=io.BytesIO)
    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(data))
        check = {"verify_password": True} if file.format == "ooxml" else {}  # xls always checks
        file.load_key(password=_DEFAULT_PASSWORD, **check)
    except Exception:  # noqa: BLE001  (a wrong key and an unknown cipher have no common one)
        raise needs_password() from None
    plain = io.BytesIO()
    file.decrypt(plain)
    return plain.getvalue()


def _excel_95_decrypted(stream: bytes, lock: Record) -> bytes:
    """Undo the XOR of [MS-OFFCRYPTO] 2.3.7. msoffcrypto has it, but opens only Excel 97's files."""
    from msoffcrypto.method.xor_obfuscation import DocumentXOR  # noqa: PLC0415  (as above)

    if not DocumentXOR.verifypw(_DEFAULT_PASSWORD, int.from_bytes(lock.body[2:4], "little")):
        raise needs_password()
    key = DocumentXOR.create_xor_array_method1(_DEFAULT_PASSWORD)
    plain = bytearray(stream)
    for kind, start, body in records(stream):
        if kind not in _NEVER_ENCRYPTED:
            first = start + 4 if kind == _SHEET else start  # a sheet's offset is left plain
            for at in range(first, start + len(body)):
                plain[at] = DocumentXOR.ror(stream[at] ^ key[(at + len(body)) % len(key)], 5, 8)
    lock_at = lock.start - _RECORD_HEAD.size
    plain[lock_at : lock_at + len(_UNUSED_KIND)] = _UNUSED_KIND
    return bytes(plain)
