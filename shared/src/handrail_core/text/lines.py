"""Text that has to fit on one line."""

from handrail_core.text.invisible import visible


def one_line(text: str) -> str:
    """Put prose on one line, with single spaces and no invisible characters."""
    return " ".join(visible(text).split())


def shorten(text: str, max_chars: int) -> str:
    """Cut a text to `max_chars` characters. If anything is cut, the last one is `…`."""
    return text if len(text) <= max_chars else text[: max_chars - 1] + "…"
