import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_github.operations.file_change import FileChange
from tests.github.world import APP, HERE, PNG
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio


def edit(path, old, new, **more):
    return {"path": path, "edits": [{"oldText": old, "newText": new, **more}]}


def pushing(*files, branch="main", **more):
    return HERE | {"branch": branch, "message": "Change", "files": list(files), **more}


def modes(repo, branch="main"):
    return {entry["path"]: entry["mode"] for entry in repo.git.entries(branch, "-r")}


async def test_every_kind_of_change_in_one_commit_on_a_new_branch(client, repo):
    start = repo.git.find("main")
    files = (
        edit("run.sh", "one", "two"),
        {"path": "img/a.png", "content": base64.b64encode(PNG).decode(), "encoding": "base64"},
        {"path": "README.md", "delete": True},
        {"path": "src/app.py", "mode": 100755},
        {"path": "src/empty", "content": ""},
    )
    reply = await call(client, "push_files", **pushing(*files, branch="feat/x"))
    assert reply.splitlines()[:4] == [
        f"Committed 5 files to feat/x, a new branch from main: {repo.git.find('feat/x')}",
        "[GitHub cannot sign a commit that writes an executable, a link, a mode or over 20 MB.]",
        "removed README.md +0 -3",
        "modified run.sh +1 -1",
    ]
    assert repo.git.find("feat/x^") == repo.git.find("main") == start
    assert modes(repo, "feat/x") == {
        "img/a.png": "100644",
        "run.sh": "100755",
        "src/app.py": "100755",
        "src/empty": "100644",
    }
    assert repo.git.read("feat/x:img/a.png") == PNG
    assert repo.git.read("feat/x:run.sh") == b"echo two\n"
    assert repo.git.read("feat/x:src/app.py") == APP.encode()
    assert "Created #3" in await call(
        client, "create_pull_request", **HERE, title="X", head="feat/x", base="main"
    )


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_one_more_line_in_a_large_file_changes_nothing_else(client, repo, codec):
    text = "".join(f"entrée numéro {number}\r\n" for number in range(15_000))
    repo.git.commit("main", {"big.txt": text.encode(codec)})
    await call(client, "push_files", **pushing(edit("big.txt", "ro 77\n", "ro 77\nnew\n")))
    assert repo.git.read("main:big.txt") == text.replace("ro 77\r\n", "ro 77\r\nnew\r\n").encode(
        codec
    )


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (edit("src/app.py", "no such", "x"), "oldText is not in the file"),
        (edit("src/app.py", "line 1", "x"), "more than once: at lines 1, 10, 11"),
        (edit("run.sh", "echo onee", "x"), "The nearest is at line 1:\necho one"),
        (edit("src/app.py", "", "x"), "oldText is empty"),
        (edit("gone.py", "a", "b"), "no file 'gone.py'"),
        ({"path": "gone.py", "delete": True}, "no file 'gone.py'"),
        ({"path": "src", "content": "x"}, "is a folder"),
        ({"path": "run.sh/x", "content": "x"}, "is not a folder"),
        ({"path": "../x", "content": "x"}, "not the path of a file"),
        ({"path": "new", "content": "x"}, "given twice"),
        ({"path": "new/below", "content": "x"}, "given twice"),
        ({"path": "x"}, "give one of content"),
        ({"path": "x", "content": "x", "delete": True}, "give one of content"),
        ({"path": "x", "content": "!", "encoding": "base64"}, "not base64"),
        ({"path": "run.sh", "content": "x", "sha": "0" * 40}, "has changed"),
    ],
)
async def test_one_bad_change_sends_nothing(client, hub, change, problem):
    fine = {"path": "new", "content": "AAAA", "encoding": "base64"}
    assert problem in await refused(client, "push_files", **pushing(fine, change, branch="new"))
    assert not hub.writes


@pytest.mark.parametrize("branch", ["main", "new"])
@pytest.mark.parametrize("mode", ["100644", "100755"])
async def test_a_commit_that_lands_meanwhile_survives(client, hub, repo, branch, mode):
    hub.fault("POST", lambda: repo.git.commit(branch, {"theirs": "x"}, "Theirs"))
    order = pushing({"path": "ours", "content": "x", "mode": mode}, branch=branch)
    assert "has a newer commit" in await refused(client, "push_files", **order)
    assert repo.git.text("log", "-1", "--format=%s", branch) == "Theirs"


@pytest.mark.parametrize(("ref", "branch"), [(None, "main"), ("main", "main"), (None, "new")])
async def test_a_file_that_changed_since_it_was_read_is_not_replaced(client, repo, ref, branch):
    order = pushing({"path": "README.md", "content": "Ours\n"}, branch=branch)
    await call(client, "get_file_contents", **HERE, path="README.md", ref=ref)
    repo.git.commit("main", {"README.md": "Theirs\n"})
    assert "since it was read" in await refused(client, "push_files", **order)
    await call(client, "get_file_contents", **HERE, path="README.md", ref=ref)
    await call(client, "push_files", **order)
    # Its own commit is no surprise.
    await call(
        client, "push_files", **pushing({"path": "README.md", "content": "2"}, branch=branch)
    )
    assert repo.git.read(f"{branch}:README.md") == b"2"


@pytest.mark.parametrize(("ref", "branch"), [(None, "main"), ("main", "main"), (None, "new")])
async def test_a_file_that_was_deleted_since_comes_back_only_knowingly(client, repo, ref, branch):
    await call(client, "get_file_contents", **HERE, path="README.md", ref=ref)
    deletion = repo.git.commit("main", {"README.md": None})
    again = pushing({"path": "README.md", "delete": True}, branch=branch)
    assert "there is no file" in await refused(client, "push_files", **again)
    order = pushing({"path": "README.md", "content": "Ours\n"}, branch=branch)
    assert f"deleted from 'main', in {deletion}" in await refused(client, "push_files", **order)
    assert repo.git.find("main") == deletion
    await call(client, "push_files", **order)
    assert repo.git.read(f"{branch}:README.md") == b"Ours\n"


async def test_a_file_is_copied_from_another_branch_or_made_where_it_was_missed(client, repo):
    repo.git.commit("fix/words", {"copied": "x"})
    await call(client, "get_file_contents", **HERE, path="copied", ref="fix/words")
    await call(client, "get_file_contents", **HERE, path="run.sh")
    repo.git.commit("main", {"run.sh": None})
    await refused(client, "get_file_contents", **HERE, path="run.sh")
    files = ({"path": path, "content": "x"} for path in ("copied", "run.sh"))
    assert "Committed 2" in await call(client, "push_files", **pushing(*files))


@pytest.mark.parametrize("ref", [None, "main"])
async def test_a_file_that_appeared_since_it_was_missed_is_not_replaced(client, repo, ref):
    await refused(client, "get_file_contents", **HERE, path="new", ref=ref)
    repo.git.commit("main", {"new": "Theirs"})
    order = pushing({"path": "new", "content": "Ours"})
    assert "has changed" in await refused(client, "push_files", **order)


async def test_a_revert_of_our_own_commit_is_not_undone(client, repo):
    await call(client, "get_file_contents", **HERE, path="run.sh")
    order = pushing({"path": "run.sh", "content": "Ours"})
    await call(client, "push_files", **order)
    repo.git.commit("main", {"run.sh": "echo one\n"})
    assert "has changed" in await refused(client, "push_files", **order)


async def test_an_edit_does_not_count_as_reading_what_others_changed(client, repo):
    await call(client, "get_file_contents", **HERE, path="README.md")
    repo.git.commit("main", {"README.md": "# Theirs\n\nHello.\n"})
    await call(client, "push_files", **pushing(edit("README.md", "Hello", "Bye")))
    order = pushing({"path": "README.md", "content": "# A\n\nBye!\n"})
    assert "has changed" in await refused(client, "push_files", **order)


async def test_a_read_of_main_does_not_undo_a_branch(client):
    await call(client, "get_file_contents", **HERE, path="src/app.py")
    order = pushing({"path": "src/app.py", "content": f"{APP}more\n"}, branch="fix/words")
    assert "has another version" in await refused(client, "push_files", **order)
    await call(client, "get_file_contents", **HERE, path="src/app.py", ref="fix/words")
    await call(client, "get_file_contents", **HERE, path="src/app.py")
    assert "Committed" in await call(client, "push_files", **order)
    assert "newer commit" in await refused(client, "push_files", **order, expectedHeadSha="abc1234")


async def test_no_change_makes_no_commit(client, repo):
    head = repo.git.find("main")
    order = pushing({"path": "run.sh", "content": "echo one\n"})
    assert (await call(client, "push_files", **order)).startswith("Nothing was done")
    assert repo.git.find("main") == head


async def test_single_files(client, repo):
    one = HERE | {"branch": "main", "message": "m", "path": "run.sh"}
    assert "pass its sha" in await refused(client, "create_or_update_file", **one, content="x")
    sha = repo.git.find("main:run.sh")
    await call(client, "create_or_update_file", **one, content="x", sha=sha)
    assert (repo.git.read("main:run.sh"), modes(repo)["run.sh"]) == (b"x", "100755")
    assert "no branch" in await refused(client, "delete_file", **one | {"branch": "mian"})
    await call(client, "delete_file", **one)
    assert list(modes(repo)) == ["README.md", "src/app.py"]


async def test_a_link_is_not_written_by_accident(client, repo):
    sha = repo.git.find(repo.git.commit("main", {"link": ("120000", "run.sh")}) + ":link")
    link = HERE | {"branch": "main", "message": "m", "path": "link", "content": "src", "sha": sha}
    assert "symbolic link" in await refused(client, "create_or_update_file", **link)
    await call(client, "create_or_update_file", **link, allow_symlink_write=True)
    assert (repo.git.read("main:link"), modes(repo)["link"]) == (b"src", "120000")


async def test_workflow_files_name_the_missing_scope(client, hub):
    hub.scopes = {"repo"}
    order = pushing({"path": ".github/workflows/ci.yml", "content": "on: push"})
    assert "workflow scope" in await refused(client, "push_files", **order)


async def test_an_empty_repository_is_started(client, hub):
    empty = hub.add_repo("o/empty")
    order = pushing({"path": "a", "content": "1"}, {"path": "b/c", "content": "2"}, repo="empty")
    assert "was empty" in await call(client, "push_files", **order)
    assert list(modes(empty)) == ["a", "b/c"]


LINES = st.lists(st.text("ab é", max_size=5), max_size=8)


@given(LINES, LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_an_edit_changes_only_what_it_names(before, new, after, ending):
    change = FileChange.model_validate(edit("f", "MARK", "\n".join(new)))
    old = ending.join([*before, "MARK", *after, ""])
    assert change.apply_edits_to(old.encode()) == old.replace("MARK", ending.join(new)).encode()


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\nc\r\nd\ne\r\n", "b\nc\n", "x\n", b"a\r\nx\r\nd\ne\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
        (b"a\rb\r", "a\nb", "a\nc", b"a\rc\r"),
        (b"if a:\r\n  b\r\n  c\r\n", "b\nc", "b\nd", b"if a:\r\n  b\r\n  d\r\n"),
    ],
)
def test_an_edit_matches_whatever_the_line_ends_and_the_indentation(before, old, new, after):
    assert FileChange.model_validate(edit("f", old, new)).apply_edits_to(before) == after


@pytest.mark.parametrize("read_by", ["sha", "main"])
async def test_a_read_under_another_name_protects_the_file_too(client, repo, read_by):
    ref = repo.git.find("main") if read_by == "sha" else read_by
    await call(client, "get_file_contents", **HERE, path="README.md", ref=ref)
    repo.git.commit("main", {"README.md": "Theirs\n"})
    await call(client, "create_branch", **HERE, branch="later")
    order = pushing({"path": "README.md", "content": "Ours\n"}, branch="later")
    assert "ref='later'" in await refused(client, "push_files", **order)
    await call(client, "get_file_contents", **HERE, path="README.md", sha=repo.git.find("later"))
    await call(client, "push_files", **order)


async def test_a_commit_to_one_branch_does_not_hold_up_another(client):
    await call(client, "get_file_contents", **HERE, path="README.md")
    for branch in ("one", "two", "fix/words"):
        order = pushing({"path": "README.md", "content": branch}, branch=branch)
        assert "Committed" in await call(client, "push_files", **order)


async def test_whole_content_needs_a_whole_read_or_none(connect, repo):
    repo.git.commit("main", dict.fromkeys(["long"], "".join(f"row {n}\n" for n in range(4_000))))
    order = pushing({"path": "long", "content": "row 1\nnew\n"})
    async with connect(max_output=20_000) as client:
        first = await call(client, "get_file_contents", **HERE, path="long")
        assert "of the 4,000 lines of 'long' were read" in await refused(
            client, "push_files", **order
        )
        await call(client, "push_files", **pushing(edit("long", "row 5\n", "five\n")))
        assert "were read" in await refused(client, "push_files", **order)
        for start in (3_000, 1_500):
            await call(client, "get_file_contents", **HERE, path="long", start_line=start)
        assert (await call(client, "push_files", **order)).endswith("\nmodified long +1 -3999")

        unread = await call(
            client, "push_files", **pushing({"path": "src/app.py", "content": "x\n"})
        )
        assert unread.endswith("\nmodified src/app.py +1 -60")
        for cut in ({"path": "copy", "content": first}, edit("run.sh", "one", first)):
            assert "reply that was cut" in await refused(client, "push_files", **pushing(cut))


async def test_lines_that_github_does_not_count_are_counted(client, repo):
    repo.without_patch = {"src/app.py"}
    pushed = await call(client, "push_files", **pushing({"path": "src/app.py", "content": "x\n"}))
    assert pushed.endswith("\nmodified src/app.py +1 -60")


async def test_a_commit_whose_counts_cannot_be_read_is_still_reported(client, hub):
    hub.fault("GET /repos/o/a/commits/", Response(502), times=3)
    pushed = await call(client, "push_files", **pushing({"path": "new", "content": "x"}))
    assert pushed.startswith("Committed the changes to main")
    assert "files were not read" in pushed


@pytest.mark.parametrize("branch", ["main", "new"])
async def test_commits_are_signed_where_github_can_sign(client, repo, branch):
    repo.requires_signatures = True
    image = {"path": "a.png", "content": base64.b64encode(PNG).decode(), "encoding": "base64"}
    files = edit("README.md", "Hello", "Bye"), image, {"path": "run.sh", "delete": True}
    order = pushing(*files, branch=branch, message="Subject\n\nWhy.\n")
    assert "sign" not in await call(client, "push_files", **order)
    assert repo.git.find(branch) in repo.signed
    assert repo.git.text("log", "-1", "--format=%B", branch) == "Subject\n\nWhy."
    assert repo.git.read(f"{branch}:a.png") == PNG

    script = pushing({"path": "src/app.py", "mode": "100755"}, branch=branch)
    assert "cannot sign" in await refused(client, "push_files", **script)


async def test_a_branch_that_is_left_without_its_commit_is_named(client, hub):
    hub.scopes = {"repo"}
    order = pushing({"path": ".github/workflows/ci.yml", "content": "x"}, branch="new")
    assert "'new' was created first" in await refused(client, "push_files", **order)


async def test_a_tag_is_no_branch(client, hub):
    assert "kind of ref" in await refused(client, "create_branch", **HERE, branch="refs/tags/v2")
    order = pushing({"path": "a", "content": "x"}, branch="refs/tags/v2")
    assert "kind of ref" in await refused(client, "push_files", **order)
    assert not hub.writes
