"""What a commit should do to one file, and the bytes that result."""

import base64
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from handrail_core import HandrailError, InvalidInputError
from handrail_core.last_seen import refuse_cut_content
from handrail_core.text.decoding import detect
from handrail_core.text.editing import Edit
from handrail_github.operations.replacing import apply_whole_edits

_FORBIDDEN_PATH_PARTS = ("", ".", "..", ".git")


# One entry of `files` in push_files. A docstring here would be sent in the tool's schema.
class FileChange(BaseModel):  # noqa: D101
    path: str
    content: str | None = None
    encoding: Literal["utf-8", "base64"] | None = None
    edits: list[Edit] = []
    delete: bool = False
    mode: Literal["100644", "100755", "120000"] | None = None
    sha: str | None = Field(default=None, description="The sha you read. Refuse if it has changed.")

    @field_validator("mode", mode="before")
    @classmethod
    def _accept_number_as_mode(cls, mode: object) -> object:
        """Accept `100755` as well as `"100755"`."""
        return str(mode) if isinstance(mode, int) else mode

    @model_validator(mode="after")
    def _require_one_action(self) -> Self:
        """Refuse a change that asks for several actions, or for nothing."""
        actions = [self.content is not None, bool(self.edits), self.delete].count(True)
        if actions > 1 or (actions == 0 and not self.mode):
            raise ValueError("give one of content, edits and delete, or a mode alone")
        return self

    @property
    def replaces_whole_file(self) -> bool:
        """Whether the change discards all of the file's old content."""
        return self.delete or self.content is not None

    @property
    def git_path(self) -> str:
        """The path as git stores it. Raises InvalidInputError if git cannot store it."""
        path = self.path.removeprefix("./").removeprefix("/")
        parts = path.lower().split("/")
        if "\0" in path or any(part in _FORBIDDEN_PATH_PARTS for part in parts):
            raise InvalidInputError(f"{self.path[:200]!r} is not the path of a file in git.")
        return path

    def content_bytes(self) -> bytes:
        """Return `content` as bytes, decoded from base64 if that is its encoding."""
        content = self.content or ""
        if self.encoding != "base64":
            refuse_cut_content(content)
            return content.encode()
        try:
            return base64.b64decode("".join(content.split()), validate=True)
        except ValueError:
            raise InvalidInputError(f"the content of {self.path!r} is not base64.") from None

    def apply_edits_to(self, data: bytes) -> bytes:
        """Return the file's bytes after the edits. Its encoding and line ends are kept."""
        encoding = detect(data)
        if not encoding:
            raise InvalidInputError(
                f"{self.path!r} is not text.", "Send its whole content, in base64."
            )
        try:
            return apply_whole_edits(data, encoding, self.edits)
        except HandrailError as error:  # A commit can change many files, so name this one.
            raise type(error)(f"{self.path!r}: {error.problem}", error.hint) from None
