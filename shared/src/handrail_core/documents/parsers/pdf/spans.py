"""A piece of text and its place on a PDF's page."""

from dataclasses import dataclass

# Distances are in heights of the text.
SAME_LINE = 0.5
SAME_EDGE = 0.15
MAX_LINE_SPACING = 2.0
MIN_PROSE_CHARS = 25


@dataclass(slots=True)
class Span:
    """Text on one line with no wide gap in it. Its place is measured along its own direction."""

    text: str
    left: float
    right: float
    baseline: float
    height: float
    angle: float = 0.0
    is_struck: bool = False
    cut_at: float | None = None
    """The right edge of its cell, if that cuts off the text."""

    @property
    def width(self) -> float:
        """From left to right."""
        return self.right - self.left

    @property
    def is_number(self) -> bool:
        """Whether it has no letter."""
        return not any(map(str.isalpha, self.text))

    def is_beside(self, other: "Span") -> bool:
        """Return whether two spans are on one line."""
        reach = SAME_LINE * min(self.height, other.height)
        return self.angle == other.angle and abs(self.baseline - other.baseline) <= reach

    def gap_to(self, other: "Span") -> float:
        """Return the distance between two spans from side to side, below zero if they overlap."""
        return max(other.left - self.right, self.left - other.right)

    def lines_up_with(self, other: "Span") -> bool:
        """Return whether two spans have the same left edge, or the same right one."""
        reach = SAME_EDGE * self.height
        return abs(self.left - other.left) < reach or abs(self.right - other.right) < reach


Line = list[Span]
