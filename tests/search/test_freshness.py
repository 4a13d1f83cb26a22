"""The index follows the files, is shared, and mends itself."""

import os
import random
import shutil
import stat
import sys
import threading
from pathlib import Path

import anyio
import pytest
from filelock import FileLock

from handrail_core import Root
from handrail_core.files.workspace import Workspace
from handrail_search.index import library, reading, scanning
from handrail_search.index.watch import NotifyWatch
from tests.search.conftest import paths
from tests.support.clients import call, installed
from tests.support.processes import on_pipes
from tests.support.servers import command_of, launched

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("watched", [True, False])
async def test_no_result_is_stale(connect, write, notes, watched):
    write({"a.md": "alpha", ".git/HEAD": ""})
    async with connect(watched=watched) as client:
        assert await paths(client, "alpha") == ["a.md"]
        before = (notes / "a.md").stat()
        write({"a.md": "gamma", "new/deep/b.md": "beta"})
        os.utime(notes / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert [await paths(client, word) for word in ("gamma", "alpha", "beta")] == [
            ["a.md"],
            [],
            ["new/deep/b.md"],
        ]
        (notes / "new").rename(notes / "moved")
        assert await paths(client, "beta") == ["moved/deep/b.md"]
        write({"moved/deep/c.md": "delta", ".gitignore": "a.md"})
        assert await paths(client, "delta gamma") == ["moved/deep/c.md"]
        shutil.rmtree(notes / "moved")
        assert await paths(client, "beta delta") == []


async def test_the_index_follows_any_run_of_changes(connect, write, notes):
    chance = random.Random(1)
    names = [f"{at}{n}.md" for at in ("", "a/", "a0/", "a b/", "a/é/") for n in range(2)]
    write(dict.fromkeys(names, "common"))

    def change(word):
        one, other = (notes / name for name in chance.sample(names, 2))
        kind = chance.choice(["write", "write", "delete", "move", "link"])
        if kind == "write" or not one.exists():
            one.write_text(f"common {word}")
        elif kind == "delete":
            one.unlink()
        elif kind == "move":
            one.replace(other)
        elif not other.exists():
            os.link(one, other)

    async with connect() as client:
        for step in range(120):
            for _ in range(chance.randint(1, 3)):
                change(f"word{step}")
            texts = {name: (notes / name).read_text() for name in names if (notes / name).exists()}
            for word in (f"word{step}", "common"):
                expected = {name for name, text in texts.items() if word in text.split()}
                assert set(await paths(client, word)) == expected


def skip_unless_watched(folder):
    if not Workspace([Root(str(folder))]).is_local:
        pytest.skip("this disk does not report its changes")


@pytest.fixture(params=["this system's", "that of Windows and macOS"])
def _each_watch(request, monkeypatch, notes):
    skip_unless_watched(notes)
    if request.param != "this system's":
        monkeypatch.setattr(library, "watch_for", lambda _: NotifyWatch([notes.as_posix()]))


@pytest.mark.usefixtures("_each_watch")
async def test_after_an_edit_only_its_folder_is_looked_at(connect, write, monkeypatch):
    write({"top.md": "alpha", "a/one.md": "alpha", "a/b/two.md": "alpha", "c/three.md": "alpha"})
    async with connect() as client:
        await paths(client, "alpha")
        seen, status = [], scanning._status
        monkeypatch.setattr(
            scanning, "_status", lambda *given: seen.append(given[1]) or status(*given)
        )
        write({"a/one.md": "beta"})
        assert await paths(client, "beta") == ["a/one.md"]
        assert set(await paths(client, "alpha")) == {"top.md", "a/b/two.md", "c/three.md"}
    assert seen == ["one.md"]


@pytest.mark.usefixtures("_each_watch")
async def test_each_watch_follows_folders_and_rules(connect, write, notes):
    await test_no_result_is_stale(connect, write, notes, watched=True)


async def test_a_change_that_sends_no_event_is_caught_at_its_hit(
    connect, write, notes, tmp_path, monkeypatch
):
    monkeypatch.setattr(scanning, "_CLOCK_TICK_NS", -1)
    write({"a.md": "alpha"})
    os.link(notes / "a.md", tmp_path / "outside")
    async with connect() as client:
        assert await paths(client, "alpha") == ["a.md"]
        (tmp_path / "outside").write_text("beta")
        assert await paths(client, "alpha") == []


async def test_only_a_changed_file_is_read_again_also_after_a_restart(connect, write, monkeypatch):
    read, cut = [], reading.passages
    monkeypatch.setattr(scanning, "_CLOCK_TICK_NS", -1)
    monkeypatch.setattr(
        reading, "passages", lambda name, text: read.append(name) or cut(name, text)
    )
    write({"a.md": "alpha", "b.md": "beta"})
    async with connect() as client:
        await paths(client, "alpha")
        write({"b.md": "gamma"})
        await paths(client, "alpha")
    async with connect() as client:
        assert await paths(client, "gamma") == ["b.md"]
    assert read == ["a.md", "b.md", "b.md"]


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("damage", ["overwritten", "cut", "middle", "deleted"])
async def test_a_damaged_index_rebuilds_itself(connect, write, tmp_path, damage, running):
    def spoil():
        (file,) = (tmp_path / "cache").glob("*.sqlite")
        data = file.read_bytes()
        spoilt = {
            "overwritten": b"x" * 9000,
            "cut": data[:9000],
            "middle": data[: len(data) // 4].ljust(len(data), b"\xff"),
        }
        file.write_bytes(spoilt[damage]) if damage in spoilt else shutil.rmtree(file.parent)

    write({f"{n}.md": f"word{n} " * 500 for n in range(30)})
    async with connect() as client:
        assert await paths(client, "word7", limit=1) == ["7.md"]
        if running:
            spoil()
            assert await paths(client, "word8", limit=1) == ["8.md"]
    if not running:
        spoil()
        async with connect() as client:
            assert await paths(client, "word8", limit=1) == ["8.md"]


async def test_a_search_waits_for_the_first_build_with_progress(connect, write, monkeypatch):
    release, read, heard = threading.Event(), reading.read_text, []
    monkeypatch.setattr(reading, "read_text", lambda file: release.wait() and read(file))
    write({"a.md": "alpha"})

    async def on_progress(_progress, _total, message):
        heard.append(message)
        release.set()

    async with connect() as client:
        result = await client.call_tool("search", {"query": "alpha"}, progress_callback=on_progress)
    assert result.content[0].text == "a.md:1-1\n  alpha"
    assert heard[0] == "Indexing: 0 files read"


async def test_at_its_deadline_a_search_says_that_it_is_partial(connect, write, tmp_path):
    write({"a.md": "alpha"})
    async with connect() as client:
        await paths(client, "alpha")
    with FileLock(tmp_path / "cache/index.lock"):  # as another process does while it builds
        async with connect(timeout=3) as client:
            reply = await call(client, "search", query="alpha")
    assert reply.startswith("a.md:1-1")
    assert "[Partial: " in reply


async def test_two_processes_share_one_private_index(write, notes, tmp_path):
    write({f"{n}.md": f"word{n} common" for n in range(500)})
    arguments = "search", notes, "--index-dir", tmp_path / "cache"
    async with installed(*arguments) as one, installed(*arguments) as two:

        async def finds(client, word, name):
            assert await paths(client, word) == [name]

        for word, name in (("word7", "7.md"), ("fresh", "new.md")):
            async with anyio.create_task_group() as tasks:
                for client in (one, two) * 3:
                    tasks.start_soon(finds, client, word, name)
            write({"new.md": "fresh"})
    assert len(list((tmp_path / "cache").glob("*.sqlite"))) == 1
    modes = [
        stat.S_IMODE(path.stat().st_mode)
        for path in (tmp_path / "cache", *(tmp_path / "cache").iterdir())
    ]
    assert sys.platform == "win32" or not any(mode & 0o077 for mode in modes)


@pytest.mark.skipif(sys.platform != "linux", reason="inotify and Landlock are Linux's")
def test_folders_are_watched_behind_landlock_too(tmp_path):
    skip_unless_watched(tmp_path)
    with (
        launched("search", tmp_path) as launch,
        on_pipes(command_of("search", launch), env=launch.env) as wire,
    ):
        wire.call("search", query="retries")
        open_files = Path(f"/proc/{wire.process.pid}/fdinfo").iterdir()
        assert any("inotify wd:" in file.read_text() for file in open_files)


@pytest.mark.slow
async def test_a_new_deny_removes_the_index_that_holds_the_denied_text(write, notes, tmp_path):
    write({"private/pay.md": "zanzibar", "a.md": "common", ".mcp.json": '{"token": "zanzibar"}'})
    arguments = "search", notes, "--index-dir", tmp_path / "cache"
    async with installed(*arguments) as client:
        assert await paths(client, "zanzibar") == ["private/pay.md"]
    async with installed(*arguments, "--deny", "private") as client:
        assert await paths(client, "common") == ["a.md"]
    assert not any(b"zanzibar" in path.read_bytes() for path in (tmp_path / "cache").iterdir())
