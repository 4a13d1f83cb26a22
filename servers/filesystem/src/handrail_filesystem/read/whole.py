"""Reads a whole file, to be sent as media or as a resource."""

import mimetypes
from dataclasses import dataclass
from pathlib import PurePath

from handrail_core import Jail, TooLargeError
from handrail_filesystem.read.documents import open_document
from handrail_filesystem.read.textfile import TextFile

MAX_WHOLE_BYTES = 10 << 20
_SIGNATURE_BYTES = 512


@dataclass
class Media:
    """A file's bytes, with its URI and its media type."""

    uri: str
    mime_type: str
    data: bytes


def read_media(jail: Jail, path: str) -> Media:
    """Return a file's bytes, and work out their media type."""
    import chardet  # noqa: PLC0415  (a quicker start)

    with jail.locate(path) as location, location.open() as file:
        data = file.read(MAX_WHOLE_BYTES + 1)
    if len(data) > MAX_WHOLE_BYTES:
        raise _too_large(location.path)
    # A model's API refuses a JPEG that is labelled as a PNG, so trust the content over the name.
    signature = data[:_SIGNATURE_BYTES]
    detected = chardet.detect(signature, include_encodings=["utf-8"], no_match_encoding="utf-8")
    mime_type = detected["mime_type"] or ""
    if not mime_type.startswith(("image/", "audio/")):
        mime_type = media_type_by_name(location.name)
    return Media(PurePath(location.path).as_uri(), mime_type, data)


def media_type_by_name(name: str) -> str:
    """Return the media type that a file's extension suggests."""
    media_type, _encoding = mimetypes.guess_type(name)
    return media_type or "application/octet-stream"


def read_whole(jail: Jail, path: str) -> str | bytes:
    """Return the text of a text file, or the bytes of any other file."""
    with jail.locate(path) as location, location.open() as file:
        if location.existing().st_size > MAX_WHOLE_BYTES:
            raise _too_large(location.path)
        text = TextFile(file)
        if not text.encoding or open_document(location.name, file):
            file.seek(0)
            return file.read(MAX_WHOLE_BYTES)
        return b"".join(text.blocks()).decode(errors="replace")


def _too_large(path: str) -> TooLargeError:
    """Return the error for a file that is too large to send whole."""
    return TooLargeError(
        f"{path!r} is over the {MAX_WHOLE_BYTES >> 20} MB that can be sent whole.",
        "If it is text, read_text_file gives it by pages.",
    )
