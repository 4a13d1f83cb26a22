"""GitHub's JSON, read tolerantly: real replies lack fields that its own schema requires."""

from dataclasses import dataclass, field
from typing import Any


class Record(dict[str, Any]):
    """An object whose fields are read by a dotted path. A missing or null one is empty."""

    def at(self, path: str) -> Any:
        value: Any = self
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        value = self.at(path)
        return "" if value is None else str(value)

    def number(self, path: str) -> int:
        value = self.text(path)
        return int(value) if value.isdecimal() else 0

    def child(self, path: str) -> "Record":
        return record(self.at(path))

    def children(self, path: str) -> list["Record"]:
        return records(self.at(path))

    def names(self, path: str, name: str) -> list[str]:
        """One field of each object in a list, such as the `login` of each of the `assignees`."""
        return [child.text(name) for child in self.children(path)]

    @property
    def author(self) -> str:
        """A deleted account is null, and GitHub's pages call it ghost."""
        return self.text("user.login") or self.text("actor.login") or "ghost"

    @property
    def repository(self) -> str:
        """`owner/name` of the repository that a search result or a linked issue belongs to."""
        in_url = "/".join(self.text("repository_url").split("/")[-2:])
        return self.text("full_name") or self.text("repository.full_name") or in_url


def record(value: Any) -> Record:
    return Record(value) if isinstance(value, dict) else Record()


def records(value: Any) -> list[Record]:
    listed = value if isinstance(value, list) else []
    return [Record(item) for item in listed if isinstance(item, dict)]


@dataclass
class Listing:
    """Some items of a list, and what the reader must know of the others."""

    items: list[Record]
    rest: str = ""
    """The argument that fetches what follows, such as `page=2`. Empty at the end."""
    notes: list[str] = field(default_factory=list)


def given(**fields: Any) -> dict[str, Any]:
    """A request's body, without the fields that were left out."""
    return {name: value for name, value in fields.items() if value is not None}
