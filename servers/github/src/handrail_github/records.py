"""Containers for GitHub's JSON that tolerate missing fields.

Real responses lack fields that GitHub's own schema requires, so strict models would reject them.
"""

from dataclasses import dataclass, field
from typing import Any


class Record(dict[str, Any]):
    """A JSON object whose fields are read by a dotted path, such as `head.repo.full_name`.

    A field that is missing or null reads as an empty value.
    """

    def value(self, path: str) -> Any:
        """Return the field as it is, or None if it is missing."""
        value: Any = self
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        """Return the field as a string, or "" if it is missing."""
        value = self.value(path)
        return "" if value is None else str(value)

    def number(self, path: str) -> int:
        """Return the field as a whole number, or 0 if it is missing or is not one."""
        text = self.text(path)
        return int(text) if text.isdecimal() else 0

    def child(self, path: str) -> "Record":
        """Return the object in the field, or an empty one."""
        return to_record(self.value(path))

    def children(self, path: str) -> list["Record"]:
        """Return the objects in a field that holds a list."""
        return to_records(self.value(path))

    def texts(self, path: str, name: str) -> list[str]:
        """Return one field of each object in a list, such as the `login` of the `assignees`."""
        return [child.text(name) for child in self.children(path)]

    @property
    def author(self) -> str:
        """The author's login. A deleted account is null, and GitHub's pages call it `ghost`."""
        login = self.text("user.login") or self.text("actor.login") or self.text("author.login")
        return login or "ghost"

    @property
    def is_by_bot(self) -> bool:
        """Whether the author is an app, and not a person."""
        return self.text("user.type") == "Bot" or self.author.endswith("[bot]")

    @property
    def repository(self) -> str:
        """The `owner/name` of this repository, or of the one that this item belongs to."""
        name_in_url = "/".join(self.text("repository_url").split("/")[-2:])
        return self.text("full_name") or self.text("repository.full_name") or name_in_url


@dataclass
class Listing:
    """Some or all of the items of a list, with what the reader must know about the rest."""

    items: list[Record]
    next_arguments: dict[str, object] = field(default_factory=dict)
    """The tool arguments that fetch the next items, such as `{"page": 2}`. Empty at the end."""
    notes: list[str] = field(default_factory=list)


def to_record(value: Any) -> Record:
    """Return a JSON object as a record. Any other value gives an empty record."""
    return Record(value) if isinstance(value, dict) else Record()


def to_records(value: Any) -> list[Record]:
    """Return the objects in a JSON list as records. Any other value gives an empty list."""
    if not isinstance(value, list):
        return []
    return [Record(item) for item in value if isinstance(item, dict)]


def without_none(**fields: Any) -> dict[str, Any]:
    """Return the fields that are not None, to use as the body of a request."""
    return {name: value for name, value in fields.items() if value is not None}
