"""What a commit should do to one file, and the bytes that come of it."""

import base64
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from handrail_core.errors import ConflictError, InvalidInputError, NotFoundError
from handrail_core.files.text import detect, line_end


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
            if not (encoding := detect(data)):
                raise UnicodeError  # noqa: TRY301  (the same answer as for a broken text)
            text = encoding.decode(data.removeprefix(encoding.bom))
            for number, edit in enumerate(self.edits):
                text = _replace(text, edit, f"edits[{number}] of {self.path!r}")
            return encoding.bom + encoding.encode(text)
        except UnicodeError:
            problem = f"{self.path!r} is not text, or its encoding cannot hold the new text."
            raise InvalidInputError(problem, "Send its whole content.") from None


def _replace(text: str, edit: Edit, which: str) -> str:
    if not edit.old_text:
        raise InvalidInputError(f"{which}: oldText is empty.", "Quote a line beside the new text.")
    ending = line_end(text)
    old, new = (
        part.replace("\r\n", "\n").replace("\n", ending) for part in (edit.old_text, edit.new_text)
    )
    if old not in text:  # a file may mix its line ends
        old, new = edit.old_text, edit.new_text
    if (first := text.find(old)) < 0:
        raise NotFoundError(
            f"{which}: oldText is not in the file. Nothing was committed.",
            "Read the file on this branch, and copy the text exactly.",
        )
    if not edit.replace_all and (second := text.find(old, first + 1)) >= 0:
        lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (first, second))
        raise ConflictError(
            f"{which}: oldText stands more than once, at lines {lines}. Nothing was committed.",
            "Add the lines around it to pick one, or set replaceAll.",
        )
    return text.replace(old, new)
