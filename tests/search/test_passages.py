import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_search.text.passages import MAX_PASSAGE_CHARS, passages

MARKDOWN = """---
title: "Guide"
---
# Setup
```sh
# not a heading
```
## Linux ##
text

Retries
-------
"""
RST = "Top\n===\n\nPart\n~~~~\n\n.. function:: split(s)\n\nNext\n====\n"
PYTHON = """import os

class Pool:
    size = 1

    # Why it waits.
    @cached
    async def acquire(self):
        if (ready): pass
def close(): ...
"""
SCRIPT = """export const parseConfig = async (text) => {
  if (text) {
  }
}
class Store extends Base {
  load(key) {
  }
}
"""
PAGE = """<title>Tab</title><nav><h1>Menu</h1></nav>
<script>
let a = "<h1>no</h1>"</script>
<h1 class="a"
>Fish &amp; <em>chips</em></h1><p>Hot</p>
<dl><dt id="x">fry(oil)</dt><dd>Deep</dd></dl>
"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.md",
            MARKDOWN,
            [
                (1, "Guide", ""),
                (4, "Setup", "Guide"),
                (8, "Linux", "Guide > Setup"),
                (11, "Retries", "Guide > Setup"),
            ],
        ),
        (
            "a.rst",
            RST,
            [(1, "Top", ""), (4, "Part", "Top"), (7, "split", "Top > Part"), (9, "Next", "")],
        ),
        ("a.py", PYTHON, [(1, "", ""), (3, "Pool", ""), (6, "acquire", "Pool"), (10, "close", "")]),
        ("a.ts", SCRIPT, [(1, "parseConfig", ""), (5, "Store", ""), (6, "load", "Store")]),
        (
            "a.go",
            "// Doc.\nfunc (s *S) Run(a int) error {\n}\ntype S struct {\n}",
            [(1, "Run", ""), (4, "S", "")],
        ),
        ("a.rs", "pub(crate) async fn run<T>() {\n}", [(1, "run", "")]),
        ("a.c", "static int *find(char *a,\n  int b)\n{\n  while (a) {\n  }\n}", [(1, "find", "")]),
        (
            "a.HTML",
            PAGE,
            [(1, "Tab", ""), (5, "Fish & chips", "Tab"), (6, "fry", "Tab > Fish & chips")],
        ),
    ],
    ids=range(8),
)
def test_files_are_cut_at_headings_and_definitions(name, text, expected):
    assert [passage[:3] for passage in passages(name, text)] == expected


@pytest.mark.parametrize(
    ("name", "text", "titles"),
    [
        (
            "a.js",
            "x = {\n  hide: function(e) {\n  },\n  show: async (e) => {\n}}",
            ["hide", "show"],
        ),
        (
            "a.js",
            "A.prototype.go = function () {\n}\nvar b=function(){\n}",
            ["A.prototype.go", "b"],
        ),
        ("a.js", "function(a) {\n}\nif(a) {\n}\nexport const c = (d) => d", ["c"]),
        ("a.go", "func (s *S) Run() {\n\tgo func() {\n\t}()\n}", ["Run"]),
        ("a.pm", "sub new {\n  unless($a) {\n  }\n  elsif($b) {\n  }\n}", ["new"]),
        ("a.py", "async def go():\n    dict(a) or {\n    }", ["go"]),
        (
            "a.SQL",
            "create table if not exists s.film (a int);\nCREATE OR REPLACE VIEW late AS SELECT 1;",
            ["s.film", "late"],
        ),
    ],
)
def test_a_definition_is_named_by_its_name_and_never_by_a_keyword(name, text, titles):
    assert [title for _, title, *_ in passages(name, text) if title] == titles


PIECES = [
    "\n",
    "\n\n",
    "# a",
    "def f():",
    "```",
    "===",
    "@x",
    " ",
    "word " * 150,
    "x" * 900,
    "f() {",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["a.md", "a.py"])
)
def test_passages_lose_nothing_and_stand_at_their_lines(text, name):
    cut, lines = list(passages(name, text)), text.split("\n")
    assert "".join("".join(body for *_, body, _ in cut).split()) == "".join(text.split())
    for line, _, _, body, _ in cut:
        assert len(body) <= MAX_PASSAGE_CHARS
        assert body.partition("\n")[0] in lines[line - 1]


@pytest.mark.parametrize("name", ["a.md", "a.py", "a.js", "a.sql", "a.html"])
@pytest.mark.parametrize(
    "piece", ["<", "<h1>", "<script", "<a ", "```\n", "f(", "a ", "#\n", "\n@", "def a\n"]
)
def test_no_text_stalls_the_cutting(name, piece):
    assert sum(len(body) for *_, body, _ in passages(name, piece * 50_000)) <= len(piece) * 50_000


@pytest.mark.parametrize(
    "page",
    [
        '<main><div role="navigation">Contents</div><p>Kept</p></main><p>Lost</p>',
        '<div role="main"><div role="navigation">Contents</div>Kept</div><div>Lost</div>',
        '<script src="a.js"/><svg/><p>Kept</p><script>Lost</script>',
        "<nav-bar></nav-bar><main-menu></main-menu><p>Kept</p><nav>Lost</nav>",
        '<div class="navheader">Lost</div>Kept<div class="navfooter">Lost</div>',
    ],
)
def test_a_page_loses_its_surroundings_and_no_more(page):
    text = " ".join(body for *_, body, _ in passages("a.html", page))
    assert "Kept" in text
    assert "Lost" not in text


def test_only_true_parts_of_a_manual_are_headings():
    page = '<title>A</title><h2>A</h2><h3>Note</h3><h4>B</h4><dt id="ientry-1">b, B</dt>'
    headings = [passage[1:3] for passage in passages("a.html", page)]
    assert headings == [("A", ""), ("A", ""), ("B", "A")]


def test_front_matter_without_a_title_is_no_heading():
    found = passages("a.md", "---\ntags: []\ncreated: 2023-09-12\n---\n## Trips\n")
    assert [(one.within, one.title) for one in found] == [("", ""), ("", "Trips")]


def test_markdown_may_have_its_headings_in_html():
    found = passages("FAQ.md", '# FAQ\n\n<h3 name="zip">\nHow do I unzip?\n</h3>\n\nUse -z.\n')
    assert [(one.first_line, one.title) for one in found] == [(1, "FAQ"), (3, "How do I unzip?")]


def test_a_web_page_keeps_its_superscripts_and_strikes():
    page = "<p>10<sup><b>&minus;6</b></sup> H<sub>2</sub>O <del>30</del>60 x<sup>&lt;n</sup></p>"
    assert [one.text for one in passages("a.html", page)] == ["10⁻⁶ H₂O ~~30~~60 x^(<n)"]
