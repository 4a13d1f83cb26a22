"""Results as the text that a model reads."""

import re
from collections.abc import Callable

from handrail_core import InvalidInputError, inert
from handrail_core.documents.model import with_row
from handrail_core.output import continuation, count, fit, note
from handrail_search.index import skipped
from handrail_search.index.library import Results
from handrail_search.index.ranking import terms_of
from handrail_search.text.words import PLUS_PLUS, SIGNED_NAMES

EXCERPT_CHARS = 200
_LEAD_CHARS = 40
_MAX_EXAMPLES_BYTES = 200
_ONLY_COUNTED = (skipped.BINARY, skipped.GENERATED, skipped.SECRET)
_STEM_CHARS = 4  # enough to find `retries` for `retrying`


def results(found: Results, query: str, display: Callable[[str], str]) -> str:
    """Write each hit as its place and heading, and an excerpt below. `display` shortens a path."""
    as_typed = {word: name for name, word in SIGNED_NAMES.items()}
    terms = [term.replace(PLUS_PLUS, "++") for term in terms_of(query)]
    if not terms:
        return "Nothing was searched for, since only letters and digits are indexed. Use words."
    stems = sorted({as_typed.get(term, term[:_STEM_CHARS]) for term in terms})
    pattern = re.compile("|".join(map(re.escape, stems)), re.IGNORECASE)
    lines = []
    for hit in found.hits:
        last_line = hit.first_line + hit.text.count("\n")
        where = f"{inert(display(hit.path))}:{hit.first_line}-{last_line}"
        text = hit.text
        if hit.place.startswith("sheet"):  # one row says more than a stretch of several
            text = max(text.split("\n"), key=lambda row: len(set(pattern.findall(row.lower()))))
        if hit.place:
            where += f" {note(with_row(hit.place, text))}"
        lines.append(f"{where} {inert(hit.heading)}".rstrip())
        if text:
            lines.append(f"  {inert(_excerpt(text, pattern))}")
    if not lines and found.read_so_far is None:
        searched = " that was searched" if found.skipped else ""
        lines.append(f"No passage{searched} has any of these words. Try others.")
    if found.skipped:
        lines.append(_skipped_note(found.skipped))
    if found.read_so_far is not None:
        progress = count(found.read_so_far, "file")
        lines.append(f"[Partial: indexing is not done ({progress} read). Search again shortly.]")
    return "\n".join(lines)


def _skipped_note(left_out: skipped.Skipped) -> str:
    """Count what was not searched by its reason, and name the first few that may matter."""
    reasons = []
    for reason, tally in sorted(left_out.items()):
        names = fit(", ".join(map(inert, tally.examples)), _MAX_EXAMPLES_BYTES)
        more = ", …" if tally.count > len(tally.examples) else ""
        examples = "" if reason in _ONLY_COUNTED else f" ({names}{more})"
        reasons.append(f"{tally.count:,} {reason}{examples}")
    return note(f"Not searched: {'; '.join(reasons)}.")


def _excerpt(text: str, pattern: re.Pattern[str]) -> str:
    """Return the stretch of a passage that has the most different words of the question."""
    flat = " ".join(text.split())
    matches = [(found.start(), found[0].lower()) for found in pattern.finditer(flat)][:100]

    def words_from(start: int) -> int:
        return len(
            {
                word
                for position, word in matches
                if start <= position < start + EXCERPT_CHARS - _LEAD_CHARS
            }
        )

    best = max((position for position, _ in matches), key=words_from, default=0)
    start = max(0, min(best - _LEAD_CHARS, len(flat) - EXCERPT_CHARS))
    if start and " " in flat[start:best]:  # begin with a whole word
        start = flat.index(" ", start) + 1
    end = start + EXCERPT_CHARS
    if end < len(flat):
        end = max(flat.rfind(" ", start, end), end - _LEAD_CHARS)
    before = "…" if start else ""
    after = "…" if end < len(flat) else ""
    return before + flat[start:end].strip() + after


def lines_around(lines: list[str], line: int, before: int, after: int) -> str:
    """Write the lines around one line, with runs of blank lines shortened."""
    if line > len(lines):
        raise InvalidInputError(f"the file has only {count(len(lines), 'line')}.")
    first = max(1, line - before)
    last = min(len(lines), line + after)
    text = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", "\n".join(lines[first - 1 : last]))
    shown = f"Lines {first}-{last} of {len(lines)}"
    if last < len(lines):
        return f"{text}\n{continuation(shown, line=last + 1, before=0)}"
    return f"{text}\n{note(f'{shown}.')}"
