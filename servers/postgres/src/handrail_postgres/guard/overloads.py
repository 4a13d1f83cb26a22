"""Finds the arguments in a function's body that have no type of their own.

The server cannot be asked which overload a body calls. But an overload that takes a user's type
needs a value of that type, or an argument that can become one: a quoted literal, NULL or a row.
So counting those arguments rules most overloads out. When in doubt, an argument is counted.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.parser import Token, tokenize
from handrail_postgres.guard.references import ANY_NUMBER, IMPLICIT_REFERENCES, Reference

_LITERAL = re.compile(r"null|(e|n|u&)?'.*|\$\D.*", re.DOTALL)
_BEFORE_AN_ARGUMENT = ("variadic", "distinct", "all")
_BEFORE_AN_ALIAS = (")", "as", "ordinality")
_BEFORE_A_WITH_QUERY = ("with", "recursive", ",")
_LONGEST_OPERAND = 3  # `name . *`


def counted_references(code: Statement) -> set[Reference]:
    """Return the code's references, each call and operator with its untyped arguments counted."""
    references = code.references
    # Padding lets each token look at its neighbours.
    padding = [Token(";", 0, 0)] * _LONGEST_OPERAND
    tokens = list(padding)
    for sql in (code.sql, *code.inner_sql):
        tokens += tokenize(sql) + padding
    body = _Body(tokens)
    counts: dict[tuple[str, str], int] = {}
    for kind, name, count in body.uses({one.name for one in references if one.kind == "operator"}):
        counts[kind, name] = max(count, counts.get((kind, name), 0))

    counted = set()
    for reference in references:
        count = counts.get((reference.kind, reference.name), ANY_NUMBER)
        # IN and CASE use the comparisons unseen. But with two untyped sides, the built-in
        # comparison of texts or of rows is always chosen.
        if reference.kind == "operator" and reference in IMPLICIT_REFERENCES:
            count = 1
        counted.add(reference._replace(untyped=count))
    return counted


class _Body:
    """The tokens of a body, and the names in it that may stand for a row of a subquery."""

    def __init__(self, tokens: list[Token]) -> None:
        self._words = [token.text for token in tokens]
        self._names = [token.name for token in tokens]
        self._row_names: set[str] = set()
        with_queries = set()
        for index, name in enumerate(self._names[:-1]):
            before, after = self._words[index - 1], self._words[index + 1]
            if name and before in _BEFORE_A_WITH_QUERY and after in ("as", "("):
                with_queries.add(name)
            elif name and (before in _BEFORE_AN_ALIAS or after == "("):
                self._row_names.add(name)
        # In `FROM recent r`, the alias of a WITH query is a row too.
        pairs = pairwise(self._names)
        aliases = {alias for name, alias in pairs if alias and name in with_queries}
        self._row_names |= with_queries | aliases

    def uses(self, operators: set[str]) -> Iterator[tuple[str, str, int]]:
        """Yield the kind, the name and the untyped arguments of each call and operator."""
        for index, word in enumerate(self._words[:-1]):
            if word in operators:
                yield "operator", word, self._untyped_operands(index)
            elif self._names[index] and self._words[index + 1] == "(":
                yield "function", self._names[index], self._untyped_arguments(index + 1)

    def _untyped_operands(self, index: int) -> int:
        """Count the untyped sides of the operator at `index`."""
        before = self._words[index - 1]
        if before in (".", "(", "using"):  # `OPERATOR(schema.+)` stands apart from its operands
            return ANY_NUMBER
        left_is_untyped = (
            before in (")", "*")
            or "collate" in self._words[index - _LONGEST_OPERAND - 1 : index]
            or self._starts_untyped(index - 1)
        )
        right_is_untyped = self._words[index + 1] in ("any", "all", "some")
        return left_is_untyped + (right_is_untyped or self._starts_untyped(index + 1))

    def _untyped_arguments(self, opening: int) -> int:
        """Count the untyped arguments of the call whose bracket is at `opening`."""
        count = depth = 0
        for index in range(opening, len(self._words) - _LONGEST_OPERAND):
            word = self._words[index]
            if word in ("(", "["):
                depth += 1
            elif word in (")", "]"):
                depth -= 1
            if depth == 0:  # WITHIN GROUP gives an aggregate more arguments
                return ANY_NUMBER if self._words[index + 1] == "within" else count
            if depth == 1 and word in ("(", ",", "=>", ":=", *_BEFORE_AN_ARGUMENT):
                count += self._starts_untyped(index + 1)
        return ANY_NUMBER

    def _starts_untyped(self, index: int) -> bool:
        """Return whether the expression that starts at `index` may have no type."""
        word, after = self._words[index], self._words[index + 1]
        if word in ("(", "row", "array"):
            return True
        if after == ".":  # `a.b` is a column, and `a.*` is a row
            return self._words[index + 2] == "*"
        if after in ("::", "("):
            return False
        return _LITERAL.fullmatch(word) is not None or self._names[index] in self._row_names
