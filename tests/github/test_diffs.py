"""Diffs as a reviewer reads them, comparisons, and releases."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_github.operations.diffs import _diff_lines
from handrail_github.render.diffs import _with_line_numbers
from tests.github.world import APP, HERE, PNG, PULL
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

ONE = HERE | {"pullNumber": PULL}
LINES = st.lists(st.sampled_from(["a", "b", "-", "++", "@@ -1 +1", "\r", "\f", ""]), max_size=30)


async def diff(client, **more):
    return await call(client, "pull_request_read", **ONE, method="get_diff", **more)


def names(text):
    return re.findall(r"^diff --git a/(\S+)", text, re.MULTILINE)


@given(LINES, LINES)
def test_each_number_is_that_of_its_line(old, new):
    patch = "\n".join(_diff_lines("\n".join(old), "\n".join(new)))
    assert bool(patch) == ("\n".join(old) != "\n".join(new))
    for line in _with_line_numbers(patch).split("\n"):
        if found := re.fullmatch(r"(\d+)(.)(.*)", line):
            assert (old if found[2] == "-" else new)[int(found[1]) - 1] == found[3]


async def test_generated_files_come_last_and_folded(client, repo):
    marks = "gen/** linguist-generated\ngen/kept.py -linguist-generated\n\n*.sh text\n"
    repo.git.commit("main", {".gitattributes": marks})
    files = {"Cargo.lock": "x\n" * 9_000, "gen/api.py": "x\n", "gen/kept.py": "x\n"}
    repo.git.commit("fix/words", files | {".gitattributes": "*.py linguist-generated\n"})
    shown = await diff(client)
    assert names(shown) == [
        ".gitattributes",
        "gen/kept.py",
        "src/app.py",
        "Cargo.lock",
        "gen/api.py",
    ]
    assert "[Generated, +9000 -0. To see it, give its name as path.]" in shown
    assert "\n9 line 9\n10-line 10\n10+line ten\n11 line 11\n" in shown
    assert "\n1+x\n" in await diff(client, path="Cargo.lock")


async def test_a_path_may_be_a_glob(client, repo):
    repo.git.commit("fix/words", dict.fromkeys(["app/[id]/a.tsx", "app/i/a.tsx", "b.py"], "x\n"))
    assert names(await diff(client, path="*.py")) == ["b.py", "src/app.py"]
    assert names(await diff(client, path="!*.{py,md}")) == ["app/[id]/a.tsx", "app/i/a.tsx"]
    assert names(await diff(client, path="app/[id]/a.tsx")) == ["app/[id]/a.tsx"]
    wrong = ONE | {"method": "get_diff", "path": "*.rs"}
    assert "matches none" in await refused(client, "pull_request_read", **wrong)


async def test_a_patch_that_github_leaves_out_is_made_from_the_blobs(client, repo):
    repo.git.commit("fix/words", {"new": "no line end", "README.md": None})
    repo.git.commit("main", {"src/app.py": f"Later, on main\n{APP}"})
    from_git = await diff(client)
    repo.without_patch = {"src/app.py", "new", "README.md"}
    assert await diff(client) == re.sub(r"(?m)(?<= @@) .*", "", from_git)
    listed = await call(client, "pull_request_read", **ONE, method="get_files")
    assert "modified src/app.py (no line counts)" in listed

    comments = [{"path": "src/app.py", "line": 10, "body": "Why?"}]
    review = ONE | {"method": "create", "event": "COMMENT", "comments": comments}
    assert "with 1 comment" in await call(client, "pull_request_review_write", **review)

    repo.git.commit("fix/words", {"data": PNG, "huge": "x\n" * 600_000})
    repo.without_patch.add("huge")
    assert "[It is binary.]" in await diff(client, path="data")
    assert "over 1 MB" in await diff(client, path="huge")


@pytest.mark.slow
async def test_only_the_missing_patches_of_a_page_are_fetched(connect, hub, repo):
    files = {f"f{number:02}": f"text of {number}\n" * 40 for number in range(30)}
    repo.git.commit("fix/words", files)
    repo.without_patch = set(files)
    async with connect(max_output=3_900) as client:
        pages = [await diff(client)]
        assert len([request for request in hub.requests if "/blobs/" in request]) == 10
        while following := re.search(r"page=(\d+)\.\]$", pages[-1]):
            pages.append(await diff(client, page=int(following[1])))
    assert "".join(pages).count("+text of") == 30 * 40


@pytest.fixture
def changed(repo):
    """Two commits on main since the release v1."""
    repo.git.run("tag", "v1", "main")
    repo.git.commit("main", {"README.md": "# A\n"}, "Shorten the manual")
    return repo.git.commit("main", {"new.py": "x\n"}, "Add a module")


async def test_a_release_is_cut_in_two_calls(client, repo, changed):
    compared = (await call(client, "compare_refs", **HERE)).splitlines()
    assert compared[0] == "main is 2 commits ahead of v1, and 0 behind; 2 files changed"
    assert compared[2].endswith("|Add a module")
    assert compared[3:] == ["modified README.md +0 -2", "added new.py +1 -0"]

    release = HERE | {"tag": "v2"}
    draft = await call(client, "release_write", **release, method="create")
    assert draft.startswith(f"Created v2; draft\ntarget: {changed}\n")
    assert "* Add a module\n* Shorten the manual" in draft
    assert not repo.git.find("v2")
    assert "Add a module" in await call(client, "get_release_by_tag", **release)
    assert "exists" in await refused(client, "release_write", **release, method="create")

    repo.git.commit("main", {"late": "x"})
    change = {"method": "update", "draft": False, "body": "* Add a module"}
    published = await call(client, "release_write", **release, **change)
    assert "[Replaced 1 line of the body: '* Shorten the manual'.]" in published
    assert repo.git.find("v2") == changed


@pytest.mark.usefixtures("changed")
async def test_a_release_of_a_tag_that_exists(client, hub, repo):
    repo.git.run("tag", "v2", "main~")
    release = HERE | {"tag": "v2", "method": "create", "body": "Hello.", "previous_tag": "v1"}
    assert "would ignore" in await refused(client, "release_write", **release, target="main")
    assert not hub.writes
    assert "Hello.\n\n* Shorten the manual\n" in await call(client, "release_write", **release)


@pytest.mark.usefixtures("changed")
async def test_comparisons_and_drafts_are_guarded(connect):
    async with connect("o/a", lockdown=True) as client:
        for head in ("p:main", "o:secret:main"):
            assert "outside" in await refused(client, "compare_refs", **HERE, head=head)
        branch = {"base": "main", "head": "fix/words", "detail": "full_patch"}
        assert "\n+line ten\n" in await call(client, "compare_refs", **HERE, **branch)
        for tool, arguments in (
            ("release_write", {"tag": "v2", "method": "create"}),
            ("get_release_by_tag", {"tag": "v2"}),
            ("list_releases", {"fields": ["body"]}),
            ("release_write", {"tag": "v2", "method": "update", "body": "New."}),
        ):
            assert "Add a module" not in await call(client, tool, **HERE, **arguments)
