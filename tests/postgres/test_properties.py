"""The grammar's guard and the tables, on generated input."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import DeniedError, HandrailError
from handrail_core.calls import begin_call
from handrail_postgres.guard.grammar import read_statement
from handrail_postgres.guard.overloads import counted_references
from handrail_postgres.guard.plpgsql import read_plpgsql
from handrail_postgres.guard.references import Reference
from handrail_postgres.operations.rows import Result, Window
from handrail_postgres.render.rows import as_json, as_table

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
GAPS = st.sampled_from([" ", "\n", "/* ; /* ' */ */", "-- '\r", "\t"])
EXPRESSIONS = st.lists(
    st.sampled_from(
        [
            "(SELECT {})",
            "coalesce(1, {})",
            "CASE WHEN {} THEN 1 END",
            "(WITH x AS (VALUES ({})) TABLE x)",
            "(ARRAY[1])[{}]",
            "count(*) OVER (ORDER BY {})",
            "EXISTS (SELECT FROM a JOIN b ON {})",
        ]
    ),
    max_size=8,
)
BLOCKS = st.lists(
    st.sampled_from(
        [
            "IF (CASE WHEN a THEN b END) THEN NULL; ELSE {} END IF;",
            "<<l>> FOR i IN 1..2 LOOP {} END LOOP l;",
            "DECLARE x int := 1; BEGIN {} END;",
            "BEGIN x := 1; EXCEPTION WHEN others THEN {} END;",
            "CASE x WHEN 1 THEN {} END CASE;",
            "x = CASE WHEN a THEN ';' END; {}",
        ]
    ),
    max_size=5,
)
CELLS = st.none() | st.sampled_from(["", "NULL", "[1 row]", " [a]", '"', "|", "a "]) | TEXT


def nested(inner, wrappers):
    for wrapper in wrappers:
        inner = wrapper.format(inner)
    return inner


@given(EXPRESSIONS, GAPS)
def test_a_call_is_found_at_any_depth(wrappers, gap):
    sql = f"SELECT{gap}{nested(f'Trap{gap}()', wrappers)}"
    assert Reference("function", "trap") in read_statement(sql).references
    assert Reference("function", "trap") in read_plpgsql(f"BEGIN {sql}; END").references


UNTYPED = ["'a'", "E'a'", "$q$a$q$", "U&'a'", "NULL", "('a')", "ROW(1)", "(1, 2)", "s", "s.*"]
TYPED = ["1", "n", "s.n", "'a'::text", "lower('a')", "$1"]


@given(st.lists(st.sampled_from(UNTYPED + TYPED), max_size=5), EXPRESSIONS, GAPS)
def test_the_untyped_arguments_of_a_call_are_counted(arguments, wrappers, gap):
    listed = f",{gap}".join(arguments)
    sql = f"SELECT trap(), {nested(f'trap({listed})', wrappers)} FROM (SELECT 1) s"
    counted = counted_references(read_statement(sql))
    untyped = sum(argument in UNTYPED for argument in arguments)
    assert Reference("function", "trap", untyped=untyped) in counted


@given(TEXT, GAPS)
def test_a_string_hides_no_statement_and_is_none(text, gap):
    escaped = text.replace("\\", "\\\\").replace("'", "''")
    read = f"SELECT E'{escaped}; DROP TABLE t'{gap}"
    assert read_statement(read).sql == read
    with pytest.raises(DeniedError):
        read_statement(f"{read};{gap}DROP TABLE t")


@given(
    BLOCKS, st.sampled_from(["COPY t TO 'f';", "SET x = 1;", "CALL p();", "NOTIFY c;", "LOAD 'x';"])
)
def test_a_command_is_found_in_any_block(wrappers, command):
    read_plpgsql(f"BEGIN {nested('PERFORM 1;', wrappers)} END")
    with pytest.raises(DeniedError, match=command.split()[0]):
        read_plpgsql(f"BEGIN {nested(command, wrappers)} END")


@given(st.lists(st.sampled_from("()'\"$;.,*-/\\\0é\ud800")).map("".join))
def test_any_text_is_read_or_refused(text):
    with suppress(HandrailError):
        assert read_statement(f"EXPLAIN SELECT {text}").without_explain == f"SELECT {text}"


@given(st.lists(st.tuples(CELLS, CELLS), min_size=2))
def test_a_table_can_be_read_back_and_forges_no_note(rows):
    result, window = Result([("a", 25), ("b", 25)], rows), Window(10**6)
    _, *lines, note = as_table(result, window).blocks[0].splitlines()
    assert note == f"[{len(rows)} rows]"
    assert not any(line.lstrip().startswith("[") for line in lines)

    def value(cell):
        return json.loads(cell) if cell[0] == '"' else None if cell == "NULL" else cell

    cells = (re.findall(r'"(?:\\.|[^"\\])*"|[^|]+', line) for line in lines)
    assert [tuple(map(value, row)) for row in cells] == rows
    assert [tuple(row.values()) for row in json.loads(as_json(result, window).blocks[0])] == rows


@given(st.lists(st.tuples(TEXT, st.integers(1, 400)), min_size=1), st.integers(600, 3000))
def test_a_reply_keeps_to_its_cap(parts, max_bytes):
    result = Result([("a", 25)], [(text * times,) for text, times in parts])
    for write in (as_table, as_json):
        assert len("\n".join(write(result, Window(max_bytes)).blocks).encode()) <= max_bytes


@pytest.mark.anyio
async def test_a_reply_keeps_to_the_calls_line_limit():
    result = Result([("n", 23)], [(str(number),) for number in range(200)])
    with begin_call(60, max_lines=50):
        _, *rows, note = as_table(result, Window(10**6)).blocks[0].splitlines()
    assert 40 < len(rows) <= 48
    assert note.endswith(f" offset={len(rows)}.]")
