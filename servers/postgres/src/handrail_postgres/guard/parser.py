"""Parses and tokenizes SQL with PostgreSQL's own parser, through libpg_query."""

import importlib
import json
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

from handrail_core import InvalidInputError, TooLargeError
from handrail_postgres.sqltext import dialect_hint, point_at

Node = dict[str, Any]

_MAX_SQL_CHARS = 1_000_000
_MAX_NAME_BYTES = 63
_MAX_MESSAGE_CHARS = 200
# libpg_query recurses once for each term of `1+1+1+...`, with no depth check. So long text is
# parsed in a thread whose stack is large enough for the longest SQL that we accept.
_MAX_CHARS_ON_NORMAL_STACK = 4_000
_DEEP_STACK_BYTES = 200 * 2**20
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_WORD = re.compile(r"[A-Za-z_\x80-\U0010ffff][\w$\x80-\U0010ffff]*")


def parse(sql: str, visit: Callable[[Node], None]) -> list[Node]:
    """Return the parse tree of each statement, and call `visit` on every node, innermost first."""
    if len(sql) > _MAX_SQL_CHARS:
        raise TooLargeError(f"SQL is limited to {_MAX_SQL_CHARS:,} characters.", "Use params.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise InvalidInputError("the SQL holds a NUL or a lone surrogate, which is not allowed.")

    def visit_and_keep(node: Node) -> Node:
        visit(node)
        return node

    try:
        tree = (
            _to_json(sql)
            if len(sql) <= _MAX_CHARS_ON_NORMAL_STACK
            else _to_json_on_a_deep_stack(sql)
        )
        return [raw["stmt"] for raw in json.loads(tree, object_hook=visit_and_keep)["stmts"]]
    except RecursionError:
        raise TooLargeError(
            "the statement nests some hundreds of levels deep.",
            "Replace a long chain of UNION or of operators with VALUES, IN or concat().",
        ) from None


@contextmanager
def _library(sql: str) -> Iterator[ModuleType]:
    """Yield the parser library, and turn its syntax errors in `sql` into our errors."""
    # It is imported late for a quicker start, and by name because mypy cannot parse its stubs.
    postgast = importlib.import_module("postgast")
    try:
        yield postgast
    except postgast.PgQueryError as error:
        place = f"\n{point_at(sql, error.cursorpos)}" if error.cursorpos else ""
        problem = error.message[:_MAX_MESSAGE_CHARS] + place
        raise InvalidInputError(problem, dialect_hint(sql)) from None


def _to_json(sql: str) -> bytes:
    """Return the parse tree of `sql` as JSON."""
    # `postgast.parse` goes through protobuf, which gives up at 50 UNIONs or `||` in a row.
    with _library(sql) as postgast:
        result = postgast.native.lib.pg_query_parse(sql.encode())
        try:
            postgast.errors.check_error(result)
            return bytes(result.parse_tree)
        finally:
            postgast.native.lib.pg_query_free_parse_result(result)


def _to_json_on_a_deep_stack(sql: str) -> bytes:
    """Run `_to_json` in a new thread that has a very large stack."""
    with ThreadPoolExecutor(1) as thread:
        usual = threading.stack_size(_DEEP_STACK_BYTES)
        try:
            parsing = thread.submit(_to_json, sql)
        finally:
            threading.stack_size(usual)
    return parsing.result()


class Token(NamedTuple):
    """A word, a constant, an operator or a punctuation mark."""

    text: str
    """The token as written, in lower case unless it is a quoted name."""
    start: int
    """Its offset in the SQL, in bytes."""
    end: int

    @property
    def name(self) -> str:
        """The identifier as PostgreSQL would store it, or "" if the token is not one."""
        if self.text.startswith('"'):
            name = self.text[1:-1].replace('""', '"')
        else:
            name = self.text if _WORD.fullmatch(self.text) else ""
        return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")


def tokenize(sql: str) -> list[Token]:
    """Return the tokens of `sql`, without its comments."""
    with _library(sql) as postgast:
        scanned = postgast.scan(sql).tokens
    data = sql.encode()
    tokens = []
    for token in scanned:
        text = data[token.start : token.end].decode(errors="replace")
        if text.startswith(("--", "/*")):
            continue
        if not text.startswith('"'):
            text = text.translate(_ASCII_LOWER)
        tokens.append(Token(text, token.start, token.end))
    return tokens
