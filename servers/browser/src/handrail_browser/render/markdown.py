"""Writes an outline as Markdown."""

import re

from handrail_browser.dom.outline import GAP, Node
from handrail_browser.render.layout import OutlineWriter
from handrail_browser.render.text import (
    BLANK_LINE,
    CLOSE_BRACKET,
    HARD_SPACE,
    OPEN_BRACKET,
    clean,
    clean_line,
    join_lines,
    lines_of,
)
from handrail_core.text.lines import shorten

_PARAGRAPH_BREAK = f"\n{BLANK_LINE}\n"
_MAX_DATA_URL_CHARS = 40
_MIN_FENCE_LENGTH = 3
_LINK_PREFIXES = ("http", "#", "mailto:", "tel:")
_LOOKS_LIKE_REF = re.compile(r"\W?e\d")


class MarkdownWriter(OutlineWriter):
    """Writes an outline as Markdown. `plain` leaves out links and emphasis, as data needs none."""

    def __init__(self, *, plain: bool = False) -> None:
        super().__init__()
        self._plain = plain
        self._table_has_header = False

    def render(self, root: Node) -> str:
        """Return the finished Markdown, with no more than one blank line in a row."""
        return re.sub(r"\n( *\n)+", "\n\n", super().render(root)).strip("\n")

    def write_control(self, node: Node) -> str:
        """Write a checkbox as `[x]`, a link as a link, and any other control as its text."""
        text = self.content_of(node)
        if node.role in ("checkbox", "radio", "switch"):
            tick = "x" if "checked" in node.states else HARD_SPACE
            return f"{GAP}{OPEN_BRACKET}{tick}{CLOSE_BRACKET} {text}"
        words = join_lines(text) or clean_line(node.name)
        if self._plain or not words or not node.url.startswith(_LINK_PREFIXES):
            return text or f"{GAP}{clean(node.value)}{GAP}"
        if node.contains("heading", "paragraph", "row"):  # A Markdown link cannot hold blocks.
            return f"{text}\n<{url_of(node)}>\n"
        return f"{GAP}{_link(words, node)}{GAP}"

    def write_image(self, node: Node) -> str:
        """Write an image with its URL, or else only its name."""
        name = clean_line(node.name)
        if self._plain or not node.url:
            return f"{GAP}{name}{GAP}"
        return f"!{_link(name, node)}"

    def write_heading(self, node: Node) -> str:
        """Write a heading between blank lines."""
        return _as_block(super().write_heading(node))

    def write_paragraph(self, node: Node) -> str:
        """Write a paragraph between blank lines."""
        return _as_block(self.content_of(node))

    def write_list(self, node: Node) -> str:
        """Write a list, and a blank line after it."""
        return self.content_of(node) + _PARAGRAPH_BREAK

    def write_item(self, node: Node) -> str:
        """Write a list item, with its later lines indented under the first."""
        lines = [line for line in lines_of(self.content_of(node)) if line != BLANK_LINE]
        if not lines:
            return ""
        bullet = f"{self.bullet(node)} "
        line_break = "\n" + HARD_SPACE * len(bullet)
        return f"\n{bullet}{line_break.join(lines)}\n"

    def write_quote(self, node: Node) -> str:
        """Write a quotation with `>` before each line."""
        lines = lines_of(self.content_of(node).strip(f"\n {BLANK_LINE}"))
        return _as_block("\n".join(f"> {line}" for line in lines))

    def write_pre(self, node: Node) -> str:
        """Write a code block, in a fence that is longer than any run of backticks in it."""
        code = OutlineWriter().preformatted(node).strip("\n").replace("\n\n", _PARAGRAPH_BREAK)
        longest_run = max((len(run) for run in re.findall("`+", code)), default=0)
        fence = "`" * max(_MIN_FENCE_LENGTH, longest_run + 1)
        return _as_block(f"{fence}\n{code}\n{fence}")

    def write_code(self, node: Node) -> str:
        """Write inline code in backticks, unless that would break a link in it."""
        return self.content_of(node) if node.contains("control") else self._emphasize(node, "`")

    def write_strong(self, node: Node) -> str:
        """Write bold text."""
        return self._emphasize(node, "**")

    def write_em(self, node: Node) -> str:
        """Write italic text."""
        return self._emphasize(node, "*")

    def write_table(self, node: Node) -> str:
        """Write a table between blank lines. Its first row becomes the header."""
        outer_has_header = self._table_has_header
        self._table_has_header = False
        text = super().write_table(node)
        self._table_has_header = outer_has_header
        return _as_block(text)

    def format_row(self, columns: list[str]) -> str:
        """Return a row's line. A table's first row is followed by the line that ends a header."""
        text = f"\n|{'|'.join(columns)}|\n"
        if not self._table_has_header:
            self._table_has_header = True
            text += "|" + "-|" * len(columns) + "\n"
        return text

    def _emphasize(self, node: Node, delimiter: str) -> str:
        return self.content_of(node) if self._plain else self.surround(node, delimiter)


def url_of(node: Node) -> str:
    """Return the URL of a link or an image. A `data:` URL is shortened."""
    url = clean_line(node.url)
    return shorten(url, _MAX_DATA_URL_CHARS) if url.startswith("data:") else url


def _as_block(text: str) -> str:
    return _PARAGRAPH_BREAK + text + _PARAGRAPH_BREAK


def _link(words: str, node: Node) -> str:
    """Write `[words](url)`."""
    # If the words look like a ref, the bracket is left as the page's own, so that it is escaped.
    opening = "[" if _LOOKS_LIKE_REF.match(words) else OPEN_BRACKET
    url = url_of(node).replace(")", "%29")
    return f"{opening}{words}{CLOSE_BRACKET}({url})"
