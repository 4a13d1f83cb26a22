"""Checks that the body of a PL/pgSQL function only reads, and lists the names that it uses.

libpg_query's own PL/pgSQL parser has no catalog, so it fails on valid code that declares a variable
of a user's type. This module splits the tokens into statements by the same rules, and accepts only
statements that read. It treats each word as a reference to every object that it could name.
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
_BLOCK_WORDS = {"declare", "begin", "else", "loop", "exception"}
_QUERIES = {"select", "with", "values", "table", "show", "("}
_HARMLESS = {
    *_HEAD_ENDS,
    *_QUERIES,
    *("assert", "close", "continue", "end", "exit", "fetch", "get", "move", "null", "open"),
    *("perform", "raise", "return"),
}
_AFTER_ASSIGNMENT_TARGET = {":=", "=", "[", "."}
# Finds a command that is not a read inside a statement that starts harmlessly, such as
# `RETURN QUERY ...`, `FOR x IN ...`, `OPEN x FOR ...`, `x CURSOR IS ...` or `WITH x AS (...)`.
# It is searched for in the tokens, joined by single spaces.
_NESTED_COMMAND = re.compile(
    r"(?<!\. )(?<!as )(?<!\S)(execute|create|insert into|delete from|merge into)(?!\S)"
    r"|(?<!\S)(?:query|in|for|is) (explain|call|copy|fetch|update) (?!in |\.\. )"
    r"|(?<!\S)for (share|no key|key share) (?!in )"
    r"|(?<!\S)return query (?!(?:select|with|values|table|show|\() )(\S+)"
    r"|[()] (update) (?:\S+ ){1,6}set "
)
_OPERATOR = re.compile(r"[-+*/<>=~!@#%^&|`?]+")
_OPERATORS_BEHIND_TOKEN = {
    "!=": ("<>",),
    "like": ("~~", "!~~"),
    "ilike": ("~~*", "!~~*"),
    "similar": ("~", "!~"),
}
_QUOTES = re.compile(r"""['"$]""")
_LABEL_TOKENS = 3  # `<< name >>`; a compiler option such as `# print_strict_params on` is as long
_BEFORE_A_TABLE = {"from", "join", "only", "table", ",", "(", "."}
_ROLE_DEPENDENT_WORDS = {"current_user", "current_role", "current_schema", "user", "show"}


def read_plpgsql(body: str) -> Statement:
    """Return what a function body refers to. Raise `DeniedError` if it may do more than read."""
    tokens = tokenize(body)
    words = [token.text for token in tokens]
    if any(word.startswith('u&"') or not word for word in words):
        raise DeniedError("a name is written in Unicode escapes.")
    for command in _commands(words):
        if command not in _HARMLESS:
            raise _refusal(command)
    # Blank out strings and quoted names, so that their content is not mistaken for a command.
    blanked = " ".join("?" if _QUOTES.search(word) else word for word in words)
    if nested := _NESTED_COMMAND.search(blanked):
        raise _refusal("".join(nested.groups("")))

    statement = Statement(body, depends_on_role=not _ROLE_DEPENDENT_WORDS.isdisjoint(words))
    statement.unfiltered_statistics = 1  # without a parse tree, no filter can be proved
    blank = Token("", 0, 0)
    padded = [blank, blank, *tokens, blank]
    for index in range(len(tokens)):
        qualifier, before, token, after = padded[index : index + 4]
        statement.references.update(_references(qualifier, before, token, after))
    return statement


def _refusal(command: str) -> DeniedError:
    """Return the error for a command that is not a read."""
    if command == "execute":
        return DeniedError("EXECUTE runs SQL that is built at run time.")
    return DeniedError(f"{command.upper()} is not a read.")


def _commands(words: list[str]) -> Iterator[str]:
    """Yield the first word of each statement, except for assignments and declarations."""
    index = 0
    in_declarations = False
    while index < len(words):
        word = words[index]
        next_word = words[index + 1] if index + 1 < len(words) else ""
        is_assignment = word not in _HEAD_ENDS and next_word in _AFTER_ASSIGNMENT_TARGET
        if word in ("<<", "#"):
            index += _LABEL_TOKENS
        elif word in _BLOCK_WORDS and (not in_declarations or word in ("begin", "declare")):
            in_declarations = word == "declare"
            index += 1
        elif in_declarations or is_assignment:
            index = _index_after(words, index, ";")
        else:
            yield word
            index = _index_after(words, index, _HEAD_ENDS.get(word, ";"))


def _index_after(words: list[str], start: int, end_word: str) -> int:
    """Return the index after the next `end_word`. A THEN or LOOP in brackets does not count."""
    depth = 0
    for index in range(start, len(words)):
        word = words[index]
        if word in ("(", "["):
            depth += 1
        elif word in (")", "]"):
            depth -= 1
        elif word == ";" and end_word != ";":
            # We have misread the code. Going on could skip a statement without checking it.
            raise DeniedError(f"{words[start].upper()} has no {end_word.upper()}.")
        elif word == end_word and (depth == 0 or word == ";"):
            return index + 1
    return len(words)


def _references(qualifier: Token, before: Token, token: Token, after: Token) -> Iterator[Reference]:
    """Yield all that `token` could name, given the two tokens before it and the one after."""
    schema = qualifier.name if before.text == "." else ""
    for operator in _OPERATORS_BEHIND_TOKEN.get(token.text, ()):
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
