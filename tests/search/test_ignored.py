"""What git's rules match, but a search must still see."""

import subprocess

import pytest

from tests.search.conftest import paths
from tests.support.systems import needs_git

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("version", ["2", "4"])
@needs_git
async def test_tracked_files_are_searched_though_a_rule_matches(write, notes, connect, version):
    tracked = ["a.log", "build/deep/kept.md", "build/" + "long" * 40, "z.log"]
    others = ["b.log", "build/deep/made.md", "build/other/made.md"]
    write(dict.fromkeys(tracked + others, "heron") | {".gitignore": "*.log\nbuild/\n"})
    for words in (["init"], ["add", "-f", *tracked], ["update-index", "--index-version", version]):
        subprocess.run(["git", *words], cwd=notes, check=True, capture_output=True)
    async with connect() as client:
        assert sorted(await paths(client, "heron")) == tracked


async def test_a_root_under_a_repository_that_ignores_everything(write, notes, connect):
    (notes.parent / ".git").mkdir()
    (notes.parent / ".gitignore").write_text("*\n")
    write({"a/b.md": "heron"})
    async with connect() as client:
        assert await paths(client, "heron") == ["a/b.md"]
