"""Writes only the words that a page shows, with none of a snapshot's refs, roles or hints."""

from handrail_browser.dom.outline import GAP, Node
from handrail_browser.render.layout import OutlineWriter
from handrail_browser.render.text import clean

_UNSEEN_KINDS = ("hidden", "hint", "image", "partial")


def shows_text(root: Node, text: str) -> bool:
    """Return whether a page shows a text, whatever its case and spacing."""
    return _plain(clean(text)) in _plain(_WordsWriter().render(root))


def _plain(text: str) -> str:
    """Fold case and spacing. A backslash before a bracket may be ours."""
    return " ".join(text.casefold().replace("\\[", "[").split())


class _WordsWriter(OutlineWriter):
    """Leaves out what is hidden, and adds no marks."""

    def write(self, node: str | Node) -> str:
        if isinstance(node, str):
            return clean(node)
        if node.kind in _UNSEEN_KINDS:
            return GAP
        return self.write_control(node) if node.kind == "control" else self.content_of(node)

    def write_control(self, node: Node) -> str:
        content = self.content_of(node)
        parts = [
            content if content.strip() else clean(node.name),
            clean(node.value or node.placeholder),
        ]
        return GAP + GAP.join(parts) + GAP
