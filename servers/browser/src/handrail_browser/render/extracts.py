"""What `browser_extract` takes from a page: its main text, links, images, tables or metadata."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handrail_browser.outline import GAP, Node
from handrail_browser.render.layout import Layout
from handrail_browser.render.text import (
    BLANK_LINE,
    CLOSE,
    HARD_SPACE,
    OPEN,
    clean,
    defuse,
    finish,
    lines_of,
    one_line,
    shorten,
)
from handrail_core import table

_APART = f"\n{BLANK_LINE}\n"
_LONGEST_DATA_URL = 40


class Markdown(Layout):
    """With `links` off, a link is only its words."""

    def __init__(self, *, links: bool = True) -> None:
        super().__init__()
        self._links = links
        self._has_header = False

    def render(self, root: Node) -> str:
        return re.sub(r"\n( *\n)+", "\n\n", super().render(root)).strip("\n")

    def on_control(self, node: Node) -> str:
        text = self.inside(node)
        words = one_line(text) or one_line(clean(node.name))
        if node.role in ("checkbox", "radio", "switch"):
            return f"{GAP}{OPEN}{'x' if 'checked' in node.states else HARD_SPACE}{CLOSE} {text}"
        if not (self._links and words and node.url.startswith(("http", "#", "mailto:", "tel:"))):
            return text or f"{GAP}{clean(node.value)}{GAP}"
        if node.holds("heading", "paragraph", "row"):
            return f"{text}\n<{_url(node)}>\n"
        return f"{GAP}{_link(words, node)}{GAP}"

    def on_image(self, node: Node) -> str:
        words = one_line(clean(node.name))
        return f"!{_link(words, node)}" if self._links and node.url else f"{GAP}{words}{GAP}"

    def on_heading(self, node: Node) -> str:
        return _APART + super().on_heading(node) + _APART

    def on_paragraph(self, node: Node) -> str:
        return _APART + self.inside(node) + _APART

    def on_list(self, node: Node) -> str:
        return self.inside(node) + _APART

    def on_item(self, node: Node) -> str:
        bullet = self.bullet(node)
        lines = [line for line in lines_of(self.inside(node)) if line != BLANK_LINE]
        indent = "\n" + HARD_SPACE * (len(bullet) + 1)
        return f"\n{bullet} {indent.join(lines)}\n" if lines else ""

    def on_quote(self, node: Node) -> str:
        lines = lines_of(self.inside(node).strip(f"\n {BLANK_LINE}"))
        return _APART + "\n".join(f"> {line}" for line in lines) + _APART

    def on_pre(self, node: Node) -> str:
        code = Layout().preformatted(node).strip("\n").replace("\n\n", _APART)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        return f"{_APART}{fence}\n{code}\n{fence}{_APART}"

    def on_code(self, node: Node) -> str:
        return self.inside(node) if node.holds("control") else self.wrapped("`", node)

    def on_strong(self, node: Node) -> str:
        return self.wrapped("**", node)

    def on_em(self, node: Node) -> str:
        return self.wrapped("*", node)

    def on_table(self, node: Node) -> str:
        around, self._has_header = self._has_header, False
        text = super().on_table(node)
        self._has_header = around
        return _APART + text + _APART

    def row(self, cells: list[str]) -> str:
        rule = "" if self._has_header else "|" + "-|" * len(cells) + "\n"
        self._has_header = True
        return f"\n|{'|'.join(cells)}|\n{rule}"


class _Plain(Markdown):
    """For cells and labels, which are data: no links, and no emphasis."""

    def __init__(self) -> None:
        super().__init__(links=False)

    on_code = on_strong = on_em = Layout.inside


def markdown(root: Node, page_url: str, *, whole: bool) -> str:
    """The main content; or, of an element that was chosen, the `whole`."""
    here = page_url.partition("#")[0]
    for link in root.descendants("control"):
        if link.url.startswith(f"{here}#"):
            link.url = link.url.removeprefix(here)
    if whole:
        return Markdown().render(root)
    articles = list(root.descendants("article"))
    main = next(root.descendants("main"), articles[0] if len(articles) == 1 else None)
    chosen = _without(main, {"aside"}) if main else _without(root, {"aside", "edge"})
    return Markdown().render(chosen) or Markdown().render(root)


def _without(node: Node, kinds: set[str]) -> Node:
    if node.kind == "article":
        kinds = kinds - {"edge"}  # an article's header is its title and its author
    kept = [
        child if isinstance(child, str) else _without(child, kinds)
        for child in node.children
        if isinstance(child, str) or child.kind not in kinds or _has_title(child)
    ]
    return replace(node, children=kept)


def _has_title(node: Node) -> bool:
    return node.kind == "edge" and any(one.level == 1 for one in node.descendants("heading"))


def tables(root: Node) -> str:
    found = [node for node in root.descendants("table") if _holds_data(node)]
    written = filter(None, (_Plain().render(node) for node in found))
    return "\n".join(f"[Table {number}]\n{text}" for number, text in enumerate(written, 1))


def _holds_data(node: Node) -> bool:
    """A table that only lays the page out has no row of its own with several cells of text."""
    inner = {id(row) for one in node.descendants("table") for row in one.descendants("row")}
    own = [row for row in node.descendants("row") if id(row) not in inner]
    return not inner or any(
        not row.holds("table") and len(list(row.descendants("cell"))) > 1 for row in own
    )


def links(root: Node) -> str:
    found = [node for node in root.descendants("control") if node.url]
    rows = [(node.ref, _words(node) or node.name or node.hint, _url(node)) for node in found]
    return _table(("ref", "text", "url"), rows)


def images(root: Node) -> str:
    rows = [(node.name, _url(node)) for node in root.descendants("image") if node.url]
    return _table(("alt", "url"), rows)


def metadata(entries: list[tuple[str, str]]) -> str:
    return _table(("name", "value"), entries)


def _table(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> str:
    return defuse(table(header, rows)) if rows else ""


def _words(node: Node) -> str:
    return finish(one_line(_Plain().inside(node)))


def _link(words: str, node: Node) -> str:
    # Our own brackets, unless what is in them would make them a ref.
    opening = "[" if re.match(r"\W?e\d", words) else OPEN
    return f"{opening}{words}{CLOSE}({_url(node).replace(')', '%29')})"


def _url(node: Node) -> str:
    url = one_line(clean(node.url))
    return shorten(url, _LONGEST_DATA_URL) if url.startswith("data:") else url
