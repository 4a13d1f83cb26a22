"""Users' bytes as text, however they were saved. Readers get UTF-8 with LF, and no BOM."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field

from handrail_core.errors import InvalidInputError

SAMPLE_BYTES = 64 << 10

# Ordinary ASCII can be valid in these by chance.
_NEVER_DETECTED = ("utf-7", "hz")
_CERTAIN = 0.95  # the detector's confidence in a BOM or a declaration
_MAX_ASCII_START_BYTES = 4096
_DECLARATION_BYTES = 100
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_CR_FIRST = re.compile(r"[^\r\n]+\r[^\n]")
_NUL = 0
_ESCAPE = 0x1B
_CR = ord("\r")
_BOMS = {  # UTF-32's starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# The BOM of a new file, for the names that imply one.
_IMPLIED_BOMS = {
    "utf-8-sig": codecs.BOM_UTF8,
    "utf-16": codecs.BOM_UTF16_LE,
    "utf-32": codecs.BOM_UTF32_LE,
}


@dataclass(frozen=True)
class Encoding:
    """A codec that adds and strips no BOM by itself, and the file's BOM if it has one."""

    codec: str = "utf-8"
    bom: bytes = b""
    is_guess: bool = field(default=False, compare=False)
    """Whether it was chosen by the statistics of the bytes, and so may be wrong."""

    def __str__(self) -> str:
        return f"{self.codec} with BOM" if self.bom else self.codec

    def decode(self, data: bytes) -> str:
        """Decode bytes. Invalid ones are kept, so that `encode` gives them back exactly."""
        return data.decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        """Encode text, with no BOM."""
        return text.encode(self.codec, self._errors)

    @property
    def _errors(self) -> str:
        """The error handler that lets invalid data survive decoding and encoding."""
        return "surrogatepass" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"


UTF8 = Encoding()


def detect(data: bytes, *, is_whole: bool = True) -> Encoding | None:
    """Return the encoding of a file or of its start, or None if it is not text."""
    if marked := _by_bom(data):
        return marked
    is_utf8 = _NUL not in data and _is_valid_utf8(data, is_whole=is_whole)
    if is_utf8 and not data.isascii():
        return UTF8
    import chardet  # noqa: PLC0415  (a quicker start)

    # ASCII is asked about too, since it may declare the encoding that new text must have.
    sample = data if is_utf8 or _NUL in data else _without_ascii_middle(data)
    found = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        exclude_encodings=_NEVER_DETECTED,
        # It allows a cut last character only if it has made the cut itself.
        max_bytes=SAMPLE_BYTES if is_whole else min(SAMPLE_BYTES, max(1, len(sample) - 1)),
        prefer_superset=True,
        compat_names=False,
    )
    codec, confidence = found["encoding"], found["confidence"]
    if is_utf8 and (codec is None or confidence != _CERTAIN):  # ASCII that declares nothing
        return UTF8
    if codec is None:
        return None
    codec = codecs.lookup(codec).name
    return Encoding(codec, is_guess=confidence < _CERTAIN and not codec.startswith("utf"))


def named(name: str, data: bytes = b"") -> Encoding:
    """Return the encoding that a caller has named, for a file that starts with `data`."""
    try:
        "a".encode(name, "surrogateescape")  # this refuses codecs that are not for text
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"there is no encoding {name!r}.", "Use a name such as utf-8, cp1252, cp932 or gbk."
        ) from None
    marked = _by_bom(data)
    if marked and marked.codec.startswith(codec.removesuffix("-sig")):
        return marked
    if implied := _by_bom(_IMPLIED_BOMS.get(codec, b"")):
        return Encoding(implied.codec) if data else implied
    return Encoding(codec)


def is_plain_ascii(data: bytes) -> bool:
    """Return whether data reads the same in every usual encoding, so that none need be detected."""
    return data.isascii() and _NUL not in data and _ESCAPE not in data


def as_plain_utf8(data: bytes) -> bytes | None:
    """Return whole lines with LF line ends, or None if their encoding would have to be detected."""
    if _NUL in data or _ESCAPE in data:
        return None
    if not (data.isascii() or _is_valid_utf8(data, is_whole=True)):
        return None
    if _CR not in data:
        return data
    data = data.replace(b"\r\n", b"\n")
    return None if _CR in data else data


def _by_bom(data: bytes) -> Encoding | None:
    """Return the encoding that a BOM names. The BOM is kept, so that a write can put it back."""
    for bom, codec in _BOMS.items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    return None


def _without_ascii_middle(data: bytes) -> bytes:
    """Return a file's start and what follows its first accent. The detector reads only a start."""
    first = _NOT_ASCII.search(data)
    if not first or first.start() <= _MAX_ASCII_START_BYTES:
        return data
    return data[:_DECLARATION_BYTES] + data[first.start() : first.start() + SAMPLE_BYTES]


def _is_valid_utf8(data: bytes, *, is_whole: bool) -> bool:
    """Return whether data is UTF-8. The start of a file may end inside a character."""
    if data.isascii():
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    with suppress(UnicodeDecodeError):
        for start in range(0, len(data), SAMPLE_BYTES):
            decoder.decode(data[start : start + SAMPLE_BYTES])
        decoder.decode(b"", final=is_whole)
        return True
    return False


def line_end(text: str) -> str:
    """Return the line end that most lines of a text have."""
    if "\r" not in text:
        return "\n"
    line_feeds = text.count("\n")
    pairs = text.count("\r\n")
    # Excel for Mac ends rows with CR, and may have an LF in a cell. A log with a progress bar has
    # many CRs too, but its first line is an ordinary one.
    if text.count("\r") - pairs > line_feeds and (not line_feeds or _CR_FIRST.match(text)):
        return "\r"
    return "\r\n" if pairs * 2 > line_feeds else "\n"


def to_utf8(data: bytes) -> bytes | None:
    """Return a whole file as UTF-8 with LF line ends, or None if it is not text."""
    if not is_plain_ascii(data):
        if not (encoding := detect(data)):
            return None
        data = data.removeprefix(encoding.bom)
        if encoding.codec != UTF8.codec:
            data = data.decode(encoding.codec, "replace").encode()
    if _CR not in data:
        return data
    return with_lf(data, old_mac=line_end(data[:SAMPLE_BYTES].decode("latin-1")) == "\r")


def with_lf(data: bytes, *, old_mac: bool) -> bytes:
    """Turn CRLF into LF. For a file from an old Mac, turn a lone CR into LF too."""
    if b"\r" not in data:
        return data
    data = data.replace(b"\r\n", b"\n")
    return data.replace(b"\r", b"\n") if old_mac else data
