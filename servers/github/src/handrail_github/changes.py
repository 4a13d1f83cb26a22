"""What a commit should do to one file, and the bytes that come of it."""

import base64
import re
from bisect import bisect_left
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from handrail_core.errors import HandrailError, InvalidInputError
from handrail_core.files.matching import find_replacements
from handrail_core.files.text import Encoding, detect, line_end


class Edit(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    old_text: str = Field(alias="oldText")
    new_text: str = Field(alias="newText")
    replace_all: bool = Field(default=False, alias="replaceAll")


class Change(BaseModel):  # noqa: D101
    path: str
    content: str | None = None
    encoding: Literal["utf-8", "base64"] | None = None
    edits: list[Edit] = []
    delete: bool = False
    mode: Literal["100644", "100755", "120000"] | None = None
    sha: str | None = Field(default=None, description="As read: refuse if it has changed since.")

    @field_validator("mode", mode="before")
    @classmethod
    def _mode_as_text(cls, mode: object) -> object:
        return str(mode) if isinstance(mode, int) else mode

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        actions = (self.content is not None) + bool(self.edits) + self.delete
        if actions > 1 or not (actions or self.mode):
            raise ValueError("give one of content, edits and delete, or a mode alone")
        return self

    @property
    def replaces_all(self) -> bool:
        return self.delete or self.content is not None

    @property
    def clean_path(self) -> str:
        path = self.path.removeprefix("./").removeprefix("/")
        if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
            raise InvalidInputError(f"{self.path[:200]!r} is not the path of a file in git.")
        return path

    def new_bytes(self) -> bytes:
        """The whole content that was given."""
        if self.encoding != "base64":
            return (self.content or "").encode()
        try:
            return base64.b64decode("".join((self.content or "").split()), validate=True)
        except ValueError:
            raise InvalidInputError(f"the content of {self.path!r} is not base64.") from None

    def edited(self, data: bytes) -> bytes:
        """Each edit sees the result of those before it. The encoding and line ends stay."""
        try:
            text, encoding = _decoded(data)
            for number, edit in enumerate(self.edits):
                try:
                    text = _replaced(text, edit)
                except HandrailError as error:
                    problem = f"edits[{number}] of {self.path!r}: {error.problem}"
                    raise type(error)(f"{problem} Nothing was committed.", error.hint) from None
            return encoding.bom + encoding.encode(text)
        except UnicodeError:
            problem = f"{self.path!r} is not text, or its encoding cannot hold the result."
            raise InvalidInputError(problem, "Send its whole content, in base64.") from None


def _decoded(data: bytes) -> tuple[str, Encoding]:
    """Only if the text gives the same bytes back: some encodings have two codes for a character."""
    if encoding := detect(data):
        text = encoding.decode(data.removeprefix(encoding.bom))
        if encoding.bom + encoding.encode(text) == data:
            return text, encoding
    raise UnicodeError


def _replaced(text: str, edit: Edit) -> str:
    """The edit is matched with LF line ends. Those outside it stay, even in a file of both."""
    ending = line_end(text)
    plain, old, new = (
        part.replace("\r\n", "\n").replace(ending, "\n")
        for part in (text, edit.old_text, edit.new_text)
    )
    shortened = [crlf.start() - n for n, crlf in enumerate(re.finditer("\r\n", text))]
    pieces, at = [], 0
    for start, end, inserted in find_replacements(plain, old, new, everywhere=edit.replace_all):
        pieces += [text[at : start + bisect_left(shortened, start)], inserted.replace("\n", ending)]
        at = end + bisect_left(shortened, end)
    return "".join([*pieces, text[at:]])
