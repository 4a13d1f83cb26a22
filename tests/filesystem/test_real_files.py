"""The shapes of files that public repositories hold, and of faults that other servers have had."""

import pytest

from tests.filesystem.support import fill
from tests.support.clients import call

pytestmark = pytest.mark.anyio

MAC_EXPORT = b'name,note\rAda,"two\nlines"\rBob,x\rCy,y\rDi,z\n'


async def test_rows_that_end_in_cr_are_lines_although_a_cell_holds_an_lf(client, root):
    fill(root, {"a.csv": MAC_EXPORT})
    assert await call(client, "read_text_file", path="a.csv", head=1) == "name,note"
    assert await call(client, "grep", pattern="^Bob") == "a.csv\n4:Bob,x"
    edits = [{"oldText": "Bob,x\nCy", "newText": "Bob,x\nNew,row\nCy"}]
    await call(client, "edit_file", path="a.csv", edits=edits)
    assert (root / "a.csv").read_bytes() == MAC_EXPORT.replace(b"Cy", b"New,row\rCy")


@pytest.mark.parametrize("start", [b"", b"Downloading\n"])
async def test_a_progress_bar_is_one_line_of_its_log(client, root, start):
    log = start + b"\r10%\r50%\r90%\r100%\ndone\n"
    fill(root, {"a.log": log})
    await call(client, "write_file", path="a.log", content="more\n", append=True)
    assert (root / "a.log").read_bytes() == log + b"more\n"


async def test_a_search_for_an_accent_names_the_files_whose_encoding_is_a_guess(client, root):
    fill(root, {"old.csv": "imię;miasto\nŁukasz;Łódź\n".encode("cp1250"), "new.csv": "Łódź"})
    warning = "[A match may be missed where the encoding is a guess: old.csv.]"
    for path in (".", "old.csv"):
        assert (await call(client, "grep", path=path, pattern="£5")).endswith(warning)
        assert "guess" not in await call(client, "grep", path=path, pattern="miasto")
    replaced = await call(client, "replace_in_files", path=".", pattern="£5", replacement="£6")
    assert replaced.endswith(warning)


async def test_details_add_up_every_page(serve, root):
    fill(root, {f"{number % 3}/{number}.txt": "x" * number for number in range(200)})
    async with serve(max_output=2_000) as client:
        first_page = await call(client, "search_files", path=".", pattern="*", details=True)
    assert "Continue with offset" in first_page
    assert first_page.endswith("[200 files of 19,900 bytes; 3 directories.]")


@pytest.mark.parametrize("boundary", [1024, 64 << 10])
async def test_head_and_tail_keep_a_character_that_lies_across_two_reads(serve, root, boundary):
    first, last = "a" * (boundary - 1) + "界", "界" + "a" * (boundary - 2)
    fill(root, {"a.txt": f"{first}\nmiddle\n{last}"})
    async with serve(max_output=10**6) as client:
        assert await call(client, "read_text_file", path="a.txt", head=1) == first
        assert await call(client, "read_text_file", path="a.txt", tail=1) == last
