"""Chooses the encoding and line ends in which new text goes into a file."""

import re

from handrail_core import InvalidInputError
from handrail_core.text.decoding import SAMPLE_BYTES, Encoding, detect, line_end, named
from handrail_core.text.editing import encode

# Where another code page has one of its letters, that letter nearly always has the same byte.
_SAFE_GUESS = "cp1252"
_GUESS_NOTE = re.compile(r"\[Read as [\w-]+, a guess\.[^]]*\]\s*\Z")


def refuse_guess_note(content: str) -> None:
    """Raise if content ends in the note that follows a file which was read by a guess."""
    if _GUESS_NOTE.search(content[-200:]):
        raise InvalidInputError(
            "the content ends in this server's note on its encoding. Nothing was written.",
            "Leave that note out.",
        )


def encoding_of(path: str, data: bytes, name: str | None = None) -> Encoding:
    """Return the encoding that the caller named, or the file's own. Raise if it is not text."""
    encoding = named(name, data) if name else detect(data)
    if not encoding or data.startswith(b"%PDF-"):  # a PDF can look like text
        raise InvalidInputError(
            f"{path!r} is not a text file, and writing text would ruin it.",
            "To replace it anyway, delete it first.",
        )
    return encoding


def check_guess(path: str, encoding: Encoding, old_text: str, new_text: str) -> None:
    """Refuse to bring a new character into a file whose encoding is only a guess.

    A character that the file already has gets the bytes that it has there, so it is safe even if
    the guess is wrong.
    """
    if not encoding.is_guess or encoding.codec == _SAFE_GUESS:
        return
    unseen = [char for char in set(new_text) if not char.isascii() and char not in old_text]
    if unseen:
        raise InvalidInputError(
            f"{path!r} may be in {encoding}, but if that guess is wrong, {min(unseen)!r} would be"
            " saved as another character. Nothing was changed.",
            f'If the file reads right, set encoding="{encoding}" in edit_file or write_file.'
            " If not, set its real encoding, such as cp1252.",
        )


def encode_like(
    path: str, old: bytes, content: str, name: str | None
) -> tuple[bytes, Encoding, str]:
    """Encode `content` like the file's `old` bytes. Return it with the encoding and line end.

    Content that has CRs of its own keeps its line ends.
    """
    encoding = encoding_of(path, old, name)
    old_encoding = (detect(old) or encoding) if name else encoding
    if encoding.is_guess:
        check_guess(path, encoding, old.decode(encoding.codec, "replace"), content)
    ending = "\n"
    if "\r" not in content:
        ending = line_end(old[:SAMPLE_BYTES].decode(old_encoding.codec, "replace"))
    text = content.removeprefix("\ufeff") if encoding.bom else content
    return encode(text.replace("\n", ending), encoding), encoding, ending
