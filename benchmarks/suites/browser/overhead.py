"""Where a snapshot's tokens go: each kind of mark is taken out in turn, and the rest counted."""

import re
from functools import partial

from benchmarks.installs import count_tokens

# Its words may have brackets of their own, but no other control.
_CONTROL = re.compile(r"(?<!\\)\[e\d+ ((?:(?!\[e\d)[^\[\]]|\[(?!e\d)[^\[\]]*\])*)\]")
_ROLES = (
    "link|clickable|button|textbox|searchbox|password|checkbox|radio|combobox|slider|file|canvas"
)


def _without(pattern, kept=""):
    return partial(re.compile(pattern, re.MULTILINE).sub, kept)


def _without_refs(text):
    """From the inside out, as controls may hold others."""
    while _CONTROL.search(text):
        text = _CONTROL.sub(r"\1", text)
    return text


_MARKS = {
    "each page's title and URL": _without(r"^\[Page: .*\n"),
    "roles and states": _without(rf"(\[e\d+ )(?:{_ROLES})(?: [a-z]+)*(?:: |(?=\]| =))", r"\1"),
    "icons' and images' names": _without(r"(?<=\d )\([\w-]+\)(?=\])|!\[[^\]]*\] ?"),
    "refs and their brackets": _without_refs,
    "headings, bullets, indents and regions": _without(r"^ *(#+ |- |</?(hidden|frame.*)>\n)?"),
    "table separators": _without(r"\|+", " "),
}


def report_overhead(report, snapshots, peer_name, peer):
    bare = count_tokens(_without_refs(snapshots))
    report.compare("The same with no ref or bracket at all", "tokens", bare, peer_name, peer)
    tokens = count_tokens(snapshots)
    for kind, strip in _MARKS.items():
        snapshots = strip(snapshots)
        before, tokens = tokens, count_tokens(snapshots)
        report.measure(f"Of ours, {kind}", "tokens", before - tokens)
    report.measure("The rest: text, values, options, labels and line ends", "tokens", tokens)
