"""PostgreSQL's own parser and lexer, through libpg_query."""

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

_LONGEST_SQL = 1_000_000
_LONGEST_NAME = 63
_LONGEST_MESSAGE = 200
# libpg_query recurses without a check, once for each term of `1+1+1+...`. Text that could
# overflow an ordinary stack is parsed on one that the longest text cannot.
_SAFE_ON_ANY_STACK = 4_000
_DEEP_STACK = 200 * 2**20
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_WORD = re.compile(r"[A-Za-z_\x80-\U0010ffff][\w$\x80-\U0010ffff]*")


def parse(sql: str, visit: Callable[[Node], None]) -> list[Node]:
    """The statements of `sql`. `visit` sees every node, the innermost first."""
    if len(sql) > _LONGEST_SQL:
        raise TooLargeError(f"SQL is limited to {_LONGEST_SQL:,} characters.", "Use params.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise InvalidInputError("the SQL holds a NUL or a lone surrogate, which no text may.")

    def hook(node: Node) -> Node:
        visit(node)
        return node

    try:
        tree = _to_json(sql) if len(sql) <= _SAFE_ON_ANY_STACK else _to_json_on_a_deep_stack(sql)
        return [raw["stmt"] for raw in json.loads(tree, object_hook=hook)["stmts"]]
    except RecursionError:
        raise TooLargeError(
            "the statement nests some hundreds of levels deep.",
            "Replace a long chain of UNION or of operators with VALUES, IN or concat().",
        ) from None


@contextmanager
def _library(sql: str) -> Iterator[ModuleType]:
    # At first use, for a quicker start; and by name, since mypy cannot parse its stubs.
    postgast = importlib.import_module("postgast")
    try:
        yield postgast
    except postgast.PgQueryError as error:
        place = f"\n{point_at(sql, error.cursorpos)}" if error.cursorpos else ""
        problem = error.message[:_LONGEST_MESSAGE] + place
        raise InvalidInputError(problem, dialect_hint(sql)) from None


def _to_json(sql: str) -> bytes:
    # `postgast.parse` goes through protobuf, which gives up at 50 UNIONs or `||` in a row.
    with _library(sql) as postgast:
        result = postgast.native.lib.pg_query_parse(sql.encode())
        try:
            postgast.errors.check_error(result)
            return bytes(result.parse_tree)
        finally:
            postgast.native.lib.pg_query_free_parse_result(result)


def _to_json_on_a_deep_stack(sql: str) -> bytes:
    with ThreadPoolExecutor(1) as thread:
        usual = threading.stack_size(_DEEP_STACK)
        try:
            parsing = thread.submit(_to_json, sql)
        finally:
            threading.stack_size(usual)
    return parsing.result()


class Token(NamedTuple):
    """A word, a constant or a sign."""

    text: str
    """As written, but in lower case unless it is quoted."""
    start: int
    """In bytes."""

    @property
    def name(self) -> str:
        """The identifier that this spells, if it spells one."""
        if self.text.startswith('"'):
            name = self.text[1:-1].replace('""', '"')
        else:
            name = self.text if _WORD.fullmatch(self.text) else ""
        return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def tokenize(sql: str) -> list[Token]:
    """The tokens of `sql`, without its comments."""
    with _library(sql) as postgast:
        scanned = postgast.scan(sql).tokens
    data, tokens = sql.encode(), []
    for token in scanned:
        text = data[token.start : token.end].decode(errors="replace")
        if not text.startswith(("--", "/*")):
            tokens.append(
                Token(text if text[:1] == '"' else text.translate(_ASCII_LOWER), token.start)
            )
    return tokens
