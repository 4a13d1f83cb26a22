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
from tests.support.clients import executable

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


@linux_only
@pytest.mark.parametrize(
    ("host", "path", "key"),
    [
        ("Claude Desktop", "home/.config/Claude/claude_desktop_config.json", "mcpServers"),
        ("claude-code", "home/.claude.json", "mcpServers"),
        ("cursor", "home/.cursor/mcp.json", "mcpServers"),
        ("vs-code", ".vscode/mcp.json", "servers"),
        ("cline", "home/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
        ("codex", "home/.codex/config.toml", "mcp_servers"),
        ("gemini-cli", "home/.gemini/settings.json", "mcpServers"),
    ],
)
def test_each_host_gets_absolute_paths(handrail, tmp_path, home, host, path, key):
    (tmp_path / "notes").mkdir()
    handrail("install", host, "filesystem", "notes", "~/more", "--read-only", "--env", "A=1")
    loads = tomllib.loads if path.endswith(".toml") else json.loads
    entry = loads((tmp_path / path).read_text())[key]["filesystem"]
    assert Path(entry["command"]).is_absolute()
    assert Path(entry["command"]).name == "uvx"
    assert entry["args"][1].endswith("servers/filesystem")
    assert entry["args"][2:] == [
        "mcp-server-filesystem",
        f"{tmp_path}/notes",
        f"{home}/more",
        "--read-only",
    ]
    assert entry["env"] == {"A": "1"}
    assert entry.get("type") == ("stdio" if key == "servers" else None)
    assert stat.S_IMODE((tmp_path / path).stat().st_mode) == 0o600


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


def test_the_diff_is_shown_without_secrets_and_a_second_run_changes_nothing(handrail, tmp_path):
    (path := tmp_path / "mcp.json").write_text(SETTINGS, "utf-8")
    command = "install", "cursor", sys.executable, "--file", path, "--name", "old", "--", "-m", "x"
    assert '"-m"' in handrail(*command[:2], "--dry-run", *command[2:])
    assert json.loads(handrail(*command[:2], "--print", *command[2:]))["mcpServers"]["old"][
        "args"
    ] == ["-m", "x"]
    assert path.read_text("utf-8") == SETTINGS

    assert "hunter2" not in handrail(*command)
    assert jsonc.loads(path.read_text("utf-8"))["mcpServers"]["old"]["env"] == {
        "API_KEY": "hunter2-hunter2"
    }
    assert "already configured" in handrail(*command)
    assert len(list(tmp_path.glob("mcp.json.*.bak"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {',
        "{,}",
        "[]",
        '{"mcpServers": [1]}',
        '{"mcpServers": {"weather": {"url": "u"}}}',
        '{"mcpServers": {"weather": {"transport": {"url": "u"}}}}',
        "[" * 9999,
    ],
    ids=range(7),
)
def test_a_file_that_is_not_understood_is_left_alone(handrail, tmp_path, text):
    (path := tmp_path / "mcp.json").write_text(text)
    assert "left alone" in handrail("install", "cursor", "weather", "--file", path, code=4)
    assert path.read_text() == text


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


def test_a_subcommand_or_a_package_is_not_taken_for_a_folder(handrail, tmp_path):
    for name in ("run", "tool"):
        (tmp_path / name).mkdir()
    (tmp_path / "server.py").touch()
    printed = handrail("install", "cursor", "--print", "--", "uv", "run", "tool", "server.py")
    assert json.loads(printed)["mcpServers"]["uv"]["args"] == [
        "run",
        "tool",
        str(tmp_path / "server.py"),
    ]


def test_a_guessed_name_does_not_replace_another_server(handrail):
    for _ in range(2):
        handrail("install", "cursor", "uv", "run", "one")
    assert "Pass --name" in handrail("install", "cursor", "uv", "run", "two", code=2)


def test_the_diff_masks_flags_and_variables(handrail, tmp_path):
    old = {
        "command": "x",
        "env": {"GITHUB_PAT": "first-value"},
        "args": ["--token", "second-value"],
    }
    (tmp_path / "a.json").write_text(json.dumps({"mcpServers": {"old": old}}))
    new = ["--env", "MAPS_KEY=third-value"]
    assert "-value" not in handrail("install", "cursor", "weather", "--file", "a.json", *new)


@pytest.mark.parametrize(
    ("host", "variable", "path"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        ("cline", "CLINE_DIR", "moved/data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "moved/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "moved"),
    ],
)
def test_a_hosts_own_variable_moves_its_file(handrail, tmp_path, home, host, variable, path):
    (home / ".cline").mkdir()
    (home / ".cline/cline_mcp_settings.json").write_text("{}")
    handrail("install", host, "weather", env={variable: str(tmp_path / "moved")})
    assert "mcp-server-weather" in (tmp_path / path).read_text()


def test_an_entry_as_cline_writes_it_is_changed_where_cline_reads_it(handrail, host_file):
    path = host_file(sums={"transport": {"type": "stdio", "command": "old"}, "disabled": False})
    handrail(
        "install", "cline", executable("mcp-server-template"), "--name", "sums", "--file", path
    )
    assert json.loads(path.read_text())["mcpServers"]["sums"].keys() == {"transport", "disabled"}
    assert handrail("call", "add", "a=1", "b=2", "--config", path) == "3\n"


@linux_only
def test_a_script_finds_its_interpreter_on_the_desktop(handrail, tmp_path):
    (tmp_path / "my_node").touch(0o755)
    (tmp_path / "my_npx").write_text("#!/usr/bin/env my_node\n")
    (tmp_path / "my_npx").chmod(0o755)

    def path_after(*options):
        handrail("install", "claude-desktop", "my_npx", *options, env={"PATH": str(tmp_path)})
        file = tmp_path / "home/.config/Claude/claude_desktop_config.json"
        return json.loads(file.read_text())["mcpServers"]["my_npx"]["env"]["PATH"]

    assert path_after().startswith(f"{tmp_path}:/usr/local/bin:")
    assert [path_after("--env", "PATH=/mine"), path_after()] == ["/mine", "/mine"]


def test_a_runners_option_is_no_name(handrail):
    printed = handrail("install", "cursor", "--print", "uvx", "--from", "a", "--with", "b", "tides")
    assert list(json.loads(printed)["mcpServers"]) == ["tides"]


@given(st.integers(0, 20), st.integers(0, 3), st.integers(0, 3))
def test_the_diff_is_difflibs(at, removed, added):
    before = [f"line {number}" for number in range(20)]
    after = before[:at] + ["new"] * added + before[at + removed :]
    shown = masked_diff(HostFile(Path("f"), None, "\n".join(before), {}), "\n".join(after), {})
    assert list(shown) == list(difflib.unified_diff(before, after, "f", "f", lineterm=""))


def test_a_file_on_one_line_is_not_printed_whole(handrail, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"history": ["a prompt"] * 100_000}))
    assert len(handrail("install", "claude-code", "weather", "--file", "a.json")) < 5_000
