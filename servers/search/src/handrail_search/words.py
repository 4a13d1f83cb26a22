"""The words that SQLite's tokenizer cannot see: inside `camelCase`, Chinese or Japanese."""

import functools
import itertools
import re
import string
import unicodedata
from collections.abc import Iterable

_UNSPACED = (
    "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_RUN = re.compile(f"[{_UNSPACED}]+|[^\\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_LETTERS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_CASES = bytes.maketrans(
    (string.ascii_letters + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"a" * 10
)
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
        chunks: Iterable[bytes] = text.encode().translate(_NOT_LETTERS).split()
    else:  # most passages, and most words in the others, are passed over with no call for each
        plain = text.encode("ascii", "replace")
        if b"aA" not in (cases := plain.translate(_CASES)) and b"AAaa" not in cases:
            return ""
        chunks = itertools.filterfalse(bytes.islower, plain.translate(_NOT_LETTERS).split())
    return " ".join(filter(None, map(_hidden_in, dict.fromkeys(chunks))))


@functools.lru_cache(maxsize=50_000)
def _hidden_in(chunk: bytes) -> str:
    text = chunk.decode()
    if text.isascii() and len(text) > _LONGEST_WORD:
        return ""
    words = [part for word in words_of(text) for part in humps(word)]
    # A pair begins with each character but a run's last, which a search for one must find too.
    last = [run[-1] for run in _RUN.findall(text) if is_unspaced(run)]
    return "" if words == [text] and not last else " ".join(words + last)
