import codecs
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from handrail_core import HandrailError
from handrail_core.text.decoding import Encoding
from handrail_core.text.editing import Edit, apply_edits
from handrail_filesystem.write.diff import unified_diff
from tests.filesystem.support import PNG, edits, fill
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

JAPANESE = "日本語のテキストです。これは設定です。\n".encode("cp932")
CODE = "class A:\n    def f(self):\n        if x:\n            return 1\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "b", "x\ny", b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\r\nb\r\nc\r\n", "a\nb\n", "", b"c\r\n"),
        (b"a\r\nb\r\nc", "b\r\nc", "c\r\nd", b"a\r\nc\r\nd"),
        (b"a\rb\r", "a\nb", "a\nc\nb", b"a\rc\rb\r"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nB\nc", b"a\r\nB\nc\r\nd\n"),
        (b"caf\xe9\nx=1\n", "x=1", "x=ñ", b"caf\xe9\nx=\xf1\n"),
        (b"caf\xe9\nx=1\n", "café", "thé", b"th\xe9\nx=1\n"),
        ("é\r\nx\r\n".encode("utf-16"), "x", "😀\ny", "é\r\n😀\r\ny\r\n".encode("utf-16")),
        (codecs.BOM_UTF8 + b"a\n", "a", "b", codecs.BOM_UTF8 + b"b\n"),
        ("éèê".encode() + b"\xff x", "x", "y", "éèê".encode() + b"\xff y"),
        (JAPANESE + b"\xfb\xfc\x87\x90 x=1", "1", "2", JAPANESE + b"\xfb\xfc\x87\x90 x=2"),
        ("Ko\u0308ln x".encode(), "Köln", "Köln é", "Ko\u0308ln e\u0301 x".encode()),
        (b"cost", "cost", r"$& \1 $1", rb"$& \1 $1"),
    ],
)
async def test_no_byte_outside_the_edit_changes(client, root, before, old, new, after):
    fill(root, {"f": before})
    await call(client, "edit_file", path="f", edits=edits((old, new)))
    assert (root / "f").read_bytes() == after
    await call(client, "undo")
    assert (root / "f").read_bytes() == before


@pytest.mark.parametrize(
    ("content", "pairs", "message"),
    [
        (PNG, [("PNG", "x")], "not a text file"),
        ("a\nb\na\n", [("a", "x")], "at lines 1, 3"),
        ("aaa", [("aa", "x")], "more than once"),
        ("a", [("", "x")], "oldText is empty"),
        ("a\nb\n", [("a", "x"), ("zzz", "y")], "edits[1]: oldText is not in the file"),
        (CODE, [("def f(slef):", "x")], "line 2:\n    def f(self):"),
        (CODE, [("if x:\nreturn 1", "if y:\nreturn 2")], "line 3:\n        if x:"),
        (CODE, [("  return 1", "  y = 1\n  return y")], "part of its line's indentation"),
        ("\tif x:\n\t\ta\n", [("    if x:\n        a", "    if y:\n        b")], "nearest"),
        ("x\nit is 5\u00a0km  \n", [("is 5 km", "")], 'blanks:\n"it is 5\\u00a0km  "'),
        ("so on " * 200 + "a quick brown fox", [("a quick brwn fox", "")], "a quick brown fox"),
        (b"caf\xe9\n", [("caf", "漢")], "which has no '漢'"),
    ],
)
async def test_a_doubtful_edit_changes_nothing(client, root, content, pairs, message):
    fill(root, {"f": content})
    before = (root / "f").read_bytes()
    assert message in await refused(client, "edit_file", path="f", edits=edits(*pairs))
    assert (root / "f").read_bytes() == before


@pytest.mark.parametrize("margin", ["", "  ", " " * 12])
async def test_a_block_at_another_indentation_is_moved_whole(client, root, margin):
    fill(root, {"f": CODE})
    old = f"{margin}if x:\n{margin}    return 1"
    new = f"{margin}if x:\n{margin}    return 2\n\n{margin}return 3"
    await call(client, "edit_file", path="f", edits=edits((old, new)))
    assert (root / "f").read_text() == CODE.replace("1", "2") + "\n        return 3\n"


async def test_replace_all_and_a_dry_run(client, root):
    fill(root, {"f": "a\n" + "-\n" * 9 + "a"})
    diff = await call(
        client, "edit_file", path="f", edits=edits(("a", "b")), replaceAll=True, dryRun=True
    )
    assert diff == (
        "[A dry run: nothing was changed.]\n--- f\n+++ f\n@@ -1,3 +1,3 @@\n-a\n+b\n -\n -\n"
        "@@ -9,3 +9,3 @@\n -\n -\n-a\n\\ No newline at end of file\n"
        "+b\n\\ No newline at end of file\n"
    )
    assert "b" not in (root / "f").read_text()
    each = [{"oldText": "a", "newText": "b", "replaceAll": True}]
    await call(client, "edit_file", path="f", edits=each)
    assert (root / "f").read_text().count("b") == 2


def patched(old, diff):
    """Apply a unified diff, checking each of its numbers and old lines."""
    lines, result, at = old.splitlines(keepends=True), [], 0
    text = "".join(line + "\n" for line in diff).replace("\n\\ No newline at end of file\n", "\0")
    for header, body in re.findall(r"@@ (.*) @@\n([^@]*)", text):
        (first, length), (new_first, new_length) = (
            (int(a), int(b or 1)) for a, b in re.findall(r"(\d+)(?:,(\d+))?", header)
        )
        start = first - bool(length)
        assert start >= at
        result += lines[at:start]
        assert len(result) == new_first - bool(new_length)
        rows = [row.removesuffix("\0") for row in re.findall("[^\n\0]*[\n\0]", body)]
        at = start + length
        assert [row[1:] for row in rows if row[0] != "+"] == lines[start:at]
        result += (added := [row[1:] for row in rows if row[0] != "-"])
        assert len(added) == new_length
    return "".join(result + lines[at:])


@pytest.mark.parametrize("new", ["b", "b\nc"])
def test_the_diff_of_very_many_replacements_is_true(new):
    text = "-\n-\n-\n" + "a\n-\n" * 3000 + "-\n-\n"
    edited = apply_edits(
        text.encode(), Encoding(), [Edit(old_text="a", new_text=new, replace_all=True)]
    )
    assert patched(text, unified_diff(edited)) == text.replace("a", new)


PIECE = st.text("abé\n\n", max_size=5)


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(["a\n", "b\n", "\n", "é", "ab", "x\ny\nz\n"]), max_size=25).map(
        "".join
    ),
    st.lists(st.tuples(PIECE.filter(bool), PIECE), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "utf-16-be", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_edits_agree_with_str_replace_and_their_diff_is_true(text, pairs, codec, ending):
    expected, wanted = text, []
    for old, new in pairs:
        if old in expected:
            expected = expected.replace(old, new)
            wanted.append(Edit(old_text=old, new_text=new, replace_all=True))
    ending = ending if "\n" in text else "\n"
    edited = apply_edits(text.replace("\n", ending).encode(codec), Encoding(codec), wanted)
    assert edited.data == expected.replace("\n", ending).encode(codec)
    assert patched(text, unified_diff(edited)) == expected


@given(st.text("a \t\n", max_size=30), st.text("a \t\n", max_size=8), st.text("b \n", max_size=8))
def test_a_loose_match_replaces_only_what_it_was_given(text, old, new):
    assume(old not in text)
    try:
        edited = apply_edits(text.encode(), Encoding(), [Edit(old_text=old, new_text=new)])
    except HandrailError:
        return
    assert edited.new.count("a") == text.count("a") - old.count("a")
    assert edited.new.count("b") == new.count("b")


@pytest.mark.slow
async def test_the_deadline_stops_edits(serve, root):
    fill(root, {"f": "a" + "-" * 30_000_000})
    async with serve(timeout=1) as client:
        endless = edits(("a", "b"), ("b", "a")) * 4_999 + edits(("a", "c"))
        assert "Timed out" in await refused(client, "edit_file", path="f", edits=endless)
    assert (root / "f").read_bytes().startswith(b"a")
