"""Users' bytes as text, however they were saved. Readers get UTF-8 with LF, and no BOM."""

import codecs
import re
from dataclasses import dataclass

SAMPLE_BYTES = 64 << 10

_WESTERN = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# The detector knows many more, but those would only win by chance.
_COMMON = (
    *_WESTERN,
    *(f"cp{number}" for number in (874, 932, 949, 1250, 1251, *range(1253, 1258))),
    *("iso8859-2", "koi8-r", "mac-roman", "euc-jp", "gb18030", "big5"),
)
# A few words are little evidence, and far more files are in Windows' Western code page than in
# any other legacy one.
_ODDS = {"cp1252": 2}
_BOMS = {  # UTF-32's starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_IN_NO_TEXT = bytes(6)  # even UTF-32 has at most five NULs in a row
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_PUNCTUATION = b"\x85\x91\x92\x93\x94\x96\x97\xb0"  # cp1252's dots, quotes, dashes, degree
_IN_A_WORD = re.compile(rb"[\x80-\xff](?:(?=[A-Za-z\x80-\xff])|(?<=[A-Za-z\x80-\xff].))")


@dataclass(frozen=True)
class Encoding:
    """A codec that adds and strips no BOM by itself, and the file's BOM if it has one."""

    codec: str = "utf-8"
    bom: bytes = b""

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


def detect(data: bytes) -> Encoding | None:
    """Return the encoding of a file or of a piece of one, or None if it is not text."""
    if data.startswith(tuple(_BOMS)):
        return next(Encoding(codec, bom) for bom, codec in _BOMS.items() if data.startswith(bom))
    if data.find(_IN_NO_TEXT, 0, 1024) >= 0:  # most binaries, at no cost
        return None
    start = 0
    if data.find(0, 0, SAMPLE_BYTES) < 0:
        if data.isascii() or _is_utf8(data):  # nearly every file, at no cost
            return UTF8
        first = _NOT_ASCII.search(data)
        start = max(0, first.start() - SAMPLE_BYTES // 2) if first else 0
    import chardet  # noqa: PLC0415  (a quicker start)

    # It has no option for this: it takes a log's colour codes for binary data.
    sample = data[start : start + SAMPLE_BYTES].replace(b"\x1b[", b"  ")
    # One accent, punctuation, or a `£` that stands alone is no evidence of another alphabet.
    letters = (found[0] for found in _IN_A_WORD.finditer(sample) if found[0] not in _PUNCTUATION)
    one = next(letters, None)
    likely = _COMMON if any(other != one for other in letters) else _WESTERN
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=likely, compat_names=False
    )
    best = max(guesses, key=lambda one: one["confidence"] * _ODDS.get(one["encoding"] or "", 1))
    codec = best["encoding"]
    return Encoding(codecs.lookup(codec).name) if codec else None


def _is_utf8(data: bytes) -> bool:
    """Return whether data is UTF-8, allowing for a few stray bytes and a cut last character."""
    text, used = codecs.utf_8_decode(data, "ignore", len(data) < SAMPLE_BYTES)
    stray = used - len(text.encode())
    return not stray or stray * 2 <= len(text) - len(text.encode("ascii", "ignore"))


def line_end(text: str) -> str:
    """Return the line end that most lines of a text have."""
    if "\r" not in text:
        return "\n"
    lines = text.count("\n")
    if not lines:
        return "\r"
    return "\r\n" if text.count("\r\n") * 2 > lines else "\n"


def to_utf8(data: bytes) -> bytes | None:
    """Return a whole file as UTF-8 with LF line ends, or None if it is not text."""
    if not data.isascii() or 0 in data:
        if not (encoding := detect(data)):
            return None
        data = data.removeprefix(encoding.bom)
        if encoding.codec != UTF8.codec:
            data = data.decode(encoding.codec, "replace").encode()
    return with_lf(data, old_mac=b"\n" not in data) if b"\r" in data else data


def with_lf(data: bytes, *, old_mac: bool) -> bytes:
    """Turn CRLF into LF. For a file from an old Mac, turn a lone CR into LF too."""
    if b"\r" not in data:
        return data
    data = data.replace(b"\r\n", b"\n")
    return data.replace(b"\r", b"\n") if old_mac else data
