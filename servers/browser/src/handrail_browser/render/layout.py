"""The writing that snapshots and Markdown have in common: text, headings, bullets and tables."""

from collections.abc import Callable
from typing import NamedTuple

from handrail_browser.dom.outline import Node
from handrail_browser.render.text import (
    CLOSE_BRACKET,
    HARD_SPACE,
    OPEN_BRACKET,
    clean,
    clean_line,
    finish,
    join_lines,
    lines_of,
)

_MAX_HEADING_LEVEL = 6
_MAX_COLUMN_SPAN = 50
_MAX_CELL_CHARS = 3000
"""A longer cell holds an article, which keeps its lines."""
_TAB_WIDTH = 4


class _Cell(NamedTuple):
    """A cell's text, and how many rows and columns it takes."""

    text: str
    rows: int = 1
    columns: int = 1


def partial_notice(node: Node) -> str:
    """Say that a list draws only some of its rows, and how to see more."""
    share = f"{clean_line(node.name)} are" if node.name else "a part of this list is"
    return f"Only {share} drawn. browser_scroll on {node.ref} brings more."


class OutlineWriter:
    """Writes an outline as text.

    A node is written by the method `write_<kind>`. If there is none, only its children are.
    """

    def __init__(self) -> None:
        self._cells_from_above: dict[int, _Cell] = {}
        """By column, the cells of earlier rows that reach into the next row."""

    def render(self, root: Node) -> str:
        """Return the finished text of an outline."""
        return finish(self.write(root))

    def write(self, node: str | Node) -> str:
        """Return a node's text, which still holds marks."""
        if isinstance(node, str):
            return clean(node)
        method: Callable[[Node], str] = getattr(self, f"write_{node.kind}", self.content_of)
        return method(node)

    def content_of(self, node: Node) -> str:
        """Return the text of a node's children."""
        return "".join([self.write(child) for child in node.children])

    def write_heading(self, node: Node) -> str:
        """Write a heading as Markdown does."""
        text = join_lines(self.content_of(node))
        if not text:
            return ""
        hashes = "#" * min(node.level, _MAX_HEADING_LEVEL)
        return f"\n{hashes} {text}\n"

    def write_hint(self, node: Node) -> str:
        """Write the name of the icon that is all a cell holds."""
        return f"({clean_line(node.name)})"

    def write_partial(self, node: Node) -> str:
        """Write the note that a list draws only some of its rows."""
        return self.write_note(Node("note", name=partial_notice(node)))

    def write_note(self, node: Node) -> str:
        """Write a note of the server's on a line of its own."""
        return f"\n{OPEN_BRACKET}{clean_line(node.name)}{CLOSE_BRACKET}\n"

    def write_sup(self, node: Node) -> str:
        """Write a raised number after a caret, so that 10² does not read as 102."""
        text = self.content_of(node)
        is_number = text[:1].isdigit() or text.startswith(("-", "\N{MINUS SIGN}"))
        return f"^{text}" if is_number else text

    def write_struck(self, node: Node) -> str:
        """Write text that is struck through as Markdown does."""
        return self.surround(node, "~~")

    def write_table(self, node: Node) -> str:
        """Write a table. Cells that span rows do not reach into or out of a nested table."""
        outer_cells = self._cells_from_above
        self._cells_from_above = {}
        text = self.content_of(node)
        self._cells_from_above = outer_cells
        return text

    def write_row(self, node: Node) -> str:
        """Write a row on one line, unless its table only serves to lay out the page."""
        if node.contains("row", "pre"):
            return "\n".join(self.write(child) for child in node.children)
        cells = self._cells_of(node)
        if any(len(cell.text) > _MAX_CELL_CHARS for cell in cells):
            return "\n".join(cell.text for cell in cells)
        columns = self._arrange_in_columns(cells)
        return self.format_row(columns) if any(columns) else ""

    def format_row(self, columns: list[str]) -> str:
        """Return the line for a row that has some text."""
        return f"\n{'|'.join(columns)}\n"

    def span_filler(self, text: str) -> str:
        """Return what stands in the further rows and columns of a cell that takes several."""
        return text

    def row_control(self, _control: Node) -> str:
        """Return what shows, before the first cell, that a whole row can be clicked."""
        return ""

    def bullet(self, item: Node) -> str:
        """Return a list item's number or letter with a dot, or else a dash."""
        return f"{clean(item.name)}." if item.name else "-"

    def surround(self, node: Node, delimiter: str) -> str:
        """Put a delimiter around a node's words, unless they take several lines."""
        text = self.content_of(node)
        words = text.strip()
        if not words or len(lines_of(words)) > 1:
            return text
        return text.replace(words, f"{delimiter}{join_lines(words)}{delimiter}", 1)

    def preformatted(self, node: Node) -> str:
        """Return a node's text with all of its spaces kept."""
        return self.content_of(node).expandtabs(_TAB_WIDTH).replace(" ", HARD_SPACE)

    def _cells_of(self, row: Node) -> list[_Cell]:
        """Write each cell of a row."""
        cells = []
        for child in row.children:
            if isinstance(child, str):
                if child.strip():
                    cells.append(_Cell(self.write(child)))
            elif child.kind != "cell" and child.contains("cell"):
                # A row that can be clicked has its cells inside a control.
                first, *others = self._cells_of(child)
                cells.append(first._replace(text=f"{self.row_control(child)} {first.text}"))
                cells.extend(others)
            else:
                cells.append(_Cell(self.write(child), *child.span))
        return cells

    def _arrange_in_columns(self, cells: list[_Cell]) -> list[str]:
        """Return a row's text for each column, so that each value stays under its heading."""
        from_above = self._cells_from_above
        self._cells_from_above = {}
        columns: list[str] = []

        def add_column(text: str, rows: int) -> None:
            if rows > 1:
                self._cells_from_above[len(columns)] = _Cell(self.span_filler(text), rows - 1)
            columns.append(text)

        def add_columns_from_above() -> None:
            while len(columns) in from_above:
                cell = from_above[len(columns)]
                add_column(cell.text, cell.rows)

        for cell in cells:
            text = join_lines(cell.text).replace("|", "\\|")
            add_columns_from_above()
            add_column(text, cell.rows)
            for _ in range(1, min(cell.columns, _MAX_COLUMN_SPAN)):
                add_column(self.span_filler(text), cell.rows)
        add_columns_from_above()
        return columns
