import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from handrail_core import InvalidInputError, Jail, Root
from handrail_core.files.globs import Globs
from handrail_core.files.ignores import Ignores
from handrail_core.files.walk import MAX_DEPTH, Walker
from tests.support.systems import WINDOWS, needs_git

FILES = ["a.py", "b c", "#x", "d/a.py", "d/B.txt", "d/e/a.py", "d/e/d", "e/[x]", "e/d/b"]


def make(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def walked(root, path="."):
    ignores = Ignores.above(str(root))
    with Jail([Root(str(root))]).locate(path) as top, Walker(top, ignores) as walker:
        return {listing.prefix + name for listing in walker for name in listing.files}


@pytest.fixture(autouse=True, scope="module")
def _no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("HOME", "XDG_CONFIG_HOME"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.mark.parametrize(
    ("glob", "matching"),
    [
        ("*.py", ["a.py", "d/a.py", "d/e/a.py"]),
        ("d/*", ["d/a.py", "d/B.txt"]),
        ("d/**/a.py", ["d/a.py", "d/e/a.py"]),
        ("**/d/?", ["e/d/b"]),
        ("./a.*", ["a.py"]),
        ("d/*.{py,txt}", ["d/a.py", "d/B.txt"]),
        ("d/@(a|B).+(t|x)", ["d/B.txt"]),
        ("[[:upper:]]*", ["d/B.txt"]),
        ("[!a-z#]*", ["d/B.txt", "e/[x]"]),
        (r"\[x]", ["e/[x]"]),
        ("!*.*", ["b c", "#x", "d/e/d", "e/[x]", "e/d/b"]),
        ("d/", []),
        ("[", []),
    ],
)
def test_typed_globs(glob, matching):
    assert Globs.typed([glob]).select("", FILES) == set(matching)


def test_odd_names_are_matched_and_given_back_as_they_are():
    names = ["e\u0301.txt", "a\n.txt", "\udcff.txt"]
    assert Globs.typed(["*.txt"]).select("", names) == set(names)
    assert Globs.typed(["é.*"]).select("", names) == {names[0]}


@pytest.mark.parametrize(
    "glob", ["{1..9999999}", "!(a)", "a" * 5000, "{" * 2000 + "a,b" + "}" * 2000]
)
def test_globs_past_the_limits_are_refused(glob):
    with pytest.raises(InvalidInputError):
        Globs.typed([glob])


COMPONENTS = [
    "d",
    "e",
    "*",
    "**",
    "*.py",
    "a.*",
    "?",
    "[a-d]",
    "[!d]*",
    "b c",
    r"\#x",
    "#x",
    r"\[x]",
]
RULES = st.lists(
    st.tuples(
        st.sampled_from(["", "", "!", "/", "!/"]),
        st.lists(st.sampled_from(COMPONENTS), min_size=1, max_size=3).map("/".join),
        st.sampled_from(["\n", "\n", "/\n", "  \n", "\r\n"]),
    ).map("".join),
    max_size=4,
).map("".join)


@needs_git
@settings(max_examples=250)
@given(RULES, RULES, RULES)
@example("\ufeff*\n!*/\n!*.py\n", "", "")
@example("d/*\n!d/e\n", "!a.py", "[z-a]\n[[:nothing:]]\n")
def test_what_is_ignored_is_what_git_ignores(outer, inner, excluded):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        rules = {".gitignore": outer, "d/.gitignore": inner, ".git/info/exclude": excluded}
        repository = {
            ".git/HEAD": "ref: refs/heads/main\n",
            ".git/objects/x": "",
            ".git/refs/x": "",
        }
        make(root, dict.fromkeys(FILES, "") | rules | repository)
        ask = ["git", "--git-dir=.git", "ls-files", "--others", "--exclude-standard", "-z"]
        listed = subprocess.check_output(ask, cwd=root, text=True)
        assert walked(root) == set(listed.split("\0")[:-1])


def test_rules_hold_only_inside_a_repository_and_reach_a_root_within_it(tmp_path):
    make(tmp_path, dict.fromkeys(FILES, "") | {".gitignore": "/d/e/a.py\n*.txt"})
    assert walked(tmp_path / "d") == {"a.py", "B.txt", "e/a.py", "e/d"}
    make(tmp_path, {".git": "gitdir: elsewhere"})
    assert walked(tmp_path / "d") == walked(tmp_path, "d") == {"a.py", "e/d"}
    make(tmp_path, {"d/e/.git/HEAD": ""})
    assert walked(tmp_path, "d") == {"a.py", "e/a.py", "e/d"}


@pytest.mark.skipif(WINDOWS, reason="Windows stops at 260 characters, unless it is set up for more")
def test_a_walk_goes_only_so_deep_and_says_so(tmp_path):
    (tmp_path / ("d/" * (MAX_DEPTH + 1))).mkdir(parents=True)
    with Jail([Root(str(tmp_path))]).locate(".") as top, Walker(top) as walker:
        assert len(list(walker)) == MAX_DEPTH + 1
        assert walker.unreadable.count == 1
