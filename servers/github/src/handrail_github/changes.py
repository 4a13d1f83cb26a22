"""What a commit should do to one file, and the bytes that come of it."""

import base64
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from handrail_core import HandrailError, InvalidInputError
from handrail_core.text import editing
from handrail_core.text.decoding import detect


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
        """No byte outside the edits changes, whatever the encoding and the line ends."""
        if not (encoding := detect(data)):
            problem = f"{self.path!r} is not text."
            raise InvalidInputError(problem, "Send its whole content, in base64.")
        edits = [
            editing.Edit(old_text=e.old_text, new_text=e.new_text, replace_all=e.replace_all)
            for e in self.edits
        ]
        try:
            return editing.apply_edits(data, encoding, edits).data
        except HandrailError as error:
            raise type(error)(f"{self.path!r}: {error.problem}", error.hint) from None
