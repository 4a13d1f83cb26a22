"""Where the parts of a file begin: its headings, or its definitions."""

import functools
import html
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_PROSE = frozenset({"", ".md", ".markdown", ".mdx", ".rst", ".txt", ".text", ".adoc"})
_HTML = frozenset({".html", ".htm", ".xhtml"})
_BELOW_HEADINGS = 10


class Mark(NamedTuple):
    """A part begins at `offset`, and lies inside each earlier one of a lower `level`."""

    offset: int
    level: int
    title: str


def outline(path: str, source: str) -> tuple[str, list[Mark]]:
    """The file as a reader sees it, on the same lines as its source, and its parts."""
    extension = posixpath.splitext(path)[1].lower()
    if extension in _HTML:
        return _page(source)
    # Patterns that begin with a line feed are searched much faster than those with `^`.
    text = "\n" + source
    is_prose = extension in _PROSE and not source.startswith("#!")
    return source, list(_headings(text) if is_prose else _definitions(text, extension))


_HEADING = re.compile(
    r"""\n(?:
      \ {0,3} (?P<fence> ```+ | ~~~ (?=[\w\ {]*\n) ) (?s:.*?) (?: \n\ {0,3} (?P=fence) | \Z )
    | (?P<hashes> \#{1,6} ) [ \t]+ (?P<hashed> .+ )
    | [ \t]*+ \.\.\ (?:\w+:)? (?:function|method|class|exception|data|attribute|option)
      ::\ (?P<entry> .+ )
    | (?P<underlined> [^\s=~^*+\#-] .{0,200}+ ) \n
      (?P<line> [=~^*+\#-] ) (?P=line){2,} [ \t]* (?=\n|\Z)
    )""",
    re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"\n---\n(?:.*\n){0,50}?title: *[\"']?(.+?)[\"']?\n(?:.*\n){0,50}?---")


def _headings(text: str) -> Iterator[Mark]:
    """Markdown's and reStructuredText's, whose underlines rank in the order of their first use."""
    underlines: dict[str, int] = {}
    if front := _FRONT_MATTER.match(text):
        yield Mark(0, 0, front[1])
    for found in _HEADING.finditer(text, front.end() if front else 0):
        if found["hashes"]:
            underlines = {"=": 1, "-": 2} | underlines  # it is Markdown, whose ranks are fixed
            yield Mark(found.start(), len(found["hashes"]), found["hashed"].rstrip("# \t"))
        elif found["entry"]:
            yield Mark(found.start(), _BELOW_HEADINGS, found["entry"].partition("(")[0])
        elif found["line"]:
            level = underlines.setdefault(found["line"], len(underlines) + 1)
            yield Mark(found.start(), level, found["underlined"])


_MODIFIERS = r"""(?: (?:export|default|public|private|protected|internal|static|abstract|final|async
    |unsafe|override|open|data|sealed|local|pub(?:\(\w+\))?) \ ){0,4}+"""
_BY_KEYWORD = r"""
    (?:def|defp|defmodule|class|function\*?|fn|fun|struct|enum|interface|trait|impl|module|sub
      |type|object|func(?:\ \([^)\n]*+\))?) \ ++ (?P<named> [\w$.:]*[\w$] )
    (?= [ ]*+ (?: [(<{:=\[\n] | (?:extends|implements|struct|interface|for|do)\b ) )"""
# JavaScript's: a function that is given to a variable or a property.
_BY_ASSIGNMENT = r"""
    (?:(?:const|let|var)\ )? (?P<assigned> [\w$.]++ ) \ ?[=:]\ ? (?:async\ )?
    (?: function\b | \([^)\n]*+\) [^=\n]{0,80}+ => )"""
# C's and its kin's: a name and its parameters, and then a body.
_BY_BODY = r"""
    (?! (?:if|else|elif|elsif|unless|for|foreach|while|until|switch|match|case|try|catch
          |return|new|with|await|using|lock|synchronized)\b )
    (?: [\w<>\[\],.:?*&]++ [ ]++ ){0,6}+ [*&]*+ (?! func(?:tion)?\( ) (?P<called> [\w:~]++ )
    \( [^;(){}]{0,300}+ \) [^;(){}=\n]{0,80}+ \n? [ \t]*+ \{ [ \t]*+ (?=\n)"""
_BY_CREATE = r"""(?i:
    create \s+ (?: (?:or|replace|unique|materialized|temp|temporary|unlogged|recursive) \s+ ){0,3}+
    (?:table|view|index|function|procedure|trigger|type|domain|sequence|aggregate) \s+
    (?: (?:concurrently|if|not|exists) \s+ ){0,4}+ (?P<created> [\w."`$]++ ) )"""
_IN_PYTHON = r"(?:def|class|async\ def) \ ++ (?P<named> \w++ ) (?= \ *+ [(:\[] )"
_OF_MOST = rf"{_MODIFIERS} (?: {_BY_KEYWORD} | {_BY_ASSIGNMENT} ) | {_BY_BODY}"
_OF_LANGUAGE = {".sql": _BY_CREATE} | dict.fromkeys((".py", ".pyi"), _IN_PYTHON)
_LEADS_IN = ("#", "//", "/*", "*", "@", "--")


@functools.cache
def _definition(forms: str) -> re.Pattern[str]:
    return re.compile(rf"\n (?P<indent> [ \t]{{0,16}}+ ) (?=[a-zA-Z]) (?: {forms} )", re.VERBOSE)


def _definitions(text: str, extension: str) -> Iterator[Mark]:
    """Of most languages, told by their looks. Each starts at its comments and decorators."""
    previous = 0
    for found in _definition(_OF_LANGUAGE.get(extension, _OF_MOST)).finditer(text):
        start = found.start()
        while (above := text.rfind("\n", previous, start)) >= 0:
            if not text[above:start].lstrip().startswith(_LEADS_IN):
                break
            start = above
        previous = found.end()
        yield Mark(start, len(found["indent"]), found[found.lastgroup or 0])


_UNREAD = re.compile(
    r"""<(?: !-- .*? (?:-->|\Z)
    | (script|style|nav|svg|footer|template) (?:\s[^<>]*+)? (?<!/)> .*? (?:</\1\s*>|\Z)
    | div\ class="nav(?:header|footer)"> .*? (?:</div>|\Z)  # DocBook's
    )""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_MAIN = re.compile(r'<(?:(main)(?=[\s>])|div [^<>]{0,200}role="main")')
# A box inside a section, which goes on after it.
_ASIDES = frozenset({"Note", "Tip", "Important", "Caution", "Warning"})
_TITLED = re.compile(
    # A term that can be linked to is a definition, unless it is a line of DocBook's index.
    r'<(?:h([1-6])|(title)|(dt)(?=[^<>]*\bid=(?!"ientry-)))\b[^<>]*+>'
    r"((?:[^<]++|<(?!/?(?:h\d|title|dt)\b))*+)",
    re.IGNORECASE,
)
_INLINE = re.compile(r"</?(?:span|a|code|em|strong|b|i|sub|sup|mark|wbr)(?: [^<>\n]*+)?>")
_TAG = re.compile(r"<[a-zA-Z/!?][^<>\n]*>")
_LONG_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")


def _page(source: str) -> tuple[str, list[Mark]]:
    """By patterns, since a parser is several times slower, and forgets which line text was on."""
    # Most tags are inline ones, which part no words. With them gone, the other passes are short.
    source = _UNREAD.sub(_only_line_feeds, _INLINE.sub("", source.replace("</span>", "")))
    if main := _MAIN.search(source):
        end = _end_of(main[1] or "div", source, main.end())
        source = "\n" * source.count("\n", 0, main.start()) + source[main.start() : end]
    pieces, marks, length, done = [], [], 0, 0
    for found in _TITLED.finditer(source):
        pieces.append(_words_of(source[done : found.start()]))
        length, done = length + len(pieces[-1]), found.start()
        if (title := _words_of(found[4])) in _ASIDES:
            continue
        level = _BELOW_HEADINGS if found[3] else int(found[1] or 0)
        marks.append(Mark(length, level, title.partition("(")[0] if found[3] else title))
    return "".join([*pieces, _words_of(source[done:])]), marks


def _end_of(tag: str, source: str, start: int) -> int:
    """Where the element closes that is open at `start`."""
    depth = 1
    for found in re.compile(rf"<(/?){tag}[\s>]").finditer(source, start):
        if not (depth := depth + (-1 if found[1] else 1)):
            return found.start()
    return len(source)


def _words_of(markup: str) -> str:
    text = _LONG_TAG.sub(_only_line_feeds, _TAG.sub(" ", markup))
    return html.unescape(text.replace("&#10;", " ")).replace("\N{PILCROW SIGN}", "")


def _only_line_feeds(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n") or " "
