"""What `browser_extract` takes from a page: its main text, links, images, tables or metadata."""

from collections.abc import Sequence
from dataclasses import replace

from handrail_browser.dom.outline import Node
from handrail_browser.render.layout import partial_notice
from handrail_browser.render.markdown import MarkdownWriter, url_of
from handrail_browser.render.text import escape_brackets, finish, join_lines
from handrail_core import table
from handrail_core.output import note

_HEADER_OR_FOOTER = "header_or_footer"


def markdown(root: Node, page_url: str, *, whole: bool) -> str:
    """Return an outline's main content as Markdown or, with `whole`, all of it."""
    _shorten_links_within_page(root, page_url)
    if whole:
        return MarkdownWriter().render(root)
    return MarkdownWriter().render(_main_content(root)) or MarkdownWriter().render(root)


def tables(root: Node) -> str:
    """Return each table that holds data as Markdown, under its number."""
    data_tables = [node for node in root.descendants("table") if _is_data_table(node)]
    texts = [MarkdownWriter(plain=True).render(node) for node in data_tables]
    texts = [text for text in texts if text]
    return "\n".join(f"[Table {number}]\n{text}" for number, text in enumerate(texts, start=1))


def partial_notes(root: Node) -> list[str]:
    """Return a note for each list of which only a part was there to be read."""
    return [note(partial_notice(node)) for node in root.descendants("partial")]


def links(root: Node) -> str:
    """Return a table of the links, with the ref, the text and the URL of each."""
    nodes = [node for node in root.descendants("control") if node.url]
    rows = [(node.ref, _link_text(node), url_of(node)) for node in nodes]
    return _table(("ref", "text", "url"), rows)


def images(root: Node) -> str:
    """Return a table of the images, with the name and the URL of each."""
    rows = [(node.name, url_of(node)) for node in root.descendants("image") if node.url]
    return _table(("alt", "url"), rows)


def metadata(entries: list[tuple[str, str]]) -> str:
    """Return a table of names and values."""
    return _table(("name", "value"), entries)


def _shorten_links_within_page(root: Node, page_url: str) -> None:
    """Change each link to a part of the same page so that it holds only its `#fragment`."""
    url_without_fragment, _, _ = page_url.partition("#")
    for link in root.descendants("control"):
        if link.url.startswith(f"{url_without_fragment}#"):
            link.url = link.url.removeprefix(url_without_fragment)


def _main_content(root: Node) -> Node:
    """Return the `main` region, or the only article, or the page without its surroundings."""
    main = next(root.descendants("main"), None)
    if main:
        return _without(main, {"aside"})
    articles = list(root.descendants("article"))
    if len(articles) == 1:
        return _without(articles[0], {"aside"})
    return _without(root, {"aside", _HEADER_OR_FOOTER})


def _without(node: Node, kinds: set[str]) -> Node:
    """Return a copy of an outline without the nodes of these kinds. Titles are always kept."""
    if node.kind == "article":
        kinds = kinds - {_HEADER_OR_FOOTER}  # An article's header has its title and its author.
    children: list[str | Node] = []
    for child in node.children:
        if isinstance(child, str):
            children.append(child)
        elif child.kind not in kinds or _is_header_with_title(child):
            children.append(_without(child, kinds))
    return replace(node, children=children)


def _is_header_with_title(node: Node) -> bool:
    if node.kind != _HEADER_OR_FOOTER:
        return False
    return any(heading.level == 1 for heading in node.descendants("heading"))


def _is_data_table(node: Node) -> bool:
    """Return False for a table that only lays out other tables.

    Such a table has no row of its own with several cells and no table inside.
    """
    nested_row_ids: set[int] = set()
    for nested_table in node.descendants("table"):
        nested_row_ids.update(id(row) for row in nested_table.descendants("row"))
    if not nested_row_ids:
        return True
    own_rows = [row for row in node.descendants("row") if id(row) not in nested_row_ids]
    return any(_is_data_row(row) for row in own_rows)


def _is_data_row(row: Node) -> bool:
    return not row.contains("table") and len(list(row.descendants("cell"))) > 1


def _link_text(link: Node) -> str:
    """Return a link's words on one line or, if it has none, its name or its hint."""
    words = finish(join_lines(MarkdownWriter(plain=True).content_of(link)))
    return words or link.name or link.hint


def _table(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> str:
    """Return a compact table, or an empty string if there are no rows."""
    return escape_brackets(table(header, rows)) if rows else ""
