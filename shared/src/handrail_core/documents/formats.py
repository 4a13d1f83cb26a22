"""Which files are documents."""

from typing import BinaryIO

_SIGNATURE_WINDOW = 1024
_ZIP = b"PK\x03\x04"
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"
"""Of an old Office file, and of a new one that is encrypted."""
_OLDEST_EXCEL = (b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00")  # 2, 3 and 4
_EXTENSIONS = {
    "pdf": "pdf",
    "docx": "docx docm dotx dotm",
    "xlsx": "xlsx xlsm xltx xltm xlsb xls",
    "pptx": "pptx pptm ppsx potx",
    "odt": "odt ott",
    "ods": "ods ots",
    "odp": "odp otp",
    "epub": "epub",
    "ipynb": "ipynb",
}
_FORMATS = {
    extension: form for form, extensions in _EXTENSIONS.items() for extension in extensions.split()
}


def format_by_name(name: str) -> str | None:
    """Return the format that a file's extension stands for, or None if it is no document's."""
    _, dot, extension = name.rpartition(".")
    return _FORMATS.get(extension.lower()) if dot else None


def format_of(name: str, file: BinaryIO) -> str | None:
    """Return an open file's format, or None if it is not a document.

    Both the name and the first bytes must fit, because a CSV file is often named `.xls`.
    """
    form = format_by_name(name)
    if form is None:
        return None
    file.seek(0)
    head = file.read(_SIGNATURE_WINDOW)
    file.seek(0)
    if form == "pdf":
        fits = b"%PDF-" in head
    elif form == "ipynb":
        fits = b"{" in head
    elif form == "xlsx":
        fits = head.startswith((_ZIP, COMPOUND_SIGNATURE, *_OLDEST_EXCEL))
    else:
        fits = head.startswith((_ZIP, COMPOUND_SIGNATURE))
    return form if fits else None
