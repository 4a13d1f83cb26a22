"""A rendered page as a tree with no wrappers, as `page/capture.js` reads it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

GAP = "\x1f"
"""In text: a space, if it falls between two words."""


@dataclass(slots=True)
class Node:
    """A control, a frame, an image, or structure that gives text its meaning."""

    kind: str
    children: "list[str | Node]" = field(default_factory=list)
    """Text, in which a newline ends a block, and further nodes."""
    name: str = ""
    """Of an item, its number or letter."""
    url: str = ""

    id: int = 0
    """What its document calls a control or a frame."""
    ref: str = ""
    role: str = ""
    states: tuple[str, ...] = ()
    value: str = ""
    hint: str = ""
    """What an icon or a class suggests, if a control has no words."""
    placeholder: str = ""
    problem: str = ""
    options: tuple[str, ...] = ()
    box: tuple[int, ...] = ()

    level: int = 1
    span: tuple[int, int] = (1, 1)
    """The rows and columns that a cell takes."""

    def descendants(self, *kinds: str) -> "Iterator[Node]":
        """The nodes of these kinds below this one, in reading order."""
        ahead = self.children[::-1]
        while ahead:
            if isinstance(node := ahead.pop(), Node):
                ahead += node.children[::-1]
                if node.kind in kinds:
                    yield node

    def holds(self, *kinds: str) -> bool:
        for child in self.children:
            if isinstance(child, Node) and (child.kind in kinds or child.holds(*kinds)):
                return True
        return False


@dataclass(slots=True)
class Document:
    """One frame's content."""

    id: str
    title: str
    status: int
    children: list[str | Node]
    glimpses: list[str]
    """Words that came and went while the last action settled."""
    passwords: list[tuple[tuple[str, int], str]]
    """The place and the value of each password field that has one."""

    @property
    def root(self) -> Node:
        return Node("page", self.children)
