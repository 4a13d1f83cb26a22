"""The roots, the rules and the client's roots, as each tool meets them."""

import subprocess

import pytest
from mcp import Client, MCPError
from mcp.types import ListRootsResult
from mcp.types import Root as ClientRoot

from handrail_core import Root
from handrail_core.files.workspace import Policy
from tests.filesystem.support import KEY, command, edits, fill, snapshot
from tests.support.clients import call, installed, over_http, refused
from tests.support.processes import listening
from tests.support.systems import HAS_LINKS, link_if_possible, through_link

pytestmark = pytest.mark.anyio


def reads(path):
    return [
        ("read_text_file", {"path": path}),
        ("read_media_file", {"path": path}),
        ("read_multiple_files", {"paths": [path]}),
        ("grep", {"path": path, "pattern": "needle"}),
        ("edit_file", {"path": path, "edits": edits(("needle", "x")), "dryRun": True}),
    ]


def writes(path):
    return [
        ("write_file", {"path": path, "content": "x"}),
        ("write_file", {"path": path, "content": "x", "append": True}),
        ("edit_file", {"path": path, "edits": edits(("needle", "x"))}),
        ("move_file", {"source": path, "destination": "moved"}),
        ("delete_file", {"path": path}),
    ]


def arrivals(path):
    return [
        ("write_file", {"path": path, "content": "x"}),
        ("create_directory", {"path": path}),
        ("move_file", {"source": "plain", "destination": path}),
        ("copy_file", {"source": "plain", "destination": path}),
    ]


def copy(path):
    return [("copy_file", {"source": path, "destination": "copied"})]


async def assert_refused(client, folder, calls, message):
    before = snapshot(folder)
    for tool, arguments in calls:
        assert message in await refused(client, tool, **arguments), (tool, arguments)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    "way", ["../root2", through_link("out"), through_link("out/"), "d/../../root2", "{root}2"]
)
async def test_no_tool_leaves_the_root(client, root, tmp_path, way):
    fill(tmp_path, {"root2/f": "needle", "root/plain": "", "root/d/x": ""})
    link_if_possible(root / "out", "../root2")
    way = way.format(root=root)
    calls = [*reads(f"{way}/f"), *writes(f"{way}/f"), *copy(way), *arrivals(f"{way}/new")]
    calls += [
        (tool, {"path": way}) for tool in ("list_directory", "directory_tree", "get_file_info")
    ]
    await assert_refused(client, root, calls, "outside the allowed directories")
    assert list(snapshot(tmp_path / "root2")) == ["f"]
    assert "No matches" in await call(client, "grep", pattern="needle")


@pytest.mark.parametrize("name", [".env", "app/.ENV.local", "id_rsa", ".aws/credentials"])
async def test_secrets_stay_unread(client, serve, root, name):
    fill(root, {name: "needle"})
    link_if_possible(root / "alias", name)
    calls = [*reads(name), *writes(name)[:-1], *copy(name)]
    if HAS_LINKS:
        calls += [*reads("alias"), *copy("alias")]
    await assert_refused(client, root, calls, "--allow-secrets")
    for output in ("content", "files", "count"):
        found = await call(client, "grep", pattern="needle", output=output)
        assert found == await call(client, "grep", pattern="absent", output=output)
    async with serve(policy=Policy(allow_secrets=True)) as trusting:
        assert await call(trusting, "read_text_file", path=name) == "needle"


async def test_a_private_key_is_known_under_any_name(client, root):
    fill(root, {"deploy": KEY, "big": "-----BEGIN EC PARAMETERS-----\n" + KEY + "x" * 99_999})
    await call(client, "move_file", source="deploy", destination="notes.txt")
    await assert_refused(client, root, reads("notes.txt"), "--allow-secrets")
    assert "No matches" in await call(client, "grep", pattern="needle")


async def test_a_folder_moves_only_if_what_it_guards_stays_guarded(client, root):
    fill(
        root, {".kube/config": "", "app/.env": "", "app/.git/config": "", "d/hooks/pre-commit": ""}
    )
    for tool in ("move_file", "copy_file"):
        calls = [(tool, {"source": ".kube", "destination": "open"})]
        await assert_refused(client, root, calls, "--allow-secrets")
        calls = [(tool, {"source": "d", "destination": "app/.git/modules/m"})]
        await assert_refused(client, root, calls, "--allow-git-config")
    await call(client, "move_file", source="app", destination="app2")
    assert "--allow-git" in await refused(client, "delete_file", path="app2/.git", recursive=True)


async def test_git_cannot_be_made_to_run_things(client, serve, root):
    fill(root, {".git/config": "needle", ".git/hooks/pre-push": "needle", "plain": ""})
    calls = [*writes(".git/config"), *writes(".git/hooks/pre-push"), *writes(".git")[3:]]
    calls += [*arrivals(".GIT/hooks/pre-commit"), *arrivals("sub/.git")]
    await assert_refused(client, root, calls, "--allow-git-config")
    assert await call(client, "read_text_file", path=".git/config") == "needle"
    async with serve(policy=Policy(allow_git_config=True)) as trusting:
        await call(trusting, "write_file", path=".git/config", content="")


@pytest.mark.parametrize(
    "glob", ["private", "Private/", "a/private/**", "**/priv*", "{root}/a/private"]
)
async def test_what_is_denied_is_out_of_sight(serve, root, glob):
    fill(root, {"a/private/pay.txt": "needle", "plain": ""})
    link_if_possible(root / "alias", "a/private")
    async with serve(policy=Policy(deny=[glob.format(root=root)])) as client:
        calls = [
            *reads("alias/pay.txt" if HAS_LINKS else "a/private/pay.txt"),
            *writes("a/private/pay.txt"),
            *arrivals("a/private/new"),
        ]
        calls += [*copy("a"), writes("a")[3], ("delete_file", {"path": "a", "recursive": True})]
        calls += [("get_file_info", {"path": "a/private/pay.txt/x"})]
        await assert_refused(client, root, calls, "--deny")
        for tool, pattern in (("search_files", "*"), ("grep", "needle")):
            found = await call(client, tool, path=".", pattern=pattern)
            assert "pay.txt" not in found
            assert "1 entry hidden" in found


async def test_deny_holds_for_names_that_look_like_globs(serve, root):
    fill(root, {"{a,b} [1]/app/[id]/f": "", "{a,b} [1]/free": "free"})
    async with serve(Root(str(root / "{a,b} [1]")), policy=Policy(deny=["app/[id]"])) as client:
        assert "--deny" in await refused(client, "read_text_file", path="app/[id]/f")
        assert await call(client, "read_text_file", path="free") == "free"


async def test_a_read_only_root_inside_a_writable_one(serve, root):
    fill(root, {"a/ref/f": "needle", "plain": ""})
    link_if_possible(root / "alias", "a/ref")
    async with serve(Root(str(root)), Root(str(root / "a/ref"), read_only=True)) as client:
        path = "alias/f" if HAS_LINKS else "a/ref/f"
        await assert_refused(client, root, [*writes(path), *arrivals("a/ref/n")], "read-only")
        await assert_refused(client, root, writes("a")[3:], "allowed directories")
        await call(client, "copy_file", source="a/ref", destination="mine")
        assert (await call(client, "list_allowed_directories")).endswith("ref (read-only)")


async def test_the_servers_own_files_are_kept_from_it(root):
    fill(root, {"plain": ""})
    own = "--journal", root / "state", "--audit-log", root / "audit.jsonl"
    async with installed("filesystem", root, *own) as client:
        await call(client, "delete_file", path="plain")
        for path in ("state/vault/1", "audit.jsonl"):
            assert "server's own" in await refused(client, "read_text_file", path=path)
    assert len((root / "audit.jsonl").read_text().splitlines()) == 3


async def test_read_only_holds(root):
    async with installed("filesystem", "--read-only", root) as client:
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        with pytest.raises(MCPError, match="--read-only"):
            await client.call_tool("write_file", {"path": "f", "content": ""})


def offering(*folders):
    async def list_roots(_):
        return ListRootsResult(roots=[ClientRoot(uri=folder.as_uri()) for folder in folders[0]])

    return {"list_roots_callback": list_roots}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_arguments_stand_whatever_the_clients_roots(root, tmp_path, mode):
    args = "--read-only", root, tmp_path / "unplugged"
    async with installed("filesystem", *args, mode=mode, **offering([tmp_path])) as client:
        assert await call(client, "list_allowed_directories") == f"{root.as_posix()} (read-only)"


@pytest.mark.filterwarnings("ignore:The roots capability is deprecated")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_with_no_arguments_the_clients_roots_are_the_scope(root, mode):
    fill(root, {"one two/f": "1", "one two/.env": "", "other/f": "2"})
    folders = [root / "one two"]
    async with installed("filesystem", "--read-only", mode=mode, **offering(folders)) as client:
        assert await call(client, "read_text_file", path="f") == "1"
        assert "secret" in await refused(client, "read_text_file", path=".env")
        folders[0] = root / "other"
        if mode == "legacy":
            await client.send_roots_list_changed()
        assert await call(client, "read_text_file", path="f") == "2"
        assert "outside" in await refused(client, "read_text_file", path="../one two/f")
    async with installed("filesystem", "--read-only", mode=mode) as client:
        assert "no directory is allowed" in await refused(client, "read_text_file", path="f")


async def test_over_http_the_arguments_alone_count(root, tmp_path):
    with listening(command(root)) as server:
        async with Client(server.url, **offering([tmp_path])) as client:
            assert await call(client, "list_allowed_directories") == root.as_posix()
            await call(client, "write_file", path="f", content="x")
            await call(client, "undo")


@pytest.mark.parametrize(
    "args", [["--transport", "http"], ["/no/such"], [".", "--read-only-root", "/no/such"]]
)
def test_a_start_with_nothing_to_serve_fails(args):
    ended = subprocess.run(command(*args), input=b"", capture_output=True, check=False)
    assert ended.returncode == 2
    assert b"directory" in ended.stderr


async def test_over_http_each_token_can_undo_only_its_own(root):
    tokens = "a" * 40, "b" * 40
    with listening(command(root), {"MCP_AUTH_TOKEN": ",".join(tokens)}) as server:
        async with over_http(server.url, tokens[0]) as ada, over_http(server.url, tokens[1]) as bob:
            await call(ada, "write_file", path="ada", content="1")
            await call(ada, "delete_file", path="ada")
            assert await call(bob, "undo", history=True) == "[There is nothing to undo.]"
            for which in ({}, {"id": 2}, {"path": "ada"}):
                await refused(bob, "undo", **which)
            await call(bob, "write_file", path="bob", content="2")
            assert await call(ada, "undo") == "Undid: delete ada"
            await call(bob, "write_file", path="ada", content="3")
            assert "has changed since" in await refused(ada, "undo")
    assert [(root / name).read_text() for name in ("ada", "bob")] == ["3", "2"]
