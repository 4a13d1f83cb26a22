"""From a question to its best passages."""

import itertools
import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from handrail_search.index.kinds import weights_for
from handrail_search.index.storage import FILE_BITS, KIND_BITS
from handrail_search.text.words import is_unspaced, spell_signed_names, split_camel_case, words_of

MAX_WORDS = 32
MAX_CANDIDATES = 300
# What a match counts for in the title, in the path or an outer heading, and in the text.
_BM25 = "bm25(passages, 5, 2, 1, 1)"
_PAIR_WEIGHT = 0.3
"""The bonus for a passage that has two of the question's words side by side."""
_PREFIX_WEIGHT = 0.2
"""What a longer word counts for, such as `authentication` for `auth`."""
_MIN_PREFIX_CHARS = 3
_MAX_WORDS_AS_PREFIXES = 2
_SUPPORT_WEIGHT = 0.3
"""A file's further passages add this share of their score to its best, each less than the last."""
_MAX_SCORED = 8_000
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
    place: str


def terms_of(query: str) -> list[str]:
    """Return the words to search for: each word and its camelCase parts, without stop words."""
    terms = []
    for word in _question_words(query):
        terms += [term.lower() for term in (*split_camel_case(word), word)]
    meaningful = [term for term in terms if term not in _STOP_WORDS]
    return list(dict.fromkeys(meaningful or terms))[:MAX_WORDS]


def _pairs_of(query: str) -> list[str]:
    """Return each two neighbouring words of a query, unless both are stop words."""
    words = [part.lower() for word in _question_words(query) for part in split_camel_case(word)]
    pairs = itertools.pairwise(words[:MAX_WORDS])
    return sorted({" ".join(pair) for pair in pairs if not set(pair) <= _STOP_WORDS})


def _question_words(query: str) -> list[str]:
    """Return the words of a query, without a phrase that only says that it is a question."""
    return words_of(spell_signed_names(_ASKING.sub("", query)))


def chosen_files(
    database: sqlite3.Connection, choose: Callable[[list[str]], set[str]] | None
) -> str | None:
    """Return the ids of the files that `choose` picks from all paths, as a JSON array."""
    if choose is None:
        return None
    ids = {os.fsdecode(path): id_ for id_, path in database.execute("SELECT id, path FROM files")}
    return json.dumps([ids[path] for path in choose(list(ids))])


def best_passages(
    database: sqlite3.Connection, query: str, limit: int, files: str | None
) -> list[Hit]:
    """Return the best passages for a query, in the `chosen_files`."""
    terms = terms_of(query)
    searches = (
        (1, [_phrase(term) for term in terms]),
        (_PAIR_WEIGHT, [_phrase(pair) for pair in _pairs_of(query)]),
        (_PREFIX_WEIGHT, _prefixes(database, terms)),
    )
    scores: dict[int, float] = defaultdict(float)
    for weight, phrases in searches:
        for passage, score in _matches(database, phrases, files, weights_for(query)):
            scores[passage] -= weight * score  # SQLite's scores are negative
    return [_hit(database, passage) for passage in _best_first(scores)[:limit]]


def _prefixes(database: sqlite3.Connection, terms: list[str]) -> list[str]:
    """Return phrases for the longer words that start with the terms.

    In a long question, only a term that is no word of the index is taken as a prefix.
    """
    exists = "SELECT 1 FROM passages WHERE passages MATCH ? LIMIT 1"
    return [
        f'"{term}"*'
        for term in terms
        if len(term) >= _MIN_PREFIX_CHARS
        and not term[-1].isdigit()  # item7 is not short for item70
        and (
            len(terms) <= _MAX_WORDS_AS_PREFIXES
            or not database.execute(exists, [_phrase(term)]).fetchone()
        )
    ]


def _phrase(words: str) -> str:
    """Quote words so that FTS5 takes them as text.

    A lone ideograph matches a pair that it starts.
    """
    return f'"{words}"*' if len(words) == 1 and is_unspaced(words) else f'"{words}"'


def _matches(
    database: sqlite3.Connection, phrases: list[str], files: str | None, weights: list[float]
) -> Iterable[tuple[int, float]]:
    """Return the rowid and score of the best passages with any of the phrases.

    `files` is a JSON array of the ids of the files to search, or None for all. `weights` has one
    for each kind of file.
    """
    if not phrases:
        return []
    expression = " OR ".join(phrases)
    if files is None and (rarer := _rarest_phrases(database, phrases)) != phrases:
        expression = f"({' OR '.join(rarer)}) AND ({expression})"
    cases = " ".join(f"WHEN {kind} THEN {weight}" for kind, weight in enumerate(weights))
    weight = f"CASE rowid % {1 << FILE_BITS} >> {KIND_BITS} {cases} END"
    return database.execute(
        f"""SELECT rowid, {_BM25} * {weight} AS score FROM passages WHERE passages MATCH ?1
        AND (?2 IS NULL OR rowid >> {FILE_BITS} IN (SELECT value FROM json_each(?2)))
        ORDER BY score LIMIT {MAX_CANDIDATES}""",  # noqa: S608  (constants)
        (expression, files),
    )


def _rarest_phrases(database: sqlite3.Connection, phrases: list[str]) -> list[str]:
    """Return the rarest phrases, as many as match few enough passages to score quickly.

    In a large index, only passages that have one of these are scored.
    """
    count = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE passages MATCH ? LIMIT ?)"
    counts = {}
    for phrase in phrases:
        (counts[phrase],) = database.execute(count, (phrase, _MAX_SCORED + 1)).fetchone()
    kept = set()
    total = 0
    for phrase in sorted(phrases, key=lambda phrase: counts[phrase]):
        if total + counts[phrase] > _MAX_SCORED:
            break
        total += counts[phrase]
        kept.add(phrase)
    return [phrase for phrase in phrases if phrase in kept] if total else phrases


def _best_first(scores: dict[int, float]) -> list[int]:
    """Sort passages by score. A file's best one gains from its others, which do not gain."""
    by_file = defaultdict(list)
    for passage in sorted(scores, key=lambda passage: scores[passage], reverse=True):
        by_file[passage >> FILE_BITS].append(passage)
    final = dict(scores)
    for passages in by_file.values():
        best = passages[0]
        final[best] = sum(
            scores[passage] * _SUPPORT_WEIGHT**rank for rank, passage in enumerate(passages)
        )
    return sorted(final, key=lambda passage: final[passage], reverse=True)


def _hit(database: sqlite3.Connection, passage: int) -> Hit:
    """Read a passage and its file from the index."""
    path, *rest = database.execute(
        "SELECT path, signature, first_line, heading, text, place FROM passages, files"
        " WHERE passages.rowid = ? AND files.id = ?",
        (passage, passage >> FILE_BITS),
    ).fetchone()
    return Hit(os.fsdecode(path), *rest)
