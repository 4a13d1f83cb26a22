"""A host's file is changed in one place, however it was saved."""

import difflib
import json
import stat
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_cli.host_config import jsonc
from handrail_cli.host_config.diff import masked_diff
from handrail_cli.host_config.files import HostFile
from handrail_cli.terminal import Failure

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="checks Linux's paths and modes")
SETTINGS = """// Café's servers
{
    "mcpServers": {
        "old": {"command": "x", "env": {"API_KEY": "hunter2-hunter2"}} // the first, }
    },
    /* "mcpServers": {} */
    "url": "http://a//b",
}
"""
TOML = '# Mine\nmodel = "m"\n\n[mcp_servers.old]  # the first\ncommand = "x"\n\n[other]\na = 1\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
        ("", "cp1252"),
    ],
)
def test_a_file_keeps_all_else_however_it_was_saved(tmp_path, mark, encoding, line_end):
    def saved(text):
        return (mark + text).replace("\n", line_end).encode(encoding)

    (path := tmp_path / "mcp.json").write_bytes(saved(SETTINGS))
    file = HostFile.load(path)
    backup = file.replace(file.with_server("mcpServers", "new", {"command": "y"}))
    added = '}}, // the first, }\n        "new": {\n            "command": "y"\n        }\n'
    assert path.read_bytes() == saved(SETTINGS.replace("}} // the first, }\n", added))
    assert backup.read_bytes() == saved(SETTINGS)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [TOML, 'mcp_servers = { old = { command = "x" } }\n', 'mcp_servers.old.command = "x"\na = 1'],
)
def test_toml_keeps_all_else(tmp_path, text, line_end):
    (path := tmp_path / "config.TOML").write_bytes(text.replace("\n", line_end).encode())
    entry = {"command": "C:\\uvx.exe", "args": ['a "b"'], "env": {"A": "1"}}
    changed = HostFile.load(path).with_server("mcp_servers", "my.new", entry)
    expected = tomllib.loads(text)
    expected["mcp_servers"]["my.new"] = entry
    assert tomllib.loads(changed) == expected
    assert changed.count("#") == text.count("#")
    assert changed.count("\n") == changed.count(line_end)


@linux_only
def test_a_link_and_a_mode_survive_and_a_change_meanwhile_is_not_lost(tmp_path):
    (real := tmp_path / "dotfiles.json").write_text("{}")
    real.chmod(0o640)
    (link := tmp_path / "mcp.json").symlink_to(real)
    file = HostFile.load(link)
    file.replace('{"a": 1}')
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    with pytest.raises(Failure, match="changed meanwhile"):
        file.replace('{"b": 1}')
    assert real.read_text() == '{"a": 1}'
    assert not list(tmp_path.glob(".*.tmp"))


KEYS = st.text('ab/*",}\\', max_size=3)
VALUES = st.recursive(
    st.none() | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(
    st.dictionaries(KEYS, VALUES, max_size=3),
    st.lists(KEYS, min_size=1, max_size=3),
    VALUES,
    st.sampled_from(["", " // c,}\n", '/*"*/']),
)
def test_an_edit_changes_one_value_and_keeps_the_comments(document, path, value, comment):
    text = json.dumps(document, indent=1).replace("\n", comment + "\n")
    changed = jsonc.set_value(text, path, value)
    inner = document
    for name in path[:-1]:
        if not isinstance(inner.get(name), dict):
            inner[name] = {}
        inner = inner[name]
    inner[path[-1]] = value
    assert jsonc.loads(changed) == document
    assert changed.startswith(text.partition("\n")[0].removesuffix("}").rstrip())
    if not comment:
        assert json.loads(changed) == document


@given(st.integers(0, 20), st.integers(0, 3), st.integers(0, 3))
def test_the_diff_is_difflibs(at, removed, added):
    before = [f"line {number}" for number in range(20)]
    after = before[:at] + ["new"] * added + before[at + removed :]
    shown = masked_diff(HostFile(Path("f"), None, "\n".join(before), {}), "\n".join(after), {})
    assert list(shown) == list(difflib.unified_diff(before, after, "f", "f", lineterm=""))


@given(
    st.dictionaries(KEYS, VALUES, min_size=1, max_size=3),
    st.sampled_from(["", " // c,}\n", '/*"*/']),
    st.sampled_from([None, 1]),
    st.data(),
)
def test_a_removal_takes_one_value_and_leaves_valid_json(document, comment, indent, data):
    text = json.dumps(document, indent=indent).replace("\n", comment + "\n")
    inner, path = document, [data.draw(st.sampled_from(list(document)))]
    if isinstance(document[path[0]], dict) and document[path[0]]:
        inner = document[path[0]]
        path.append(data.draw(st.sampled_from(list(inner))))
    changed = jsonc.remove_value(text, path)
    del inner[path[-1]]
    assert jsonc.loads(changed) == document
    assert jsonc.is_strict(changed) or comment


@pytest.mark.parametrize(("name", "key"), [("mcp.json", "mcpServers"), ("a.toml", "mcp_servers")])
def test_a_removal_undoes_an_addition(tmp_path, name, key):
    text = TOML if name.endswith("toml") else SETTINGS
    (path := tmp_path / name).write_bytes(text.encode())
    file = HostFile.load(path)
    added = file.with_text(file.with_server(key, "new", {"command": "y", "env": {"A": "1"}}))
    assert added.without((key, "new")) == text
