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
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PUNCTUATION_TO_SPACES = bytes.maketrans(
    string.punctuation.encode(), b" " * len(string.punctuation)
)
# A text's shape: `A` for a capital, `a` for another letter or a digit, and a space for all else.
_SHAPES = b"".join(
    b"A" if byte.isupper() else b"a" if byte.isalnum() else b" "
    for byte in (bytes([number]) for number in range(256))
)
_SHAPE_AFTER_A_BOUNDARY = re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)[aA]*")
_BEYOND_ASCII = re.compile(r"[^\x00-\xa0\u2000-\u206f]")  # and beyond typographic punctuation
_MAX_WORD_CHARS = 60  # longer ones are data, such as base64


def words_of(text: str) -> list[str]:
    """Return the runs of letters and digits. A script without spaces gives overlapping pairs."""
    words: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text)):
        if is_unspaced(run) and len(run) > 1:
            words += ["".join(pair) for pair in itertools.pairwise(run)]
        else:
            words.append(run)
    return words


def is_unspaced(word: str) -> bool:
    """Return whether a word is in a script that puts no spaces between words."""
    return _IS_UNSPACED.match(word) is not None


def split_camel_case(word: str) -> list[str]:
    """Split `parseHTTPConfig` into `parse`, `HTTP` and `Config`."""
    return _CAMEL_CASE_BOUNDARY.split(word)


def hidden_words(text: str) -> str:
    """Return the extra words to index beside a text, so that all of its words can be found."""
    if not text.isascii() and _BEYOND_ASCII.search(text):
        chunks = text.encode().translate(_PUNCTUATION_TO_SPACES).split()
    else:
        chunks = _camel_case_words(text)
    found = [_hidden_in(chunk) for chunk in dict.fromkeys(chunks)]
    return " ".join(words for words in found if words)


def _camel_case_words(text: str) -> list[bytes]:
    """Return the camelCase words of an ASCII text. Searching its shape is quicker than a loop."""
    plain = text.encode("ascii", "replace")
    shape = plain.translate(_SHAPES)
    words = []
    for found in _SHAPE_AFTER_A_BOUNDARY.finditer(shape):
        word_start = shape.rfind(b" ", 0, found.start()) + 1
        words.append(plain[word_start : found.end()])
    return words


@functools.lru_cache(maxsize=50_000)
def _hidden_in(chunk: bytes) -> str:
    """Return the words inside one chunk of text, or nothing if the tokenizer sees them already."""
    text = chunk.decode()
    if text.isascii():
        words = split_camel_case(text) if len(text) <= _MAX_WORD_CHARS else []
        return " ".join(words) if len(words) > 1 else ""
    words = [part for word in words_of(text) for part in split_camel_case(word)]
    # Every character starts a pair except the last of a run, so that one is indexed by itself.
    last = [run[-1] for run in _RUN.findall(text) if is_unspaced(run)]
    return "" if words == [text] and not last else " ".join(words + last)
