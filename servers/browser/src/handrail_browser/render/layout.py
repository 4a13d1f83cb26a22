"""What a snapshot and Markdown have in common: text, headings, lists and tables."""

from collections.abc import Callable

from handrail_browser.outline import Node
from handrail_browser.render.text import HARD_SPACE, clean, finish, lines_of, one_line

_WIDEST_SPAN = 50
_LONGEST_CELL = 3000
"""A longer one holds an article, which keeps its lines."""

_Part = tuple[tuple[int, int], str]
"""A cell's span and its text."""


class Layout:
    """Each kind of node is written by the method `on_<kind>`, or else as its children are."""

    def __init__(self) -> None:
        self._spanning: dict[int, tuple[int, str]] = {}
        """For each column that a cell above reaches into: how many more rows, and its text."""

    def render(self, root: Node) -> str:
        return finish(self.write(root))

    def write(self, node: str | Node) -> str:
        if isinstance(node, str):
            return clean(node)
        writer: Callable[[Node], str] = getattr(self, f"on_{node.kind}", self.inside)
        return writer(node)

    def inside(self, node: Node) -> str:
        return "".join([self.write(child) for child in node.children])

    def on_heading(self, node: Node) -> str:
        text = one_line(self.inside(node))
        return text and f"\n{'#' * min(node.level, 6)} {text}\n"

    def bullet(self, item: Node) -> str:
        return f"{clean(item.name)}." if item.name else "-"

    def on_sup(self, node: Node) -> str:
        """10² must not read as 102."""
        text = self.inside(node)
        return f"^{text}" if text[:1].isdigit() or text[:1] in ("-", "\N{MINUS SIGN}") else text

    def on_struck(self, node: Node) -> str:
        return self.wrapped("~~", node)

    def wrapped(self, mark: str, node: Node) -> str:
        text = self.inside(node)
        if not (words := text.strip()) or len(lines_of(words)) > 1:
            return text
        return text.replace(words, f"{mark}{one_line(words)}{mark}", 1)

    def preformatted(self, node: Node) -> str:
        return self.inside(node).expandtabs(4).replace(" ", HARD_SPACE)

    def on_table(self, node: Node) -> str:
        around, self._spanning = self._spanning, {}
        text = self.inside(node)
        self._spanning = around
        return text

    def on_row(self, node: Node) -> str:
        if node.holds("row", "pre"):  # a table that only lays the page out
            return "\n".join(map(self.write, node.children))
        parts = self._parts(node)
        if any(len(text) > _LONGEST_CELL for _, text in parts):
            return "\n".join(text for _, text in parts)
        cells = self._cells(parts)
        return self.row(cells) if any(cells) else ""

    def row(self, cells: list[str]) -> str:
        return f"\n{'|'.join(cells)}\n"

    def spanned(self, text: str) -> str:
        """What stands in the further places of a cell that takes several."""
        return text

    def _cells(self, parts: list[_Part]) -> list[str]:
        """Its text by column, so that each value stays under its heading."""
        above, self._spanning = self._spanning, {}
        cells: list[str] = []

        def place(text: str, rows: int) -> None:
            if rows > 1:
                self._spanning[len(cells)] = rows - 1, self.spanned(text)
            cells.append(text)

        def pass_spanned() -> None:
            while reaching := above.get(len(cells)):
                place(reaching[1], reaching[0])

        for (rows, columns), written in parts:
            text = one_line(written).replace("|", "\\|")
            pass_spanned()
            place(text, rows)
            for _ in range(min(columns, _WIDEST_SPAN) - 1):
                place(self.spanned(text), rows)
        pass_spanned()
        return cells

    def _parts(self, row: Node) -> list[_Part]:
        parts = []
        for child in row.children:
            if isinstance(child, Node) and child.kind != "cell" and child.holds("cell"):
                # The row itself can be clicked: its ref goes before its first cell.
                (span, first), *rest = self._parts(child)
                parts += [(span, f"{self.mark(child)} {first}"), *rest]
            elif isinstance(child, Node):
                parts.append((child.span, self.write(child)))
            elif child.strip():
                parts.append(((1, 1), self.write(child)))
        return parts

    def mark(self, _: Node) -> str:
        """What shows that a whole row is a control."""
        return ""
