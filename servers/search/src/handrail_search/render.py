"""Results as the text that a model reads."""

import re
from collections.abc import Callable

from handrail_core import InvalidInputError, inert
from handrail_core.output import count
from handrail_search.library import Results
from handrail_search.ranking import terms_of

EXCERPT = 200
_LEAD = 40
_STEM = 4  # letters: enough to find `retries` for `retrying`


def results(found: Results, query: str, display: Callable[[str], str]) -> str:
    stems = sorted({term[:_STEM] for term in terms_of(query)})
    pattern = re.compile("|".join(map(re.escape, stems)), re.IGNORECASE)
    lines = []
    for hit in found.hits:
        last_line = hit.first_line + hit.text.count("\n")
        where = f"{inert(display(hit.path))}:{hit.first_line}-{last_line}"
        lines.append(f"{where} {inert(hit.heading)}".rstrip())
        lines.append(f"  {inert(_excerpt(hit.text, pattern))}")
    if found.read_so_far is not None:
        progress = count(found.read_so_far, "file")
        lines.append(f"[Partial: indexing is not done ({progress} read). Search again shortly.]")
    return "\n".join(lines) or "No passage has any of these words. Try others."


def _excerpt(text: str, pattern: re.Pattern[str]) -> str:
    """The stretch that has the most different words of the question."""
    flat = " ".join(text.split())
    matches = [(found.start(), found[0].lower()) for found in pattern.finditer(flat)][:100]

    def words_from(start: int) -> int:
        return len({word for at, word in matches if start <= at < start + EXCERPT - _LEAD})

    best = max((at for at, _ in matches), key=words_from, default=0)
    start = max(0, min(best - _LEAD, len(flat) - EXCERPT))
    start = start and (flat.find(" ", start, best) + 1 or start)
    end = start + EXCERPT
    if end < len(flat):
        end = max(flat.rfind(" ", start, end), end - _LEAD)
    return "…" * (start > 0) + flat[start:end].strip() + "…" * (end < len(flat))


def lines_around(lines: list[str], line: int, before: int, after: int) -> str:
    if line > len(lines):
        raise InvalidInputError(f"the file has only {count(len(lines), 'line')}.")
    first, last = max(1, line - before), min(len(lines), line + after)
    text = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", "\n".join(lines[first - 1 : last]))
    more = f" Read on with line={last + 1}, before=0." if last < len(lines) else ""
    return f"{text}\n[Lines {first}-{last} of {len(lines)}.{more}]"
