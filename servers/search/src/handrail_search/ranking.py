"""From a question to its best passages."""

import itertools
import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from handrail_search.index import FILE_BITS
from handrail_search.words import humps, is_unspaced, words_of

MOST_WORDS = 32
CANDIDATES = 300
# What a match counts for in the title, in the path or an outer heading, and in the text.
_BM25 = "bm25(passages, 5, 2, 1, 1)"
_PAIRS = 0.3
"""What it adds that two of the question's words stand side by side."""
_SUPPORT = 0.3
"""A file's further passages add this share of their score to its best, each less than the last."""
_MOST_SCORED = 8_000
_COMMONEST = """a an and are as at be by can do does for from how i if in into is it its me my of
on or our should that the this to we what when where which who why with you your"""
_STOP_WORDS = frozenset(_COMMONEST.split())
# In "where do we explain retries?" the verb is part of the asking, and not of what is sought.
_ASKING = re.compile(
    r"^\W*where do(?:es)? (?:we|you|i|it|the \w+) "
    r"(?:explain|describe|document|mention|discuss|cover|define|say|talk about)\b(?=.*\w)"
    r"|(?<=\w) (?:explained|described|documented|mentioned|discussed|covered|defined)\s*\?\s*$",
    re.IGNORECASE,
)


class Hit(NamedTuple):
    """A passage, and the signature that its file had when it was read."""

    path: str
    signature: str
    first_line: int
    heading: str
    text: str


def terms_of(query: str) -> list[str]:
    """Each word and its humps, less the words that every question has, if others are left."""
    words = _sought(query)
    terms = [term.lower() for word in words for term in (*humps(word), word)]
    return list(dict.fromkeys([t for t in terms if t not in _STOP_WORDS] or terms))[:MOST_WORDS]


def _sought(query: str) -> list[str]:
    return words_of(_ASKING.sub("", query))


def best_passages(
    database: sqlite3.Connection,
    query: str,
    limit: int,
    choose: Callable[[list[str]], set[str]] | None,
) -> list[Hit]:
    """`choose` narrows the files to search, given all their paths."""
    database.execute("BEGIN")  # one snapshot for all the statements
    files = None
    if choose:
        ids = {
            os.fsdecode(path): id_ for id_, path in database.execute("SELECT id, path FROM files")
        }
        files = json.dumps([ids[path] for path in choose(list(ids))])
    terms = [_phrase(term) for term in terms_of(query)]
    parts = [hump.lower() for word in _sought(query) for hump in humps(word)][:MOST_WORDS]
    pairs = {_phrase(f"{a} {b}") for a, b in itertools.pairwise(parts) if not {a, b} <= _STOP_WORDS}

    scores: dict[int, float] = defaultdict(float)
    for weight, phrases in ((1, terms), (_PAIRS, sorted(pairs))):
        for passage, score in _matches(database, phrases, files):
            scores[passage] -= weight * score  # SQLite's are negative
    return [_hit(database, passage) for passage in _in_order(scores)[:limit]]


def _phrase(words: str) -> str:
    """Quoted, so that it is text to FTS5. A lone ideograph is the start of a pair."""
    return f'"{words}"*' if len(words) == 1 and is_unspaced(words) else f'"{words}"'


def _matches(
    database: sqlite3.Connection, phrases: list[str], files: str | None
) -> Iterable[tuple[int, float]]:
    if not phrases:
        return []
    expression = " OR ".join(phrases)
    if files is None and (rarer := _rarer(database, phrases)) != phrases:
        expression = f"({' OR '.join(rarer)}) AND ({expression})"
    return database.execute(
        f"""SELECT rowid, {_BM25} AS score FROM passages WHERE passages MATCH ?1
        AND (?2 IS NULL OR rowid >> {FILE_BITS} IN (SELECT value FROM json_each(?2)))
        ORDER BY score LIMIT {CANDIDATES}""",  # noqa: S608  (constants)
        (expression, files),
    )


def _rarer(database: sqlite3.Connection, phrases: list[str]) -> list[str]:
    """Scoring takes the time, so in a large index only passages with a rarer word are scored."""
    count = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE passages MATCH ? LIMIT ?)"
    counts = {p: database.execute(count, (p, _MOST_SCORED + 1)).fetchone()[0] for p in phrases}
    by_rarity = sorted(phrases, key=counts.__getitem__)
    totals = itertools.accumulate(counts[phrase] for phrase in by_rarity)
    kept = {
        phrase for phrase, total in zip(by_rarity, totals, strict=True) if total <= _MOST_SCORED
    }
    return [p for p in phrases if p in kept] if any(counts[p] for p in kept) else phrases


def _in_order(scores: dict[int, float]) -> list[int]:
    """Each file's best passage gets the support of its others, so that no file fills the list."""
    by_file = defaultdict(list)
    for passage in sorted(scores, key=scores.__getitem__, reverse=True):
        by_file[passage >> FILE_BITS].append(passage)
    final = dict(scores)
    for passages in by_file.values():
        final[passages[0]] = sum(scores[p] * _SUPPORT**place for place, p in enumerate(passages))
    return sorted(final, key=final.__getitem__, reverse=True)


def _hit(database: sqlite3.Connection, passage: int) -> Hit:
    path, *rest = database.execute(
        "SELECT path, signature, first_line, heading, text FROM passages, files"
        " WHERE passages.rowid = ? AND files.id = ?",
        (passage, passage >> FILE_BITS),
    ).fetchone()
    return Hit(os.fsdecode(path), *rest)
