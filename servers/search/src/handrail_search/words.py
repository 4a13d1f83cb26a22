"""The words that SQLite's tokenizer cannot see: inside `camelCase`, Chinese or Japanese."""

import functools
import itertools
import re
import string
import unicodedata

_UNSPACED = (
    "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_RUN = re.compile(f"[{_UNSPACED}]+|[^\\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_LETTERS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
# A text's shape: `A` for a capital, `a` for another letter or a digit, and a space for all else.
_SHAPES = b"".join(
    b"A" if byte.isupper() else b"a" if byte.isalnum() else b" "
    for byte in (bytes([number]) for number in range(256))
)
_FROM_A_HUMP = re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)[aA]*")
_BEYOND_ASCII = re.compile(r"[^\x00-\xa0\u2000-\u206f]")  # and beyond typographic punctuation
_LONGEST_WORD = 60  # longer ones are data, such as base64


def words_of(text: str) -> list[str]:
    """Runs of letters and digits. A script without spaces comes in overlapping pairs."""
    words: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text)):
        words += map("".join, itertools.pairwise(run)) if is_unspaced(run) and run[1:] else [run]
    return words


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def humps(word: str) -> list[str]:
    """`parseHTTPConfig` as its three words."""
    return _HUMP.split(word)


def hidden_words(text: str) -> str:
    """What to index beside a text, so that all of its words can be found."""
    if not text.isascii() and _BEYOND_ASCII.search(text):
        chunks = text.encode().translate(_NOT_LETTERS).split()
    else:  # only a word with a hump hides any, and the others are passed over with no call for each
        plain = text.encode("ascii", "replace")
        shape = plain.translate(_SHAPES)
        if not (first := _FROM_A_HUMP.search(shape)):
            return ""
        chunks = [
            plain[shape.rfind(b" ", 0, found.start()) + 1 : found.end()]
            for found in _FROM_A_HUMP.finditer(shape, first.start())
        ]
    return " ".join(filter(None, map(_hidden_in, dict.fromkeys(chunks))))


@functools.lru_cache(maxsize=50_000)
def _hidden_in(chunk: bytes) -> str:
    text = chunk.decode()
    if text.isascii():
        words = humps(text) if len(text) <= _LONGEST_WORD else []
        return " ".join(words) if words[1:] else ""
    words = [part for word in words_of(text) for part in humps(word)]
    # A pair begins with each character but a run's last, which a search for one must find too.
    last = [run[-1] for run in _RUN.findall(text) if is_unspaced(run)]
    return "" if words == [text] and not last else " ".join(words + last)
