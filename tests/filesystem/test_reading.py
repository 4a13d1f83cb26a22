import base64
import codecs
import hashlib
import io
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import MCPError
from mcp.types import ResourceTemplateReference
from PIL import ExifTags, Image

from handrail_filesystem.read import textfile
from handrail_filesystem.read.pages import read_page, read_tail
from handrail_filesystem.read.textfile import TextFile
from handrail_filesystem.sizes import Size
from tests.filesystem.support import PNG, fill
from tests.support.clients import call, refused
from tests.support.systems import WINDOWS, needs_any_name, needs_links, pipe_if_possible

pytestmark = pytest.mark.anyio

PROSE = "Größe;Preis\ncafé crème;2 €\nSeñor Muñoz;£5\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "1\n2\n3\n"),
        ({"tail": 1}, "3"),
        ({"tail": 9}, "1\n2\n3"),
        ({"head": 2}, "1\n2"),
        ({"offset": 2}, "2\n3\n"),
        ({"offset": 2, "limit": 1}, "2"),
        ({"offset": 0, "limit": 1}, "1"),
        ({"offset": -2, "limit": 1}, "2"),
    ],
)
async def test_ranges(client, root, arguments, expected):
    fill(root, {"f": "1\n2\n3\n"})
    assert await call(client, "read_text_file", path="f", **arguments) == expected


async def test_bad_ranges_say_why(client, root):
    fill(root, {"f": "1\n2\n3"})
    assert "has 3 lines" in await refused(client, "read_text_file", path="f", offset=4)
    assert "not a mixture" in await refused(client, "read_text_file", path="f", head=1, tail=1)
    assert "head" in await refused(client, "read_text_file", path="f", head=-1)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("codec", "bom"),
    [
        ("utf-8", b""),
        ("utf-8", codecs.BOM_UTF8),
        ("utf-16-le", codecs.BOM_UTF16_LE),
        ("utf-16-be", codecs.BOM_UTF16_BE),
        ("utf-16-le", b""),
        ("utf-32-le", codecs.BOM_UTF32_LE),
    ],
)
async def test_every_way_of_saving_reads_alike(client, root, codec, bom, ending):
    fill(root, {"f": bom + PROSE.replace("\n", ending).encode(codec)})
    assert await call(client, "read_text_file", path="f") == PROSE
    assert await call(client, "read_text_file", path="f", tail=1) == "Señor Muñoz;£5"
    assert await call(client, "grep", pattern="^caf.*€$") == "f\n2:café crème;2 €"


async def test_what_is_not_text_is_refused_at_once(client, root):
    fill(root, {"a.png": PNG, "empty": ""})
    assert "read_media_file" in await refused(client, "read_text_file", path="a.png")
    if pipe_if_possible(root / "pipe"):
        assert "pipe" in await refused(client, "read_text_file", path="pipe")
    assert "directory" in await refused(client, "read_text_file", path=".")
    assert await call(client, "read_text_file", path="empty") == "[The file is empty.]"


@pytest.mark.parametrize("first", [{}, {"offset": -9999}])
async def test_following_the_notes_gives_the_whole_file(serve, root, first):
    content = "short\n" * 200 + "é漢" * 900 + "\n" + "end\n" * 300
    fill(root, {"f": content})
    got, arguments = "", first
    async with serve(max_output=700) as client:
        while True:
            page = await call(client, "read_text_file", path="f", **arguments)
            assert len(page.encode()) <= 700
            if not (note := re.search(r"\n?(?<=\n)\[The line goes on.*|\[\d+ more line.*", page)):
                break
            got += page[: note.start()]
            arguments = {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", note[0])}
    assert got + page == content


async def test_a_tail_that_does_not_fit_keeps_the_end(serve, root):
    fill(root, {"f": "".join(f"line {n}\n" for n in range(50_000))})
    async with serve(max_output=1000) as client:
        note, *lines = (await call(client, "read_text_file", path="f", tail=10_000)).split("\n")
        assert lines[-1] == "line 49999"
        assert f"offset=-10000, limit={10_000 - len(lines)}" in note
        assert "offset=-50000" in await call(client, "read_text_file", path="f", tail=99_999)
        earlier = await call(client, "read_text_file", path="f", offset=-10_000, limit=2)
        assert earlier == "line 40000\nline 40001"


@given(
    st.lists(st.text("ab é\u0a05\u0100", max_size=30), min_size=1, max_size=30),
    st.sampled_from(["utf-8", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 35),
    st.integers(0, 35),
)
def test_ranges_agree_with_slices_across_blocks(lines, codec, ending, offset, limit):
    def joined(some):
        return "".join(line + "\n" for line in some)

    text = TextFile(io.BytesIO(joined(lines).replace("\n", ending).encode(codec)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(textfile, "SAMPLE_BYTES", 7)
        patch.setattr(textfile, "MAX_BLOCK_BYTES", 16)
        text._ascii_start = b""
        assert read_tail(text, Size(9999), offset).text == joined(lines[-offset:])
        if offset <= len(lines):
            expected = joined(lines[offset - 1 :][: limit or None])
            assert read_page(text, Size(9999), offset, limit).text == expected


async def test_several_files_share_the_room(serve, root):
    fill(root, {"big": "row\n" * 5000, "small": "[big: 1 line]\n"})
    async with serve(max_output=5000) as client:
        text = await call(client, "read_multiple_files", paths=["big", "gone", "small"])
        assert 4000 < len(text) <= 5000
        assert "Continue with read_text_file offset=" in text
        assert "[gone: Not found" in text
        assert text.endswith("[small: 1 line]\n[big: 1 line]")
        assert "gone" in await refused(client, "read_multiple_files", paths=["lost", "gone"])
        assert "ask for those again" in await call(client, "read_multiple_files", paths=["big"] * 9)


async def test_media_is_typed_by_its_content(client, root):
    fill(root, {"a.bin": bytes(100_000), "a.mp3": b"ID3\3\0", "big.wav": bytes(11 << 20)})
    Image.new("RGB", (3, 2)).save(root / "photo.jpg", "PNG")

    async def block(path):
        return (await client.call_tool("read_media_file", {"path": path})).content[0]

    image = await block("photo.jpg")
    assert (image.mime_type, base64.b64decode(image.data)) == (
        "image/png",
        (root / "photo.jpg").read_bytes(),
    )
    assert (await block("a.mp3")).type == "audio"
    assert (await block("a.bin")).text.startswith("[application/octet-stream, 100,000 bytes: no")
    assert "Too large" in await refused(client, "read_media_file", path="big.wav")


async def test_a_large_photo_is_scaled_and_turned_upright(client, root):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (4000, 3000), "red").save(root / "a.jpg", exif=exif)
    image, note = (await client.call_tool("read_media_file", {"path": "a.jpg"})).content
    assert Image.open(io.BytesIO(base64.b64decode(image.data))).size == (1500, 2000)
    assert note.text == "[Scaled from 4000x3000 to 1500x2000 pixels.]"
    fill(root, {"b.png": PNG})
    assert "damaged" in await refused(client, "read_media_file", path="b.png")


@pytest.mark.parametrize(
    ("on_disk", "typed"),
    [
        ("Shot 9.41\u202fAM.txt", "Shot 9.41 AM.txt"),
        (unicodedata.normalize("NFD", "résumé/é.txt"), "résumé/é.txt"),
        pytest.param("caf\udce9.txt", "café.txt", marks=needs_any_name),
        pytest.param("caf\udce9.txt", "caf\ufffd.txt", marks=needs_any_name),
        pytest.param("caf\udce9.txt", '"caf\\udce9.txt"', marks=needs_any_name),
        pytest.param("a\nb", '"a\\nb"', marks=needs_any_name),
        ("a b#.txt", "{uri}/a%20b%23.txt"),
        ("~$draft.txt", "~$draft.txt"),
    ],
)
async def test_names_as_they_are_typed(client, root, on_disk, typed):
    fill(root, {on_disk: "found"})
    assert await call(client, "read_text_file", path=typed.format(uri=root.as_uri())) == "found"


async def test_a_name_that_fits_two_entries_is_not_guessed(client, root):
    fill(root, {"a\u202fb": "1", "a\u00a0b": "2", "README.md": ""})
    assert "Not found" in await refused(client, "read_text_file", path="a b")
    assert "Did you mean 'README.md'" in await refused(client, "read_text_file", path="readme.mb")


@needs_links
async def test_file_info(client, root):
    fill(root, {"f": "é\r\n".encode("utf-16")})
    (root / "f").chmod(0o640)
    (root / "link").symlink_to("f")
    (root / "broken").symlink_to("nothing")
    info = await call(client, "get_file_info", path="link")
    assert info.startswith("type: file\nlink to: f\nsize: 8\n")
    mode = 666 if WINDOWS else 640
    digest = hashlib.sha256((root / "f").read_bytes()).hexdigest()
    assert info.endswith(
        f"permissions: {mode}\nsha256: {digest}\ncontent: utf-16-le with BOM, CRLF"
    )
    assert "broken link" in await call(client, "get_file_info", path="broken")


async def test_resources_and_their_completion(client, root):
    fill(root, {"my notes/a.md": "hello\r\n", "a.png": PNG, ".env": "A=1"})

    async def content(path):
        return (await client.read_resource(path.as_uri())).contents[0]

    async def complete(value):
        template = ResourceTemplateReference(uri="file:///{+path}")
        return (await client.complete(template, {"name": "path", "value": value})).completion.values

    assert (await content(root / "my notes/a.md")).text == "hello\n"
    assert base64.b64decode((await content(root / "a.png")).blob) == PNG
    assert (await content(root / "a.png")).mime_type == "image/png"
    assert [r.uri for r in (await client.list_resources()).resources] == [root.as_uri()]
    assert (await content(root)).text == "my notes/\n.env\na.png"
    for path in (root / ".env", root.parent, root / "gone"):
        with pytest.raises(MCPError, match=r"Denied|Not found"):
            await content(path)
    inside = root.as_posix().removeprefix("/")
    assert await complete("") == [f"{inside}/"]
    assert await complete(f"{inside}/my") == [f"{inside}/my notes/"]
    assert await complete(f"/{inside}/my notes/") == [f"/{inside}/my notes/a.md"]
    assert await complete(f"/{inside}/../") == []
