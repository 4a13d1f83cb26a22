"""Which files are documents."""

from typing import BinaryIO

_SIGNATURE_WINDOW = 1024
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also a new Office file that is locked with a password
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
    else:
        fits = head.startswith((_ZIP, _OLD_OFFICE))
    return form if fits else None
