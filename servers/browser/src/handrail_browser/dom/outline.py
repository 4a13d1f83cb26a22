"""The outline of a rendered page: a tree of what has meaning, as `js/capture.js` builds it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

INDENTATION = "\u2007"
"""A mark in text, for a space at the start of a line that must be kept."""
GAP = "\x1f"
"""A mark in text, which becomes a space if it falls between two words."""

Address = tuple[str, int]
"""The id of a document, and the id of an element in it."""


@dataclass(slots=True)
class Node:
    """A control, a frame, an image, or one of the structures that `js/outline.js` lists.

    A "partial" node follows a list of which only a part is drawn. A "block" holds the rows of a
    long list, as `js/blocks.js` explains.
    """

    kind: str
    children: "list[str | Node]" = field(default_factory=list)
    """Further nodes, and text in which a newline ends a block."""
    name: str = ""
    """The accessible name. For an item of an ordered list, its number or letter."""
    url: str = ""

    id: int = 0
    """The id of a control, a frame or a block in its document."""
    ref: str = ""
    role: str = ""
    states: tuple[str, ...] = ()
    value: str = ""
    hint: str = ""
    """What an icon or a class suggests, if a control has no words."""
    placeholder: str = ""
    problem: str = ""
    """A field's validation message, or why a frame could not be read."""
    options: tuple[str, ...] = ()
    box: tuple[int, ...] = ()
    """A control's x, y, width and height, if they were asked for."""

    level: int = 1
    """The level of a heading."""
    span: tuple[int, int] = (1, 1)
    """How many rows and columns a cell takes."""

    reused: bool = False
    """Whether the page left a block's children out, because the last capture has them."""
    written: dict[tuple[bool, bool], str] | None = None
    """A block's text in a snapshot, by the state of the writer."""

    def descendants(self, *kinds: str) -> "Iterator[Node]":
        """Yield the nodes of these kinds below this one, in reading order."""
        stack = list(reversed(self.children))
        while stack:
            node = stack.pop()
            if isinstance(node, Node):
                stack.extend(reversed(node.children))
                if node.kind in kinds:
                    yield node

    def contains(self, *kinds: str) -> bool:
        """Return whether there is a node of one of these kinds below this one."""
        for child in self.children:
            if isinstance(child, Node) and (child.kind in kinds or child.contains(*kinds)):
                return True
        return False


@dataclass(slots=True)
class Looks:
    """How the last action changed the look of the page."""

    changed: bool
    gained_classes: list[tuple[str, str]]
    """The text of each small element that gained classes, and those classes."""
    selection: str
    """The text that was selected."""


@dataclass(slots=True)
class Document:
    """The content of one frame."""

    id: str
    version: str
    """It differs once the document may have changed, as `js/versions.js` explains."""
    title: str
    status: int
    """The HTTP status that the document came with."""
    media_type: str
    children: list[str | Node]
    transient_texts: list[str]
    """Texts that appeared and disappeared again while the last action settled."""
    looks: Looks
    timer_seconds: int
    """In how long the last of the timers is due that the last action set and did not wait for."""
    passwords: list[tuple[Address, str]]
    """The address and the value of each password field that is filled."""
    frame_versions: dict[Any, str] = field(default_factory=dict)
    """By frame, the version of this document and of each one inside it."""

    @property
    def root(self) -> Node:
        """A node that holds the whole content."""
        return Node("page", self.children)
