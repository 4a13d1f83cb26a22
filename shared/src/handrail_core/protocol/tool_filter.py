"""Which tools are offered, by `--read-only`, `--tools` and `--exclude-tools`."""

from fnmatch import fnmatchcase

from mcp.types import ToolAnnotations

from handrail_core.errors import DeniedError, InvalidInputError, suggest
from handrail_core.options import Options
from handrail_core.text.lines import shorten

_MAX_SHOWN_CHARS = 80


def only_reads(annotations: ToolAnnotations | None) -> bool:
    """Return whether a tool says that it only reads. One that says nothing may write."""
    return annotations is not None and annotations.read_only_hint is True


class ToolFilter:
    """Decides on each tool as it is declared, and remembers why it turned one off."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._offered: list[str] = []
        self._refused: dict[str, DeniedError] = {}

    def admit(self, name: str, annotations: ToolAnnotations | None) -> bool:
        """Record a declared tool, and return whether it is offered."""
        if reason := self._reason_against(name, annotations):
            self._refused[name] = DeniedError(f"{name} {reason}.")
            return False
        self._offered.append(name)
        return True

    def _reason_against(self, name: str, annotations: ToolAnnotations | None) -> str | None:
        if self._options.read_only and not only_reads(annotations):
            return "writes, and the server was started with --read-only"
        if _matches_any(name, self._options.exclude_tools):
            return "is turned off by --exclude-tools"
        if self._options.tools and not _matches_any(name, self._options.tools):
            return "is not among those chosen with --tools"
        return None

    def why_missing(self, name: str) -> str:
        """Explain why a tool that was called is not there."""
        if name in self._refused:
            return str(self._refused[name])
        return f"Unknown tool {shorten(name, _MAX_SHOWN_CHARS)!r}. {suggest(name, self._offered)}"

    def check_patterns(self) -> None:
        """Refuse a pattern that matches no tool. A misspelled exclusion would leave its tool on."""
        declared = [*self._offered, *self._refused]
        for pattern in (*self._options.tools, *self._options.exclude_tools):
            if not any(fnmatchcase(name, pattern) for name in declared):
                hint = suggest(pattern, declared)
                raise InvalidInputError(f"there is no tool named {pattern!r}.", hint)


def _matches_any(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
