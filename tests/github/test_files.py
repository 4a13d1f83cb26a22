import base64

import pytest

from tests.github.world import HERE, PNG
from tests.support.clients import call, refused, text_of
from tests.support.web import Response

pytestmark = pytest.mark.anyio


async def read(client, path, **more):
    return await call(client, "get_file_contents", **HERE, path=path, **more)


async def test_a_file_is_text_with_its_sha(client, repo):
    sha = repo.git.find("main:README.md")
    assert await read(client, "/README.md") == f"[3 lines; sha {sha}.]\n# A\n\nHello."


async def test_only_the_lines_asked_for(client):
    shown = (await read(client, "src/app.py", start_line=10, end_line=20)).splitlines()
    assert shown[0].startswith("[Lines 10-20 of 60;")
    assert shown[1:] == [f"line {number}" for number in range(10, 21)]
    for ref in ("refs/heads/fix/words", "refs/pull/2/head"):
        assert "line ten" in await read(client, "src/app.py", ref=ref)
    past = await refused(client, "get_file_contents", **HERE, path="run.sh", start_line=5)
    assert "the file has 1" in past


async def test_code_is_exact_whatever_it_holds(client, repo):
    code = 'x: Promise<string> = "\u200b&amp;\u202e"\r\n[tool.ruff]\r'
    repo.git.commit("main", {"odd name #1?%.ts": code + "\n", "empty": ""})
    assert (await read(client, "odd name #1?%.ts")).endswith(f"]\n{code}")
    assert (await read(client, "empty")).startswith("[An empty file")


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
async def test_other_encodings_read_the_same(client, repo, codec):
    repo.git.commit("main", {"note.txt": "Un café très chaud, à côté\n".encode(codec)})
    assert (await read(client, "note.txt")).endswith("]\nUn café très chaud, à côté")


async def test_a_file_over_a_megabyte_is_paged_to_its_end(connect, repo):
    whole = [f"row {number} {'x' * 100}" for number in range(12_000)]
    repo.git.commit("main", {"big.txt": "\n".join(whole)})
    seen = []
    async with connect(max_output=400_000) as client:
        while len(seen) < len(whole):
            _, *shown = (await read(client, "big.txt", start_line=len(seen) + 1)).split("\n")
            if shown[-1].startswith("["):
                assert shown.pop().endswith(f"start_line={len(seen) + len(shown) + 1}.]")
            seen += shown
    assert seen == whole


async def test_images_binaries_and_links(client, repo):
    repo.git.commit("main", {"a.png": PNG, "a.bin": PNG, "link": ("120000", "nowhere")})
    result = await client.call_tool("get_file_contents", HERE | {"path": "a.png"})
    assert base64.b64decode(result.content[1].data) == PNG
    assert text_of(result) == await read(client, "a.bin")
    assert text_of(result).startswith(f"[A binary file of {len(PNG)} bytes")
    assert (await read(client, "link")).startswith("[A symbolic link to nowhere")


async def test_folders_past_a_thousand_files_are_whole(client, repo):
    assert await read(client, "/") == "README.md 12\nrun.sh 9\nsrc/"
    assert await read(client, "src", fields=["name", "type"]) == "name|type\napp.py|file"
    repo.git.commit("main", {f"many/{number:04}": "x" for number in range(1_200)})
    assert (await read(client, "many")).splitlines() == [f"many/{n:04} 1" for n in range(1_200)]


async def test_a_submodule_is_no_empty_file(client, hub):
    entry = {"type": "file", "path": "vendor", "size": 0, "download_url": None}
    hub.fault("contents", Response(200, [entry]))
    assert await read(client, "") == "vendor (submodule)"


async def test_line_ends_that_whole_content_must_keep_are_named(client, repo):
    repo.git.commit("main", {"a.bat": "one\r\ntwo\r\n"})
    assert (await read(client, "a.bat")).startswith("[2 lines; saved as CRLF; sha")
    assert (await call(client, "list_commits", **HERE, path="/a.bat")).count("\n") == 1


async def test_trees(client, hub):
    whole = await call(client, "get_repository_tree", **HERE, recursive=True)
    assert whole == "README.md 12\nrun.sh 9 (executable)\nsrc/\nsrc/app.py 471"
    assert (
        await call(client, "get_repository_tree", **HERE, path_filter="src/a") == "src/app.py 471"
    )
    hub.largest_tree = 2
    assert "truncated" in await call(client, "get_repository_tree", **HERE, recursive=True)


async def test_commits(client, repo):
    sha = repo.git.commit("main", {f"f{number:03}": "x\n" for number in range(130)}, "Many\n\nWhy.")
    listed = await call(client, "list_commits", **HERE, since="2020-01-01", perPage=1)
    assert listed.splitlines()[1:] == [
        f"{sha[:10]}|2027-01-02|octo|Many",
        "[More follow. Continue with page=2.]",
    ]
    assert (await call(client, "get_commit", **HERE, sha=sha[:10])).count("\nadded f") == 130
    assert "added" not in await call(client, "get_commit", **HERE, sha=sha, detail="none")
    patch = await call(client, "get_commit", **HERE, sha="fix/words", detail="full_patch")
    assert "+line ten" in patch
    assert "2027-01-31" in await refused(client, "list_commits", **HERE, since="last week")


async def test_branches_tags_and_releases(client, repo):
    repo.git.run("tag", "-a", "v1", "-m", "The first", "main")
    head = repo.git.find("main")
    assert head in await call(client, "create_branch", **HERE, branch="old", from_branch="v1")
    assert f"old|{head[:10]}" in await call(client, "list_branches", **HERE)
    assert "already exists" in await refused(client, "create_branch", **HERE, branch="old")
    assert "v1|" in await call(client, "list_tags", **HERE)
    tag = await call(client, "get_tag", **HERE, tag="v1")
    assert tag == f"v1: commit {head}\ntagged by Octo on 2027-01-02: The first"
    assert await call(client, "list_releases", **HERE) == "tag|name|published\nv1|First|2027-01-02"
    latest = await call(client, "get_latest_release", **HERE)
    assert latest == await call(client, "get_release_by_tag", **HERE, tag="v1")
    assert latest.endswith("assets: a.zip (2,048 bytes)\nnotes: Notes.")


async def test_an_empty_repository_says_so(client, hub):
    hub.add_repo("o/empty")
    for tool in ("list_commits", "get_file_contents"):
        assert "is empty" in await refused(client, tool, owner="o", repo="empty")


async def test_a_wrong_path_or_page_names_the_next_step(client):
    assert "get_repository_tree" in await refused(client, "get_file_contents", **HERE, path="no")
    assert "list_branches" in await refused(client, "get_commit", **HERE, sha="mian")
    assert "start_line" in await refused(client, "get_file_contents", **HERE, path="run.sh", page=2)
