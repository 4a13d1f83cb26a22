"""Fits an image to what a model takes: a common format, and a moderate size."""

import io
from typing import NamedTuple

from handrail_core import InvalidInputError, TooLargeError

MAX_EDGE_PIXELS = 2_000
MAX_SENT_BYTES = 1 << 20
_MAX_DECODED_PIXELS = 50_000_000
_SENT_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# Pillow knows many more, but each is more code that a stranger's file can reach.
_READ_FORMATS = (*_SENT_FORMATS, "BMP", "TIFF", "ICO", "AVIF")


class Fitted(NamedTuple):
    """An image as it is sent, with its width and height before and after."""

    data: bytes
    mime_type: str
    old_size: tuple[int, int]
    size: tuple[int, int]


def fit_image(path: str, data: bytes) -> Fitted | None:
    """Return a smaller or converted copy of an image, or None if it can be sent as it is."""
    from PIL import Image, ImageOps  # noqa: PLC0415  (a quicker start)

    try:
        with Image.open(io.BytesIO(data), formats=_READ_FORMATS) as original:
            old_size = original.size
            is_small = len(data) <= MAX_SENT_BYTES and max(old_size) <= MAX_EDGE_PIXELS
            if is_small and original.format in _SENT_FORMATS:
                return None
            original.draft(None, (MAX_EDGE_PIXELS, MAX_EDGE_PIXELS))  # a JPEG can decode smaller
            if original.width * original.height > _MAX_DECODED_PIXELS:
                raise _too_many_pixels(path)
            is_photo = original.format in ("JPEG", "MPO")
            image = ImageOps.exif_transpose(original)
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise _too_many_pixels(path) from None
    except (OSError, ValueError, SyntaxError):  # what Pillow raises for a bad file
        raise InvalidInputError(
            f"{path!r} is a damaged image, or in a format that cannot be shown.",
            "The user can convert it to JPEG or PNG.",
        ) from None

    edge = MAX_EDGE_PIXELS
    while True:
        image.thumbnail((edge, edge))
        saved = io.BytesIO()
        form = "JPEG" if is_photo and image.mode == "RGB" else "PNG"
        image.save(saved, form, quality=85)
        if saved.tell() <= MAX_SENT_BYTES:
            return Fitted(saved.getvalue(), f"image/{form.lower()}", old_size, image.size)
        if form == "PNG" and image.mode == "RGB":
            is_photo = True  # losing a little detail is better than losing pixels
        else:
            edge = max(image.size) * 3 // 4


def _too_many_pixels(path: str) -> TooLargeError:
    """Build the error for an image that would take too much memory to scale."""
    return TooLargeError(f"{path!r} has over {_MAX_DECODED_PIXELS:,} pixels.")
