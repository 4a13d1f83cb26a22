"""Reads the body of a function in PL/pgSQL.

libpg_query's own PL/pgSQL parser has no catalog, and so fails on honest code that declares a
user's type. This splits the tokens into statements by the same rules, admits those that only
read, and takes every word for all that it could name.
"""

import re
from collections.abc import Iterator

from handrail_core import DeniedError
from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.parser import Token, tokenize
from handrail_postgres.guard.references import Kind, Reference

# The word that ends the head of a compound statement. After it, another statement begins.
_HEAD_ENDS = {
    **dict.fromkeys(("if", "elsif", "elseif", "when", "case"), "then"),
    **dict.fromkeys(("while", "for", "foreach"), "loop"),
}
_STANDS_ALONE = {"declare", "begin", "else", "loop", "exception"}
_QUERIES = {"select", "with", "values", "table", "show", "("}
_HARMLESS = {
    *_HEAD_ENDS,
    *_QUERIES,
    *("assert", "close", "continue", "end", "exit", "fetch", "get", "move", "null", "open"),
    *("perform", "raise", "return"),
}
_ASSIGNS = {":=", "=", "[", "."}
# What may stand within a statement that began harmlessly: `RETURN QUERY ...`, `FOR x IN ...`,
# `OPEN x FOR ...`, `x CURSOR IS ...` and `WITH x AS (...)`.
_NESTED_COMMAND = re.compile(
    r"(?<!\. )(?<!as )(?<!\S)(execute|create|insert into|delete from|merge into)(?!\S)"
    r"|(?<!\S)(?:query|in|for|is) (explain|call|copy|fetch|update) (?!in |\.\. )"
    r"|(?<!\S)for (share|no key|key share) (?!in )"
    r"|(?<!\S)return query (?!(?:select|with|values|table|show|\() )(\S+)"
    r"|[()] (update) (?:\S+ ){1,6}set "
)
_OPERATOR = re.compile(r"[-+*/<>=~!@#%^&|`?]+")
_SPELT_OPERATORS = {
    "!=": ("<>",),
    "like": ("~~", "!~~"),
    "ilike": ("~~*", "!~~*"),
    "similar": ("~", "!~"),
}
_BEFORE_A_TABLE = {"from", "join", "only", "table", ",", "(", "."}
_ASKS_WHO = {"current_user", "current_role", "current_schema", "user", "show"}


def read_plpgsql(body: str) -> Statement:
    tokens = tokenize(body)
    words = [token.text for token in tokens]
    if any(word.startswith('u&"') or not word for word in words):
        raise DeniedError("a name is written in Unicode escapes.")
    for command in _commands(words):
        if command not in _HARMLESS:
            raise _refusal(command)
    # No constant can pass for a command once it is blanked.
    if nested := _NESTED_COMMAND.search(" ".join(re.sub(r"(?s).*['\"$].*", "?", w) for w in words)):
        raise _refusal("".join(nested.groups("")))

    statement = Statement(body, asks_who=not _ASKS_WHO.isdisjoint(words))
    statement.unnarrowed_statistics = 1
    padded = [Token("", 0), Token("", 0), *tokens, Token("", 0)]
    for at in range(len(tokens)):
        statement.references.update(_references(*padded[at : at + 4]))
    return statement


def _refusal(command: str) -> DeniedError:
    if command == "execute":
        return DeniedError("EXECUTE runs SQL that is built at run time.")
    return DeniedError(f"{command.upper()} is not a read.")


def _commands(words: list[str]) -> Iterator[str]:
    """The first word of each statement that is neither an assignment nor a declaration."""
    at, declaring = 0, False
    while at < len(words):
        word, following = words[at], words[at + 1 : at + 2]
        if word in ("<<", "#"):  # a label, or an option of the compiler
            at += 3
        elif word in _STANDS_ALONE and (not declaring or word in ("begin", "declare")):
            at, declaring = at + 1, word == "declare"
        elif declaring or (word not in _HEAD_ENDS and not _ASSIGNS.isdisjoint(following)):
            at = _after(words, at, ";")
        else:
            yield word
            at = _after(words, at, _HEAD_ENDS.get(word, ";"))


def _after(words: list[str], start: int, end: str) -> int:
    depth = 0
    for at in range(start, len(words)):
        depth += (words[at] in ("(", "[")) - (words[at] in (")", "]"))
        if words[at] == ";" and end != ";":  # we have lost our place, and must not skip a statement
            raise DeniedError(f"{words[start].upper()} has no {end.upper()}.")
        if words[at] == end and (depth == 0 or end == ";"):
            return at + 1
    return len(words)


def _references(owner: Token, before: Token, token: Token, after: Token) -> Iterator[Reference]:
    schema = owner.name if before.text == "." else ""
    for operator in _SPELT_OPERATORS.get(token.text, ()):
        yield Reference("operator", operator)
    if _OPERATOR.fullmatch(token.text):
        yield Reference("operator", token.text, schema)
    if name := token.name:
        kinds: list[Kind] = ["cast", "relation"] if before.text in _BEFORE_A_TABLE else ["cast"]
        if after.text == "(":
            kinds.append("function")
        elif before.text == ".":
            yield from (Reference("field", name), Reference("cast", name))
        yield from (Reference(kind, name, schema) for kind in kinds)
