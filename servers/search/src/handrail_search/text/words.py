"""The words that SQLite's tokenizer cannot see: in `camelCase`, `C++`, Chinese or Thai."""

import functools
import itertools
import re
import string
import unicodedata

_UNSPACED = (
    "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Myanmar and Khmer
)
_ASCII_RUN = re.compile("[A-Za-z0-9]+")
_LAST_MARK = 0x1E950
# Marks that people leave out when they type: the vowels of Hebrew and Arabic, Arabic's stretching
# line, joiners, the selector after an emoji, and Greek's accents.
_OPTIONAL_MARKS = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\xad\u200c\u200d\ufe0e\ufe0f]"
    "|(?<=[\u0391-\u03c9])[\u0300-\u036f]+"
)
# Names that differ only in their signs, and the word that stands for each in the index.
SIGNED_NAMES = {"C#": "csharp", "F#": "fsharp", "C": "cunsigned"}
PLUS_PLUS = "plusplus"
"""Stands for the signs in `C++`, `g++` or `Notepad++`."""
_SIGNED_NAME = re.compile(
    r"(?<![\w+#])(?:[a-z]++\+\+|[cf]#(?![a-z])|c(?![\w+#]))", re.IGNORECASE | re.ASCII
)
_MAY_BE_SIGNED = re.compile(r"C(?<!\wC)(?!\w)", re.ASCII)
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
_RAISED = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_MAX_WORD_CHARS = 60  # longer ones are data, such as base64


def words_of(text: str) -> list[str]:
    """Return the runs of letters and digits. A script without spaces gives overlapping pairs."""
    words: list[str] = []
    for run in _runs(text):
        if is_unspaced(run) and len(run) > 1:
            words += ["".join(pair) for pair in itertools.pairwise(run)]
        else:
            words.append(run)
    return words


def _runs(text: str) -> list[str]:
    """Return the runs of letters, digits and marks, without the marks that are optional."""
    if text.isascii():
        return _ASCII_RUN.findall(text)
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
    return _run_pattern().findall(unicodedata.normalize("NFC", plain))


@functools.cache
def _run_pattern() -> re.Pattern[str]:
    r"""Compile the pattern for a run. `\w` leaves out marks, such as the vowels of Hindi."""
    characters = map(chr, range(_LAST_MARK))
    marks = "".join(one for one in characters if unicodedata.category(one).startswith("M"))
    return re.compile(rf"[{_UNSPACED}]+|(?:(?![{_UNSPACED}])(?:[^\W_]|[{marks}]))+")


def spell_signed_names(text: str) -> str:
    """Replace `C++` and the like with the words that stand for them. A plain `C` stays too."""

    def spell(found: re.Match[str]) -> str:
        word = _word_for(found[0])
        return word if len(found[0]) > 1 else f"{found[0]} {word}"

    return _SIGNED_NAME.sub(spell, text)


def _word_for(signed_name: str) -> str:
    return SIGNED_NAMES.get(signed_name.upper()) or signed_name.lower().replace("++", PLUS_PLUS)


def _signed_names_in(text: str) -> list[str]:
    """Return the word for each `C`, `C++`, `C#` or `F#`. Most texts are ruled out quickly."""
    if "++" in text or "c#" in text or "F#" in text or _MAY_BE_SIGNED.search(text):
        return [_word_for(name) for name in _SIGNED_NAME.findall(text) if name != "c"]
    return []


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
    return " ".join(words for words in [*found, *_signed_names_in(text)] if words)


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
    if _RAISED.search(text):  # the mark of a footnote is not a part of the word before it
        words += words_of(_RAISED.sub(" ", text))
    # Every character starts a pair except the last of a run, so that one is indexed by itself.
    last = [run[-1] for run in _runs(text) if is_unspaced(run)]
    return "" if words == [text] and not last else " ".join(words + last)
