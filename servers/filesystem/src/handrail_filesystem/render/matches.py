"""Writes the reply of `grep`: under each path, `12:text` for a match and `13-text` for context."""

import re
from collections.abc import Iterator

from handrail_core.output import count, note
from handrail_filesystem.render.listings import (
    examples,
    omission_notes,
    past_the_end,
    path_text,
    walk_reply,
)
from handrail_filesystem.search.grep import Hit, Query, Results

# The characters, besides LF, at which some readers would start a new line.
_LINE_BREAK = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def results_text(results: Results, query: Query) -> str:
    """Return the hits that fit, how to continue, and what was not searched."""
    if results.skipped and not results.hits:
        raise past_the_end(query.offset, results.skipped)
    reply = walk_reply()
    shown = reply.add_rows(_rows(results.hits, query))
    if not shown:
        reply.add(_nothing_found(results, query))
    elif results.has_more or shown < len(results.hits):
        reply.add_continuation(
            "More follow; a narrower search may help", offset=query.offset + shown
        )
    notes = omission_notes(results.omissions)
    if results.partly_read.count:
        documents = examples(results.partly_read)
        notes.append(note(f"Searched only in part, as with a scan: {documents}."))
    if shown and results.binary_files:
        notes.append(note(f"Skipped {count(results.binary_files, 'binary file')}."))
    return "\n".join([reply.text(), *notes])


def _rows(hits: list[Hit], query: Query) -> Iterator[str]:
    """Yield the text of each hit. A file's first matching line has its path above it."""
    previous_path: str | None = None
    previous_place = ""
    for hit in hits:
        is_new_place = hit.place and (hit.path, hit.place) != (previous_path, previous_place)
        place = note(hit.place) + "\n" if is_new_place else ""
        if query.output == "files":
            yield path_text(hit.path)
        elif query.output == "count":
            yield f"{path_text(hit.path)}:{hit.matching_lines}"
        elif hit.path == previous_path:
            yield place + _numbered_lines(hit)
        else:
            blank_line = "" if previous_path is None else "\n"
            yield f"{blank_line}{path_text(hit.path)}\n{place}{_numbered_lines(hit)}"
        previous_path, previous_place = hit.path, hit.place


def _numbered_lines(hit: Hit) -> str:
    """Return a hit's lines with their numbers. Line breaks inside a line are escaped."""
    text = "\n".join(
        f"{number}:{line}" if number == hit.line_number else f"{number}-{line}"
        for number, line in hit.lines
    )
    return _LINE_BREAK.sub(lambda found: ascii(found[0]).strip("'"), text)


def _nothing_found(results: Results, query: Query) -> str:
    """Return a note that says what was searched, with a hint if the arguments look mistaken."""
    if not results.files:
        return note("There was no file to search. A glob starts at path: *.py, *.{c,h} or src/**.")
    text = f"No matches in {count(results.files, 'file')}"
    if results.binary_files:
        text += f"; {results.binary_files:,} of them binary, and not searched"
    if query.matcher.has_gnu_grep_operator:
        return note(f"{text}.", r"RE2 writes grep's a\|b as a|b, and \<a\> as \ba\b.")
    return note(f"{text}.")
