"""Where the parts of a file begin: its headings, or its definitions."""

import functools
import html
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from handrail_core.documents.parsers.effects import struck, subscript, superscript

_PROSE = frozenset({"", ".md", ".markdown", ".mdx", ".rst", ".txt", ".text", ".adoc"})
_HTML = frozenset({".html", ".htm", ".xhtml"})
_DEFINITION_LEVEL = 10


class Mark(NamedTuple):
    """A part begins at `offset`, and lies inside each earlier one of a lower `level`."""

    offset: int
    level: int
    title: str


def outline(path: str, source: str) -> tuple[str, list[Mark]]:
    """Return a file's text as a reader sees it, on the same lines as its source, and its parts."""
    extension = posixpath.splitext(path)[1].lower()
    if extension in _HTML:
        return _outline_html(source)
    # Patterns that begin with a line feed are searched much faster than those with `^`.
    text = "\n" + source
    is_prose = extension in _PROSE and not source.startswith("#!")
    return source, list(_headings(text) if is_prose else _definitions(text, extension))


_HEADING = re.compile(
    r"""\n(?:
    # A fenced block of code, which is skipped
      \ {0,3} (?P<fence> ```+ | ~~~ (?=[\w\ {]*\n) ) (?s:.*?) (?: \n\ {0,3} (?P=fence) | \Z )
    # A Markdown heading
    | (?P<hashes> \#{1,6} ) [ \t]+ (?P<hashed> .+ )
    # A heading in HTML, which Markdown allows
    | <h (?P<rank> [1-6] ) [^<>]*+ > (?P<tagged> (?s:.){1,300}? ) </h (?P=rank) >
    # A Sphinx directive that documents a name
    | [ \t]*+ \.\.\ (?:\w+:)? (?:function|method|class|exception|data|attribute|option)
      ::\ (?P<entry> .+ )
    # An underlined heading
    | (?P<underlined> [^\s=~^*+\#-] .{0,200}+ ) \n
      (?P<line> [=~^*+\#-] ) (?P=line){2,} [ \t]* (?=\n|\Z)
    )""",
    re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"\n---\n(?=[\w-]+:|#)(?:.*\n){1,200}?---")
_TITLE_FIELD = re.compile(r"\ntitle: *[\"']?(.+?)[\"']?\n")


def _headings(text: str) -> Iterator[Mark]:
    """Yield the headings of Markdown or reStructuredText.

    In reStructuredText, the order in which underlines first appear gives their levels.
    """
    underlines: dict[str, int] = {}
    front = _FRONT_MATTER.match(text)
    if front and (title := _TITLE_FIELD.search(front[0])):
        yield Mark(0, 0, title[1])
    for found in _HEADING.finditer(text, front.end() if front else 0):
        if found["hashes"]:
            underlines = {"=": 1, "-": 2} | underlines  # it is Markdown, whose ranks are fixed
            yield Mark(found.start(), len(found["hashes"]), found["hashed"].rstrip("# \t"))
        elif found["rank"]:
            yield Mark(found.start(), int(found["rank"]), _text_of(found["tagged"]))
        elif found["entry"]:
            yield Mark(found.start(), _DEFINITION_LEVEL, found["entry"].partition("(")[0])
        elif found["line"]:
            level = underlines.setdefault(found["line"], len(underlines) + 1)
            yield Mark(found.start(), level, found["underlined"])


_MODIFIERS = r"""(?: (?:export|default|public|private|protected|internal|static|abstract|final|async
    |unsafe|override|open|data|sealed|local|pub(?:\(\w+\))?) \ ){0,4}+"""
# A keyword such as `def` or `class`, and then the name.
_BY_KEYWORD = r"""
    (?:def|defp|defmodule|class|function\*?|fn|fun|struct|enum|interface|trait|impl|module|sub
      |type|object|func(?:\ \([^)\n]*+\))?) \ ++ (?P<named> [\w$.:]*[\w$] )
    (?= [ ]*+ (?: [(<{:=\[\n] | (?:extends|implements|struct|interface|for|do)\b ) )"""
# In JavaScript: a function that is assigned to a variable or a property.
_BY_ASSIGNMENT = r"""
    (?:(?:const|let|var)\ )? (?P<assigned> [\w$.]++ ) \ ?[=:]\ ? (?:async\ )?
    (?: function\b | \([^)\n]*+\) [^=\n]{0,80}+ => )"""
# In C and languages like it: a name and its parameters, and then a body.
_BY_BODY = r"""
    (?! (?:if|else|elif|elsif|unless|for|foreach|while|until|switch|match|case|try|catch
          |return|new|with|await|using|lock|synchronized)\b )
    (?: [\w<>\[\],.:?*&]++ [ ]++ ){0,6}+ [*&]*+ (?! func(?:tion)?\( ) (?P<called> [\w:~]++ )
    \( [^;(){}]{0,300}+ \) [^;(){}=\n]{0,80}+ \n? [ \t]*+ \{ [ \t]*+ (?=\n)"""
# In SQL: CREATE, the kind of object, and its name.
_BY_CREATE = r"""(?i:
    create \s+ (?: (?:or|replace|unique|materialized|temp|temporary|unlogged|recursive) \s+ ){0,3}+
    (?:table|view|index|function|procedure|trigger|type|domain|sequence|aggregate) \s+
    (?: (?:concurrently|if|not|exists) \s+ ){0,4}+ (?P<created> [\w."`$]++ ) )"""
_IN_PYTHON = r"(?:def|class|async\ def) \ ++ (?P<named> \w++ ) (?= \ *+ [(:\[] )"
_IN_MOST_LANGUAGES = rf"{_MODIFIERS} (?: {_BY_KEYWORD} | {_BY_ASSIGNMENT} ) | {_BY_BODY}"
_BY_EXTENSION = {".sql": _BY_CREATE} | dict.fromkeys((".py", ".pyi"), _IN_PYTHON)
_COMMENT_OR_DECORATOR = ("#", "//", "/*", "*", "@", "--")


@functools.cache
def _definition_pattern(forms: str) -> re.Pattern[str]:
    """Compile the pattern for a line that starts a definition in one of these forms."""
    return re.compile(rf"\n (?P<indent> [ \t]{{0,16}}+ ) (?=[a-zA-Z]) (?: {forms} )", re.VERBOSE)


def _definitions(text: str, extension: str) -> Iterator[Mark]:
    """Yield the definitions in source code. Each starts at the comments and decorators above it."""
    previous = 0
    for found in _definition_pattern(_BY_EXTENSION.get(extension, _IN_MOST_LANGUAGES)).finditer(
        text
    ):
        start = found.start()
        while (above := text.rfind("\n", previous, start)) >= 0:
            if not text[above:start].lstrip().startswith(_COMMENT_OR_DECORATOR):
                break
            start = above
        previous = found.end()
        name = found[found.lastgroup or 0]  # each form captures the name last
        yield Mark(start, len(found["indent"]), name)


_NOT_CONTENT = re.compile(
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
    r'<(?:h(?P<level>[1-6])|title|(?P<term>dt)(?=[^<>]*\bid=(?!"ientry-)))\b[^<>]*+>'
    r"(?P<title>(?:[^<]++|<(?!/?(?:h\d|title|dt)\b))*+)",
    re.IGNORECASE,
)
_INLINE = re.compile(r"</?(?:span|a|code|em|strong|b|i|mark|wbr)(?: [^<>\n]*+)?>")
_EFFECTS = {"sup": superscript, "sub": subscript, "s": struck, "del": struck, "strike": struck}
_WITH_EFFECT = re.compile(rf"<({'|'.join(_EFFECTS)})(?: [^<>\n]*+)?>([^<]*+)</\1>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>\n]*>")
_MULTILINE_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")


def _outline_html(source: str) -> tuple[str, list[Mark]]:
    """Return a web page's text and its parts.

    This uses patterns, since a parser is several times slower and loses the line numbers.
    """
    # Most tags are inline ones, which do not separate words. Removing them first saves time.
    source = _NOT_CONTENT.sub(_only_line_feeds, _INLINE.sub("", source.replace("</span>", "")))
    source = _WITH_EFFECT.sub(_with_effect, source)
    if main := _MAIN.search(source):
        end = _end_of(main[1] or "div", source, main.end())
        source = "\n" * source.count("\n", 0, main.start()) + source[main.start() : end]
    pieces = []
    marks = []
    text_length = 0
    position = 0
    for found in _TITLED.finditer(source):
        before = _text_of(source[position : found.start()])
        pieces.append(before)
        text_length += len(before)
        position = found.start()
        title = _text_of(found["title"])
        if title in _ASIDES:
            continue
        if found["term"]:
            marks.append(Mark(text_length, _DEFINITION_LEVEL, title.partition("(")[0]))
        else:
            marks.append(Mark(text_length, int(found["level"] or 0), title))
    return "".join([*pieces, _text_of(source[position:])]), marks


def _with_effect(found: re.Match[str]) -> str:
    """Write raised, lowered or struck text as in a document, so that 10⁶ is not read as 106."""
    return html.escape(_EFFECTS[found[1].lower()](html.unescape(found[2].replace("&#10;", " "))))


def _end_of(tag: str, source: str, start: int) -> int:
    """Return where the element that is open at `start` closes."""
    depth = 1
    for found in re.compile(rf"<(/?){tag}[\s>]").finditer(source, start):
        is_closing = found[1] == "/"
        depth += -1 if is_closing else 1
        if depth == 0:
            return found.start()
    return len(source)


def _text_of(markup: str) -> str:
    """Remove the tags from HTML, keeping its line breaks."""
    text = _MULTILINE_TAG.sub(_only_line_feeds, _TAG.sub(" ", markup))
    return html.unescape(text.replace("&#10;", " ")).replace("\N{PILCROW SIGN}", "")


def _only_line_feeds(found: re.Match[str]) -> str:
    """Replace a match with its line feeds, so that later lines keep their numbers."""
    return "\n" * found[0].count("\n") or " "
