"""Reads a whole file, to be sent as media or as a resource."""

import mimetypes
from dataclasses import dataclass
from pathlib import PurePath

from handrail_core import InvalidInputError, Jail, TooLargeError
from handrail_core.documents import DocumentReader, format_of
from handrail_filesystem.read.documents import is_binary_document
from handrail_filesystem.read.images import Fitted, fit_image
from handrail_filesystem.read.textfile import TextFile

MAX_WHOLE_BYTES = 10 << 20
_MAX_IMAGE_BYTES = 100 << 20
_SIGNATURE_BYTES = 512


@dataclass
class Media:
    """A file with its media type. Only an image, a sound or a PDF has its `data`."""

    uri: str
    mime_type: str
    size: int
    data: bytes | None = None
    fitted: Fitted | None = None
    """The copy to send, of an image that is too large or in a rare format."""


def read_media(jail: Jail, path: str) -> Media:
    """Work out a file's media type, and read the file if a model can take it."""
    with jail.locate(path) as location, location.open() as file:
        mime_type = _media_type(location.name, file.read(_SIGNATURE_BYTES))
        media = Media(PurePath(location.path).as_uri(), mime_type, location.existing().st_size)
        is_image = mime_type.startswith("image/") and mime_type != "image/svg+xml"
        if not (is_image or mime_type.startswith(("audio/", "application/pdf"))):
            return media
        max_bytes = _MAX_IMAGE_BYTES if is_image else MAX_WHOLE_BYTES
        if media.size > max_bytes:
            raise _too_large(location.path, max_bytes)
        file.seek(0)
        media.data = file.read(max_bytes)
    if is_image:
        media.fitted = fit_image(location.path, media.data)
    return media


def read_picture(jail: Jail, documents: DocumentReader, path: str, number: int) -> Media:
    """Return a page of a PDF, or a picture that is in another document."""
    with jail.locate(path) as location, location.open() as file:
        form = format_of(location.name, file)
        if form is None:
            raise InvalidInputError(f"{location.path!r} is not a document.", "Leave picture out.")
        data = documents.picture(file, form, number)
    fitted = fit_image(f"picture {number} of {location.path}", data)
    mime_type = _media_type("", data[:_SIGNATURE_BYTES])
    return Media(PurePath(location.path).as_uri(), mime_type, len(data), data, fitted)


def _media_type(name: str, signature: bytes) -> str:
    """Return a file's media type. A model's API refuses a mislabelled image, so content wins."""
    import chardet  # noqa: PLC0415  (a quicker start)

    detected = chardet.detect(signature, include_encodings=["utf-8"], no_match_encoding="utf-8")
    mime_type = detected["mime_type"] or ""
    if mime_type.startswith(("image/", "audio/", "application/pdf")):
        return mime_type
    return media_type_by_name(name)


def media_type_by_name(name: str) -> str:
    """Return the media type that a file's extension suggests."""
    media_type, _encoding = mimetypes.guess_type(name)
    return media_type or "application/octet-stream"


def read_whole(jail: Jail, path: str) -> str | bytes:
    """Return the text of a text file, or the bytes of any other file."""
    with jail.locate(path) as location, location.open() as file:
        if location.existing().st_size > MAX_WHOLE_BYTES:
            raise _too_large(location.path, MAX_WHOLE_BYTES)
        text = TextFile(file)
        if not text.encoding or (
            is_binary_document(location.name) and format_of(location.name, file)
        ):
            file.seek(0)
            return file.read(MAX_WHOLE_BYTES)
        return b"".join(text.blocks()).decode(errors="replace")


def _too_large(path: str, max_bytes: int) -> TooLargeError:
    """Return the error for a file that is too large to send whole."""
    return TooLargeError(
        f"{path!r} is over the {max_bytes >> 20} MB that can be sent whole.",
        "If it is text or a PDF, read_text_file gives it by pages.",
    )
