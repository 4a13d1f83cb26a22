import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import InvalidInputError, inert, table
from handrail_core.output import ReplyBuilder, byte_size, page, table_row

NOTE = re.compile(r"\[([^\n]*)\. Continue with offset=(\d+)\.\]\Z")
CELL = re.compile(r'("(?:[^"\\]|\\.)*"|[^|]*)\|')


@given(
    st.lists(st.tuples(st.text("aé😀\n\udce9"), st.integers(1, 80)), max_size=8),
    st.integers(300, 900),
)
def test_pages_fit_and_lose_nothing(runs, max_bytes):
    text = "".join(run * times for run, times in runs)
    read = ""
    while note := NOTE.search(shown := page(text, max_bytes, len(read))):
        assert byte_size(shown) <= max_bytes
        assert int(note[2]) > len(read)
        read += shown[: int(note[2]) - len(read)]
    assert byte_size(shown) <= max_bytes
    assert read + shown == text


def test_a_page_ends_on_a_whole_line_and_counts_the_rest():
    assert page("0123456789\n" * 50, 300) == (
        "0123456789\n" * 9 + "[41 more lines. Continue with offset=99.]"
    )


def test_an_offset_past_the_end_is_an_error():
    with pytest.raises(InvalidInputError, match="outside the 3 characters"):
        page("abc", 300, 3)


def test_lines_are_taken_lazily_and_the_first_always():
    assert ReplyBuilder(300).add_rows(iter(lambda: "x" * 49, None)) == 2
    assert ReplyBuilder(300).add_rows(["x" * 999, "y"]) == 1


@given(st.text(st.characters() | st.sampled_from('["| \n')))
def test_inert_text_is_one_visible_line_that_is_not_a_note(text):
    safe = inert(text)
    assert safe.isprintable()
    assert not safe.startswith("[")
    assert (json.loads(safe) if safe.startswith('"') else safe) == text


@given(st.lists(st.text('ab|"\\\n ['), min_size=1))
def test_a_cell_cannot_forge_a_column(cells):
    parsed = CELL.findall(table_row(cells) + "|")
    assert [json.loads(cell) if cell.startswith('"') else cell for cell in parsed] == cells


def test_a_plain_table_has_no_quoting():
    assert table(["a", "b"], [["1", "two words"], ["", "é"]]) == "a|b\n1|two words\n|é"
