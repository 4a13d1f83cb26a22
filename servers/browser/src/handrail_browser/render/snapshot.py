"""Writes a page as a model reads it: every word and every control, and little else.

For example:

    # Sign in
    No account? [e1 Register].
    [e2 textbox required: Email = "ada@example.com"]
    [e3 checkbox checked: Remember me] [e4 button: Sign in]
"""

import re
from dataclasses import replace

from handrail_browser.dom.outline import GAP, Node
from handrail_browser.render.layout import OutlineWriter
from handrail_browser.render.text import (
    CLOSE_BRACKET,
    END_HIDDEN,
    HARD_SPACE,
    INDENT,
    OPEN_BRACKET,
    START_HIDDEN,
    clean_line,
    finish,
    join_lines,
    lines_of,
    quote_value,
)

_MAX_ONE_LINE_CHARS = 200
"""A list item or a control with no more text than this is put on one line."""
_MAX_INLINE_OPTIONS_CHARS = 80
_KINDS_THAT_ADD_DEPTH = frozenset(
    {"list", "item", "table", "row", "dialog", "frame", "main", "aside", "header_or_footer"}
)
_IMAGE = re.compile(r"!\[(?P<name>[^\]]*)\]")
_BETWEEN_HIDDEN_BLOCKS = re.compile(rf"{END_HIDDEN}[\s{INDENT}]*{START_HIDDEN}")
_LOOKS_LIKE_ROLE = re.compile(rf"[a-z -]+:|{OPEN_BRACKET}")


def limit_depth(node: Node, depth: int) -> Node:
    """Return an outline in which lists, tables and regions deeper than `depth` are `…`."""
    children: list[str | Node] = []
    for child in node.children:
        if isinstance(child, str):
            children.append(child)
            continue
        depth_left = depth - 1 if child.kind in _KINDS_THAT_ADD_DEPTH else depth
        children.append("…" if depth_left < 0 else limit_depth(child, depth_left))
    return replace(node, children=children)


class SnapshotWriter(OutlineWriter):
    """Writes an outline as a snapshot."""

    def __init__(self) -> None:
        super().__init__()
        self._in_list = False
        self._in_hidden = False

    def render(self, root: Node) -> str:
        """Return the finished snapshot, with adjacent hidden blocks merged."""
        return finish(_BETWEEN_HIDDEN_BLOCKS.sub("", self.write(root)))

    def write_control(self, node: Node) -> str:
        """Write a control in brackets, followed by its options if it has any."""
        text = _in_brackets(node, self._words_of_control(node))
        options = "|".join(clean_line(option).replace("|", "\\|") for option in node.options)
        if len(options) > _MAX_INLINE_OPTIONS_CHARS:
            # On its own line, a long list need not be sent again after each choice.
            text += f"\n({options})\n"
        elif options:
            text += f" ({options})"
        return f"{GAP}{text}{GAP}"

    def write_block(self, node: Node) -> str:
        """Write the rows of a long list, unless they were written for an earlier reply."""
        if node.written is None:
            return self.content_of(node)
        state = self._in_list, self._in_hidden
        if state not in node.written:
            node.written[state] = "\n" + "\n".join(lines_of(self.content_of(node))) + "\n"
        return node.written[state]

    def write_list(self, node: Node) -> str:
        """Write a list, indented if it is inside another."""
        is_nested = self._in_list
        self._in_list = True
        text = self.content_of(node)
        self._in_list = is_nested
        if is_nested and node.contains("item"):
            return "\n".join(INDENT + line for line in lines_of(text))
        return text

    def write_item(self, node: Node) -> str:
        """Write a list item after its bullet, on one line if it is short and simple."""
        lines = lines_of(self.content_of(node))
        text = "\n".join(lines)
        if _is_short(lines) and not node.contains("item", "row", "pre", "heading"):
            text = join_lines(text)
        bullet = self.bullet(node)
        # A line that starts with a control, a heading or another mark needs no dash to stand out.
        stands_out = text.startswith((OPEN_BRACKET, "#", INDENT, START_HIDDEN))
        if not text or (bullet == "-" and stands_out):
            return text
        return f"{bullet} {text}"

    def write_pre(self, node: Node) -> str:
        """Write preformatted text with its spaces."""
        return self.preformatted(node)

    def write_image(self, node: Node) -> str:
        """Write an image as `![its name]`."""
        return f"{GAP}![{clean_line(node.name)}]{GAP}"

    def write_frame(self, node: Node) -> str:
        """Write a frame's content between `<frame>` tags."""
        return self._between_tags(node)

    def write_dialog(self, node: Node) -> str:
        """Write a dialog's content between `<dialog>` tags."""
        return self._between_tags(node)

    def write_hidden(self, node: Node) -> str:
        """Mark content that cannot be seen, unless it is already inside such a mark."""
        is_nested = self._in_hidden
        self._in_hidden = True
        text = self.content_of(node)
        self._in_hidden = is_nested
        if is_nested or not lines_of(text):
            return text
        return f"\n{START_HIDDEN}\n{text}\n{END_HIDDEN}\n"

    def write_alert(self, node: Node) -> str:
        """Write an alert that has any text after the word `alert:`."""
        text = "\n".join(lines_of(self.content_of(node)))
        return f"alert: {text}" if text else ""

    def format_row(self, columns: list[str]) -> str:
        """Return a row's line without the empty columns at its end."""
        while not columns[-1]:
            columns.pop()
        return super().format_row(columns)

    def span_filler(self, text: str) -> str:  # noqa: ARG002  (it overrides a method)
        """Leave the further places of a spanning cell empty, so that no ref appears twice."""
        return ""

    def row_control(self, control: Node) -> str:
        """Return the brackets with the ref of a row that can be clicked."""
        return _in_brackets(control, clean_line(control.name)) if control.ref else ""

    def _words_of_control(self, node: Node) -> str:
        """Return a control's name, content, hints and value. No words are given twice."""
        name = clean_line(node.name)
        content = self._content_of_control(node)
        if name.casefold() in content.casefold():
            name = ""
        elif content.casefold() in name.casefold() and OPEN_BRACKET not in content:
            content = ""
        if name and content and node.role == "textbox":
            content = f"= {content}"  # It is what an editor holds, and no part of its name.
        parts = [part for part in (name, content) if part]
        if node.role == "canvas" and not content:
            parts.append("(a screenshot shows it)")
        elif node.hint:
            parts.append(f"({clean_line(node.hint)})")
        if node.placeholder and node.placeholder != name:
            parts.append(f"({clean_line(node.placeholder)})")
        if node.value:
            parts.append(f"= {quote_value(node.value)}")
        if node.problem:
            parts.append(f"({clean_line(node.problem)})")
        return " ".join(parts)

    def _content_of_control(self, node: Node) -> str:
        """Return the text inside a control. An image alone, or with its own name, is that name."""
        lines = lines_of(self.content_of(node))
        content = "\n".join(lines)
        is_indented = any(line.startswith(HARD_SPACE) for line in lines[1:])
        keeps_lines = is_indented or node.role == "textbox" or node.contains("row", "item", "pre")
        if _is_short(lines) and not keeps_lines:
            content = join_lines(content)
        image = _IMAGE.match(content)
        if image is None:
            return content
        caption = content[image.end() :].strip()
        return image["name"] if caption in ("", image["name"]) else content

    def _between_tags(self, node: Node) -> str:
        """Write a node's content, or why it has none, between tags named after its kind."""
        text = "\n".join(lines_of(self.content_of(node))) or clean_line(node.problem)
        if not text:
            return ""
        opening = f"{node.kind} {clean_line(node.name)}".strip()
        return f"\n<{opening}>\n{text}\n</{node.kind}>\n"


def _is_short(lines: list[str]) -> bool:
    return sum(len(line) for line in lines) <= _MAX_ONE_LINE_CHARS


def _in_brackets(control: Node, words: str) -> str:
    """Write a control as `[ref role states: words]`.

    What is only clicked, such as a link, needs no role, unless its words would look like one.
    """
    is_only_clicked = control.role in ("link", "clickable") and not control.states
    if is_only_clicked and words and not _LOOKS_LIKE_ROLE.match(words):
        label = words
    else:
        role_and_states = " ".join([control.role, *control.states]).strip()
        has_name = words != "" and not words.startswith("=")
        separator = ": " if role_and_states and has_name else " "
        label = f"{role_and_states}{separator}{words}".strip()
    if control.box:
        label += " @" + ",".join(str(number) for number in control.box)
    return f"{OPEN_BRACKET}{control.ref} {label}{CLOSE_BRACKET}"
