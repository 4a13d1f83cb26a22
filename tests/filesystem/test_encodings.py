"""Guessed, declared and named encodings."""

import pytest

from tests.filesystem.support import edits, fill
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

RUSSIAN = "имя;город\nИван;Москва\n"


async def test_a_guess_is_named_in_a_block_of_its_own(client, root):
    fill(root, {"f": RUSSIAN.encode("cp1251")})
    text, note = (await client.call_tool("read_text_file", {"path": "f"})).content
    assert text.text == RUSSIAN
    assert note.text == "[Read as cp1251, a guess. If it looks wrong, set encoding.]"
    assert "read as cp1251, a guess" in await call(client, "read_multiple_files", paths=["f"])
    assert "cp1251 (a guess)" in await call(client, "get_file_info", path="f")
    assert "note" in await refused(client, "write_file", path="f", content=RUSSIAN + note.text)


async def test_a_new_character_needs_more_than_a_guess(client, root):
    fill(root, {"f": RUSSIAN.encode("cp1251")})
    await call(client, "edit_file", path="f", edits=edits(("Иван", "Има")))
    change = {"path": "f", "edits": edits(("Има", "Юля"))}
    assert 'encoding="cp1251"' in await refused(client, "edit_file", **change)
    await call(client, "edit_file", **change, encoding="cp1251")
    assert (root / "f").read_text("cp1251") == RUSSIAN.replace("Иван", "Юля")


@pytest.mark.parametrize(
    ("text", "codec"), [("// 系统\n", "gbk"), ("price £5\n", "cp1252"), ("é\n", "utf-16")]
)
async def test_a_named_encoding_settles_it(client, root, text, codec):
    await call(client, "write_file", path="f", content=text, encoding=codec)
    assert await call(client, "read_text_file", path="f", encoding=codec) == text
    await call(client, "edit_file", path="f", edits=edits(("\n", "é\n")), encoding=codec)
    assert (root / "f").read_bytes() == text.replace("\n", "é\n").encode(codec)
    await call(client, "write_file", path="f", content=text, encoding="utf-8")
    assert (root / "f").read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("declaration", "new", "codec"),
    [
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "é", "latin-1"),
        ("# coding: cp1251", "я", "cp1251"),
        ('<meta charset="shift_jis">', "語", "shift_jis"),
        ("nothing declared", "é", "utf-8"),
    ],
)
async def test_an_ascii_file_gets_the_encoding_it_declares(client, root, declaration, new, codec):
    fill(root, {"f": f"{declaration}\nQ\n"})
    await call(client, "edit_file", path="f", edits=edits(("Q", new)))
    assert (root / "f").read_bytes() == f"{declaration}\n{new}\n".encode(codec)


async def test_an_encoding_that_shifts_stays_valid(client, root):
    fill(root, {"f": "日本語のテキスト a\n".encode("iso2022_jp")})
    await call(client, "edit_file", path="f", edits=edits(("の", "x")))
    assert (root / "f").read_text("iso2022_jp") == "日本語xテキスト a\n"


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", "a\0"])
async def test_an_unknown_encoding_is_refused(client, name):
    assert "no encoding" in await refused(client, "write_file", path="f", content="", encoding=name)
