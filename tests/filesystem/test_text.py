import io
import py_compile
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core.text.decoding import SAMPLE_BYTES, detect, to_utf8
from handrail_filesystem.read.textfile import TextFile


def read(data):
    return b"".join(TextFile(io.BytesIO(data)).blocks())


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("\x1b[31mERR\x1b[0m x\n" * 3, "ascii"),
        ("\x1b[31mERR\x1b[0m café\n" * 3, "utf-8"),
        ("日本語のテキストです\n", "iso2022_jp"),
        ("Привет, как у тебя сегодня дела?\n", "cp866"),
        ("l'été à Noël, où ça\n", "cp1252"),
        ("Nie można otworzyć pliku\n", "cp1250"),
        ("テストデータ,コード\n", "cp932"),
        ("café", "latin-1"),
        ("imię;miasto\nŁukasz;Łódź\nMałgorzata;Gdańsk\n", "cp1250"),
        ("имя;город\nИван;Москва\n", "cp1251"),
        ("日本語のテキストです\n", "cp932"),
        ("名字,城市\n张三,北京\n", "gbk"),
        ("a +ADw- b ~{ c\n", "ascii"),
        ("naïve café\n" * 50 + "\0\0 after a crash\n", "utf-8"),
        ("BM is a word\n", "ascii"),
        pytest.param(
            "plain\n" * SAMPLE_BYTES + "Привет, как дела?\n", "cp1251", id="a late accent"
        ),
        pytest.param(
            "x" * (SAMPLE_BYTES - 1) + "é\n", "utf-8", id="a character across the sample's end"
        ),
    ],
)
def test_texts_that_detectors_get_wrong(text, codec):
    data = text.encode(codec)
    assert read(data) == to_utf8(data) == text.encode()


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), bytes(99)])
def test_binary_is_not_text(data):
    assert detect(data) is to_utf8(data) is TextFile(io.BytesIO(data)).encoding is None


@pytest.mark.parametrize("module", ["colorsys", "keyword", "opcode", "stat", "this", "token"])
def test_compiled_code_is_not_taken_for_wide_text(module, tmp_path):
    path = Path(sysconfig.get_path("stdlib"), f"{module}.py")
    assert detect(Path(py_compile.compile(path, tmp_path / "pyc")).read_bytes()) is None


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_needs_no_bom(codec):
    text = "A plain line of text, with a\U00010000a in it.\n" * 5
    assert to_utf8(text.encode(codec)) == text.encode()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert read(text.encode()) == read(text.encode("utf-16")) == text.encode()
