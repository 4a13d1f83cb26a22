"""A page as a model reads it: every word and every control, and little else.

# Sign in
No account? [e1 Register].
[e2 textbox required: Email = "ada@example.com"]
[e3 checkbox checked: Remember me] [e4 button: Sign in]
"""

import re
from dataclasses import replace

from handrail_browser.outline import GAP, Node
from handrail_browser.render.layout import Layout
from handrail_browser.render.text import (
    CLOSE,
    HIDE,
    INDENT,
    OPEN,
    UNHIDE,
    clean,
    finish,
    lines_of,
    one_line,
    quoted,
)

_SHORT = 200
"""Up to this many characters, an item or a control stands on one line."""
_FEW_OPTIONS = 80
_NESTING = frozenset({"list", "item", "table", "row", "dialog", "frame", "main", "aside", "edge"})
_IMAGE_ALONE = re.compile(r"!\[([^\]]*)\]")
_NEXT_HIDDEN = re.compile(rf"{UNHIDE}[\s{INDENT}]*{HIDE}")
_LIKE_A_ROLE = re.compile(rf"[a-z -]+:|{OPEN}")


def to_depth(node: Node, depth: int) -> Node:
    """The outline, with only so many lists, tables and regions entered."""

    def cut(child: str | Node) -> str | Node:
        if isinstance(child, str):
            return child
        left = depth - (child.kind in _NESTING)
        return "…" if left < 0 else to_depth(child, left)

    return replace(node, children=list(map(cut, node.children)))


class Snapshot(Layout):
    """Writes one outline."""

    def __init__(self) -> None:
        super().__init__()
        self._in_list = self._in_hidden = False

    def render(self, root: Node) -> str:
        return finish(_NEXT_HIDDEN.sub("", self.write(root)))

    def on_control(self, node: Node) -> str:
        lines = lines_of(self.inside(node))
        keeps_lines = node.role == "textbox" or node.holds("row", "item", "pre")
        is_short = sum(map(len, lines)) <= _SHORT and not keeps_lines
        content = one_line("\n".join(lines)) if is_short else "\n".join(lines)
        if (alone := _IMAGE_ALONE.fullmatch(content)) is not None:
            content = alone[1]
        name = one_line(clean(node.name))
        if name.casefold() in content.casefold():
            name = ""
        elif content.casefold() in name.casefold() and OPEN not in content:
            content = ""
        words = [name, content, node.hint and f"({one_line(clean(node.hint))})"]
        if node.placeholder and node.placeholder != name:
            words.append(f"({one_line(clean(node.placeholder))})")
        if node.value:
            words.append(f"= {quoted(node.value)}")
        if node.problem:
            words.append(f"({one_line(clean(node.problem))})")
        text = self._bracket(node, " ".join(filter(None, words)))
        if options := "|".join(one_line(clean(one)).replace("|", "\\|") for one in node.options):
            # A long list gets its own line, which then need not be sent again with each choice.
            text += f" ({options})" if len(options) <= _FEW_OPTIONS else f"\n({options})\n"
        return f"{GAP}{text}{GAP}"

    def _bracket(self, node: Node, words: str) -> str:
        """What is merely clicked needs no role, unless its words would pass for one."""
        is_plain = node.role in ("link", "clickable") and not node.states and words
        kind = "" if is_plain and not _LIKE_A_ROLE.match(words) else node.role
        kind = " ".join(filter(None, [kind, *node.states]))
        label = (
            f"{kind}: {words}" if kind and words[:1] not in ("", "=") else f"{kind} {words}".strip()
        )
        box = f" @{','.join(map(str, node.box))}" if node.box else ""
        return f"{OPEN}{node.ref} {label}{box}{CLOSE}"

    def mark(self, node: Node) -> str:
        return self._bracket(node, one_line(clean(node.name))) if node.ref else ""

    def row(self, cells: list[str]) -> str:
        while not cells[-1]:
            cells.pop()
        return super().row(cells)

    def spanned(self, text: str) -> str:  # noqa: ARG002  (a ref is given once)
        return ""

    def on_list(self, node: Node) -> str:
        is_nested, self._in_list = self._in_list, True
        text = self.inside(node)
        self._in_list = is_nested
        if not (is_nested and node.holds("item")):
            return text
        return "\n".join(INDENT + line for line in lines_of(text))

    def on_item(self, node: Node) -> str:
        bullet = self.bullet(node)
        lines = lines_of(self.inside(node))
        if sum(map(len, lines)) <= _SHORT and not node.holds("item", "row", "pre", "heading"):
            lines = [one_line("\n".join(lines))]
        text = "\n".join(lines)
        # A line that starts with a control, a heading or another mark stands out by itself.
        stands_out = bullet == "-" and text.startswith((OPEN, "#", INDENT, HIDE))
        return text if stands_out or not text else f"{bullet} {text}"

    def on_pre(self, node: Node) -> str:
        return self.preformatted(node)

    def on_image(self, node: Node) -> str:
        return f"{GAP}![{one_line(clean(node.name))}]{GAP}"

    def on_frame(self, node: Node) -> str:
        return self._region("frame", node)

    def on_dialog(self, node: Node) -> str:
        return self._region("dialog", node)

    def on_hidden(self, node: Node) -> str:
        is_nested, self._in_hidden = self._in_hidden, True
        text = self.inside(node)
        self._in_hidden = is_nested
        return text if is_nested or not lines_of(text) else f"\n{HIDE}\n{text}\n{UNHIDE}\n"

    def on_alert(self, node: Node) -> str:
        text = "\n".join(lines_of(self.inside(node)))
        return text and f"alert: {text}"

    def _region(self, kind: str, node: Node) -> str:
        text = "\n".join(lines_of(self.inside(node))) or node.problem
        opening = f"{kind} {one_line(clean(node.name))}".strip()
        return text and f"\n<{opening}>\n{text}\n</{kind}>\n"
