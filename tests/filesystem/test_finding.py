import json
import random
import re
import shutil
import threading
import unicodedata

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import Root
from handrail_core.calls import TimeBudget
from handrail_core.files.walk import Walker
from handrail_core.files.workspace import Workspace
from handrail_filesystem.read import textfile
from handrail_filesystem.search import scan, sieve
from handrail_filesystem.search.lines import SearchableFile
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.sharing import sieve_workers
from tests.filesystem.support import PNG, fill
from tests.support.clients import call, refused
from tests.support.systems import link_if_possible, needs_any_name, needs_links, pipe_if_possible

pytestmark = pytest.mark.anyio

ENCODINGS = ["utf-8", "utf-8", "utf-8-sig", "utf-16"]

SKIPPED = "[Skipped .git/, build/, x.log; includeIgnored=true adds them.]"


@pytest.fixture
def project(root):
    fill(
        root,
        {
            ".git/HEAD": "needle",
            ".gitignore": "build/\n*.log\n",
            "a.py": "import os\nneedle = 1\n",
            "build/out.py": "needle",
            "src/b.py": "1\n2\nNeedle\n4\nneedle(\n6\n7\n8\n",
            "src/node_modules/m.py": "",
            "src/x.log": "needle",
        },
    )
    link_if_possible(root / "src/up", "..")


@pytest.mark.usefixtures("project")
@needs_links
async def test_listings(client):
    assert await call(client, "list_directory", path="src") == "node_modules/\nb.py\nx.log\nup@"
    assert await call(client, "list_directory_with_sizes", path="src", sortBy="size") == (
        "27 b.py\n6 x.log\nnode_modules/\nup@\n[2 files of 33 bytes; 1 directory.]"
    )
    assert "not a directory" in await refused(client, "list_directory", path="a.py")


@pytest.mark.usefixtures("project")
@needs_links
async def test_trees(client):
    assert await call(client, "directory_tree", path=".") == (
        f"src/\n  node_modules/\n    m.py\n  b.py\n  up@\n.gitignore\na.py\n{SKIPPED}"
    )
    assert await call(client, "directory_tree", path=".", depth=1, includeIgnored=True) == (
        ".git/…\nbuild/…\nsrc/…\n.gitignore\na.py"
    )
    arguments = {"path": "src", "format": "json", "excludePatterns": ["*.py"]}
    shape, note = (await client.call_tool("directory_tree", arguments)).content
    assert json.loads(shape.text) == [
        {"name": "node_modules", "type": "directory", "children": []},
        {"name": "up", "type": "file"},
    ]
    assert "x.log" in note.text


@pytest.mark.parametrize("form", ["text", "json"])
async def test_a_tree_is_cut_breadth_first(serve, root, form):
    fill(
        root, {f"top{a}/mid{b}/leaf{c}": "" for a in range(5) for b in range(5) for c in range(20)}
    )
    fill(root, {f"huge/{n}.txt": "" for n in range(900)})
    async with serve(max_output=4000) as client:
        result = await client.call_tool("directory_tree", {"path": ".", "format": form})
        tree = "\n".join(block.text for block in result.content)
        assert len(tree.encode()) <= 4000
        assert (tree.count("top"), tree.count("mid")) == (5, 25)
        assert 0 < tree.count("leaf") < 500
        assert "No room to open" in tree
        assert form == "text" or json.loads(result.content[0].text)[0]["truncated"]
        assert "list_directory" in await call(client, "directory_tree", path="huge", format=form)


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "*.py"}, ["a.py", "src/b.py", "src/node_modules/m.py"]),
        ({"pattern": "**/*.py", "excludePatterns": ["node_modules"]}, ["a.py", "src/b.py"]),
        ({"pattern": "*.py", "excludePatterns": "**/node_modules/**"}, ["a.py", "src/b.py"]),
        ({"pattern": "src/*.{py,log}", "includeIgnored": True}, ["src/b.py", "src/x.log"]),
        ({"pattern": "./*.py"}, ["a.py"]),
        ({"pattern": "node_*", "path": "src"}, ["src/node_modules/"]),
        ({"pattern": "*", "path": "build"}, ["build/out.py"]),
    ],
)
async def test_name_search(client, arguments, expected):
    found = await call(client, "search_files", **{"path": "."} | arguments)
    assert [row for row in found.split("\n") if not row.startswith("[")] == expected


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "a.py\n2:needle = 1\n\nsrc/b.py\n5:needle("),
        ({"pattern": "needle(", "literal": True}, "src/b.py\n5:needle("),
        ({"output": "files"}, "a.py\nsrc/b.py"),
        ({"output": "count", "ignoreCase": True}, "a.py:1\nsrc/b.py:2"),
        ({"glob": "src/**"}, "src/b.py\n5:needle("),
        ({"glob": ["!b.py"]}, "a.py\n2:needle = 1"),
        ({"pattern": "absent"}, "[No matches in 4 files.]"),
        (
            {"glob": "b.*", "ignoreCase": True, "context": 1},
            "src/b.py\n2-2\n3:Needle\n4-4\n5:needle(\n6-6",
        ),
    ],
)
async def test_grep(client, arguments, expected):
    assert await call(client, "grep", **{"pattern": "needle"} | arguments) == (
        f"{expected}\n{SKIPPED}"
    )


async def test_grep_on_awkward_files_and_patterns(client, root):
    long = "x" * 9000 + "needle" + "y" * 9000
    fill(root, {"a.png": PNG, "min.js": long, "big": "-\n" * 99_999 + "naïve", "r": "a" * 99 + "b"})
    pipe_if_possible(root / "pipe")
    assert re.fullmatch(
        "min.js\n1:…x+needley+…\n\\[Skipped 1 binary file.]",
        await call(client, "grep", pattern="needle"),
    )
    expected = "big\n99999--\n100000:naïve\n[Skipped 1 binary file.]"
    assert await call(client, "grep", pattern=r"^na\wve", context=1) == expected
    assert "1 of them binary" in await call(client, "grep", pattern="(a+)+$")
    assert "literal=true" in await refused(client, "grep", pattern="f(")
    assert "span lines" in await refused(client, "grep", pattern=r"a\nb")
    assert "No matches" in await call(client, "search_files", path=".", pattern="*a" * 40 + "b")


@given(st.text("ab \n", max_size=40), st.sampled_from(["a", "^$", "b$", r"a\s+b", "[^a]", "x*"]))
def test_grep_agrees_with_a_line_by_line_search(content, pattern):
    blocks = [line.encode() for line in re.findall("(?:[^\n]*\n){1,3}|[^\n]+", content)]
    matcher = Matcher(pattern, literal=False, ignore_case=False)
    expected = [pair for pair in enumerate(content.splitlines(), 1) if re.search(pattern, pair[1])]
    assert list(SearchableFile("f", blocks.__iter__, TimeBudget()).matches(matcher)) == expected


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        (r"\bécole\b", [1]),
        (r"\bstra\b", []),
        (r"\b(мир|café)\b", [3, 5]),
        (r"\bcaf\w+\b", [5, 6]),
        (r"\bcole", []),
        (r"\b\.", [5]),
        (r"\b(stra|\.)", [2, 5]),
        (r"(l'|ok)\b", [5]),
        (r"(un |ok)\b", [5]),
        (r"\Aun|ы\z", [4, 5]),
    ],
)
async def test_a_word_has_edges_in_any_alphabet(client, root, pattern, lines):
    fill(root, {"words": "l'école\nécoles straße\nмир\nмиры\nun café ok.\ncafés\n"})
    rows = (await call(client, "grep", path="words", pattern=pattern)).split("\n")[1:]
    assert [int(row.partition(":")[0]) for row in rows] == lines


@pytest.mark.parametrize(
    "pattern",
    [
        "ab",
        "^$",
        "^b",
        "a$",
        r"\Ab",
        r"b\z",
        "x*",
        r"\bab\b",
        r"\b(ab|\.b)",
        r"(a\.|b)\b",
        r"\w{3}",
    ],
)
async def test_a_folder_gives_what_its_files_give_one_by_one(serve, root, monkeypatch, pattern):
    """Small files are searched together, and none may change what is found in another."""
    monkeypatch.setattr(sieve, "_FILES_AT_ONCE", 5)
    chance, files = random.Random(pattern), {}
    for number in range(80):
        content = "".join(chance.choices("aab. \n" + "é" * (number % 7 == 0), k=number % 9))
        content = "z" * textfile.SAMPLE_BYTES + f"\n{content}" if number % 19 == 5 else content
        content = content.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
        files[f"{number // 16}/{number:02}"] = content.encode(chance.choice(ENCODINGS))
    fill(root, files | {"2/40.png": PNG})
    async with serve() as client:
        alone = [await call(client, "grep", path=name, pattern=pattern) for name in files]
        found = [reply for reply in alone if not reply.startswith("[No matches")]
        assert found
        together = await call(client, "grep", pattern=pattern)
        assert together == "\n\n".join(found) + "\n[Skipped 1 binary file.]"


async def test_an_argument_of_another_tool_gets_the_list_and_no_far_guess(client):
    assert "Choose from: pattern, path, glob," in await refused(
        client, "grep", pattern="a", include="*"
    )
    assert (await refused(client, "grep", pattern="a", ignore_case=True)).endswith("'ignoreCase'?")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("pattern", ["Köln", r"\bKöln\b", r"caf(é|x)\b", "é+ ≠ 한$", r"(?i)KÖ\w+,"])
async def test_an_accent_is_found_in_either_form(client, root, form, pattern):
    fill(root, {"f": unicodedata.normalize(form, "Koln cafe\nKöln, café ≠ 한\n")})
    assert await call(client, "grep", pattern=pattern, output="count") == "f:1"


def test_a_folder_that_goes_in_mid_search_is_noted(root):
    fill(root, {"a/1": "x", "b/2": "x", "c/3": "x"})
    matcher, found = Matcher("x", literal=True, ignore_case=False), []
    with Workspace([Root(str(root))]).walk(".") as walker:
        for file in scan.FolderScan(walker, matcher, None, sieve_workers([])):
            found.append(file.path)
            shutil.rmtree(root / "b", ignore_errors=True)
    assert found == ["a/1", "c/3"]
    (example,) = walker.unreadable.examples
    assert re.fullmatch(r"b/2 \((No such file or directory|.*(not found|cannot find).*)\)", example)


async def test_line_anchors_cannot_be_turned_off(client):
    assert "Leave out -m" in await refused(client, "grep", pattern="(?-m)^a")


async def test_greps_own_operators_are_pointed_out(client, root):
    fill(root, {"f": "this"})
    assert "as a|b" in await call(client, "grep", pattern=r"this\|that")


async def test_a_match_across_the_pieces_of_a_huge_line(client, root):
    fill(root, {"f": "x" * (textfile.MAX_BLOCK_BYTES - 3) + "needle" + "x" * 99_999 + "\nneedle\n"})
    assert await call(client, "grep", pattern="needle", output="count") == "f:2"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("list_directory", {}),
        ("list_directory_with_sizes", {}),
        ("search_files", {"pattern": "*"}),
        ("grep", {"pattern": "x", "output": "files"}),
        ("grep", {"pattern": "x", "context": 1}),
    ],
)
async def test_pages_hold_each_result_once(serve, root, tool, arguments):
    names = [f"file{n:03}" for n in range(300)]
    fill(root, dict.fromkeys(names, "-\nx\n"))
    seen, offset = [], ["0"]
    async with serve(max_output=1500) as client:
        while offset:
            page = await call(client, tool, path=".", offset=int(offset[0]), **arguments)
            assert len(page) <= 1500
            seen += re.findall(r"file\d+", page)
            offset = re.findall(r"offset=(\d+)", page)
        assert "past the 300" in await refused(client, tool, path=".", offset=300, **arguments)
    assert seen == names


@needs_any_name
async def test_names_and_lines_cannot_forge_rows(client, root):
    fill(root, {"a\nfake.txt": "x\r9:fake\u2028y\n", "[Skipped]": ""})
    for tool, arguments in (
        ("list_directory", {}),
        ("directory_tree", {}),
        ("search_files", {"pattern": "*"}),
    ):
        assert await call(client, tool, path=".", **arguments) == '"[Skipped]"\n"a\\nfake.txt"'
    assert await call(client, "grep", pattern="x") == '"a\\nfake.txt"\n1:x\\r9:fake\\u2028y'


async def test_at_its_deadline_a_search_gives_what_it_has(client, root, monkeypatch):
    fill(root, {"a": "needle", "d/b": "needle", "e/c": "needle"})
    visit = Walker.visit

    def visit_late(walker, parent, name):
        walker.budget._stop_at = walker.budget._next_check = 0
        return visit(walker, parent, name)

    monkeypatch.setattr(Walker, "visit", visit_late)
    for tool, pattern in (("grep", "needle"), ("search_files", "[ac]")):
        first, *_, note = rows = (await call(client, tool, path=".", pattern=pattern)).split("\n")
        assert (first, note[:13]) == ("a", "[Time ran out")
        assert "e/c" not in rows


async def test_an_endless_search_blocks_nothing_and_stops_when_cancelled(client, root, monkeypatch):
    fill(root, {"d/a": "x"})
    started, stopped = threading.Event(), threading.Event()

    def endless(walker, *_):
        started.set()
        try:
            while walker.budget.keep_going():
                stopped.wait(0.01)
        finally:
            stopped.set()

    monkeypatch.setattr(Walker, "visit", endless)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(client.call_tool, "grep", {"pattern": "x"})
        assert await anyio.to_thread.run_sync(started.wait, 30)
        await call(client, "write_file", path="b", content="y")
        assert await call(client, "read_text_file", path="b") == "y"
        assert not stopped.is_set()
        tasks.cancel_scope.cancel()
    assert await anyio.to_thread.run_sync(stopped.wait, 30)
