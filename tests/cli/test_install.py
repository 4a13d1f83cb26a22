import json
import os
import shutil
import stat
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_cli.host_config import jsonc
from handrail_cli.host_config.shapes import arguments_of, variables_of
from handrail_cli.installing.guards import missing_guards
from handrail_cli.launcher.command import launcher_in
from tests.cli.test_host_files import SETTINGS, linux_only
from tests.support.clients import REPOSITORY, executable
from tests.support.installs import data_in
from tests.support.processes import SAMPLE, on_pipes
from tests.support.systems import needs_index

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def server_command(entry):
    """What the launcher of an entry starts."""
    command = arguments_of(entry)
    assert Path(command[0]).is_absolute()
    return launcher_in(command).command


def entry_in(path, name):
    return jsonc.loads(path.read_text("utf-8"))["mcpServers"][name]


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
        ("opencode", "home/.config/opencode/opencode.json", "mcp"),
    ],
)
def test_each_host_gets_absolute_paths(handrail, tmp_path, home, host, path, key):
    (tmp_path / "notes").mkdir()
    handrail(
        "install",
        host,
        "filesystem",
        "notes",
        "~/more",
        "--read-only",
        "--env",
        "A=1",
        "--no-check",
        env={"XDG_CONFIG_HOME": ""},
    )
    loads = tomllib.loads if path.endswith(".toml") else json.loads
    entry = loads((tmp_path / path).read_text())[key]["filesystem"]
    program, *arguments = server_command(entry)
    assert Path(program).is_absolute()
    assert Path(program).name == "mcp-server-filesystem"
    assert arguments == [f"{tmp_path}/notes", f"{home}/more", "--read-only"]
    assert variables_of(entry) == {"A": "1"}
    assert entry.get("type") == {"servers": "stdio", "mcp": "local"}.get(key)
    assert stat.S_IMODE((tmp_path / path).stat().st_mode) == 0o600


def test_the_diff_is_shown_without_secrets_and_a_second_run_changes_nothing(handrail, tmp_path):
    (path := tmp_path / "mcp.json").write_text(SETTINGS, "utf-8")
    command = (
        "install",
        "cursor",
        sys.executable,
        "--file",
        path,
        "--name=old",
        "--no-check",
        "--",
        "-m",
        "x",
    )
    assert '"-m"' in handrail(*command[:2], "--dry-run", *command[2:])
    printed = json.loads(handrail(*command[:2], "--print", *command[2:]))
    assert server_command(printed["mcpServers"]["old"]) == [sys.executable, "-m", "x"]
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


def test_a_subcommand_or_a_package_is_not_taken_for_a_folder(handrail, tmp_path):
    for name in ("run", "tool"):
        (tmp_path / name).mkdir()
    (tmp_path / "server.py").touch()
    printed = handrail(
        "install", "cursor", "--print", "--no-check", "--", "uv", "run", "tool", "server.py"
    )
    assert server_command(json.loads(printed)["mcpServers"]["uv"])[1:] == [
        "run",
        "tool",
        str(tmp_path / "server.py"),
    ]


def test_a_guessed_name_does_not_replace_another_server(handrail):
    for _ in range(2):
        handrail("install", "cursor", "uv", "run", "one", "--no-check")
    assert "Pass --name" in handrail("install", "cursor", "uv", "run", "two", code=2)


def test_the_diff_masks_flags_and_variables(handrail, tmp_path):
    old = {
        "command": "x",
        "env": {"GITHUB_PAT": "first-value"},
        "args": ["--token", "second-value"],
    }
    (tmp_path / "a.json").write_text(json.dumps({"mcpServers": {"old": old}}))
    new = ["--env", "MAPS_KEY=third-value"]
    assert "-value" not in handrail(
        "install", "cursor", "weather", "--file", "a.json", "--no-check", *new
    )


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
    handrail("install", host, "weather", "--no-check", env={variable: str(tmp_path / "moved")})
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
        handrail(
            "install",
            "claude-desktop",
            "my_npx",
            "--no-check",
            *options,
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        )
        file = tmp_path / "home/.config/Claude/claude_desktop_config.json"
        return json.loads(file.read_text())["mcpServers"]["my_npx"]["env"]["PATH"]

    assert path_after().startswith(f"{tmp_path}:/usr/local/bin:")
    assert [path_after("--env", "PATH=/mine"), path_after()] == ["/mine", "/mine"]


def test_a_runners_option_is_no_name(handrail):
    printed = handrail(
        "install", "cursor", "--dry-run", "--print", "uvx", "--from", "a", "--with", "b", "tides"
    )
    assert list(json.loads(printed)["mcpServers"]) == ["tides"]


def test_a_file_on_one_line_is_not_printed_whole(handrail, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"history": ["a prompt"] * 100_000}))
    assert (
        len(handrail("install", "claude-code", "weather", "--file", "a.json", "--dry-run")) < 5_000
    )


def test_an_installed_server_needs_no_git_or_uv_and_starts_at_its_first_call(handrail, tmp_path):
    handrail("install", "cursor", "weather", "--file", "a.json")
    command = arguments_of(entry_in(tmp_path / "a.json", "weather"))
    for revision in ("2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28"):
        with on_pipes(command, revision, {"PATH": "", "ANY_OTHER": revision}) as wire:
            assert wire.ask("tools/list")["result"]["tools"]
            assert "resources" in wire.ask("resources/list")["result"]
            assert not servers_below(wire.process)
            assert "Clare, MI" in str(wire.call("find_place", place="48617"))
            assert servers_below(wire.process)
    environment = Path(command[0]).parent.parent
    assert list(environment.rglob("handrail_weather/__pycache__/server.*.pyc"))
    assert "It listed its tools" in handrail("doctor", "a.json")


def servers_below(process):
    children = psutil.Process(process.pid).children(recursive=True)
    # On Windows the launcher is itself a chain of processes, and each may have a console's host.
    commands = [" ".join(child.cmdline()) for child in children]
    return [line for line in commands if "mcp-server-" in line and "--cache" not in line]


@needs_index
def test_the_pins_are_installed_and_stay_until_the_next_install(handrail, tmp_path):
    def installed():
        names = (path.name for path in (tmp_path / "data").rglob("idna-*.dist-info"))
        return [name.removesuffix(".dist-info") for name in names]

    for name in ("shared", "cli"):
        shutil.copytree(REPOSITORY / name, tmp_path / "source" / name)
    pins = (REPOSITORY / "constraints.txt").read_text().replace("\\\n", "")
    others = [line for line in pins.splitlines() if not line.startswith("idna==")]
    command = "install", "cursor", sys.executable, "--source", "source", "--no-check"
    before = []
    for version in ("3.18", "3.19"):
        (tmp_path / "source/constraints.txt").write_text("\n".join([*others, f"idna=={version}"]))
        assert installed() == before
        handrail(*command, env=data_in(tmp_path / "data"))
        before = [f"idna-{version}"]
        assert installed() == before


@pytest.mark.parametrize(
    ("arguments", "said"), [([".", "--read-onyl"], "--read-only"), (["./nowhere"], "nowhere")]
)
def test_an_entry_that_cannot_start_is_not_written(handrail, tmp_path, arguments, said):
    assert said in handrail("install", "cursor", "filesystem", "--file=a.json", *arguments, code=3)
    assert not (tmp_path / "a.json").exists()


def test_one_missing_folder_is_named(handrail):
    said = handrail("install", "cursor", "filesystem", ".", "./nowhere", with_stderr=True)
    assert "nowhere' is not a directory" in said


def test_installing_again_keeps_the_guards_until_asked(handrail, tmp_path, host_file):
    def arguments_after(*arguments):
        handrail("install", "cursor", "filesystem", "--file", path, "--no-check", *arguments)
        return " ".join(server_command(entry_in(path, "filesystem"))[1:])

    released = ["uvx", "--from", "git+x#subdirectory=servers/filesystem", "mcp-server-filesystem"]
    path = host_file(filesystem=[*released, "a", "--read-only", "--deny=*.key", "--tools", "t"])
    assert arguments_after() == "a --read-only --deny *.key --tools t"
    assert arguments_after("b", "--deny", "x") == "b --deny x --read-only --deny *.key --tools t"
    assert arguments_after("b", "--tools=u") == "b --tools=u --deny x --read-only --deny *.key"
    assert arguments_after("--drop-guard", "deny", "--drop-guard=tools") == "b --read-only"
    assert arguments_after("c", "--drop-guard", "read-only") == "c"
    assert not (tmp_path / "home/.cursor").exists()


def test_another_programs_guard_is_not_dropped_either(handrail, host_file):
    path = host_file(other=[*SAMPLE, "--read-only"])
    command = "install", "cursor", *SAMPLE, "--name=other", "--file", path, "--no-check"
    assert "--drop-guard read-only" in handrail(*command, code=2)
    handrail(*command, "--drop-guard", "read-only")


WORDS = st.lists(st.sampled_from(["--read-only", "--deny=a", "--deny=b", "--tools=c", "x", "--y"]))


@given(WORDS, WORDS)
def test_no_guard_is_missing_once_the_missing_ones_are_added(old, new):
    added = [word for guard in missing_guards(old, new) for word in guard.words]
    assert not missing_guards(old, new + added)
    for word in {"--read-only", "--deny=a", "--deny=b"} & {*old} - {*new}:
        assert word.rpartition("=")[2] in added


@pytest.mark.parametrize(
    "arguments",
    [
        ["github", "--env", "GITHUB_TOKEN=written-out"],
        ["postgres", "postgresql://me:written-out@localhost/shop"],
        ["uv", "--token", "written-out"],
        ["https://mcp.example.com/mcp", "--header", "Authorization: Bearer written-out"],
    ],
    ids=range(4),
)
def test_no_secret_is_written_into_a_project(handrail, tmp_path, arguments):
    said = handrail("install", "claude-code", "--scope=project", *arguments, code=2)
    assert "may be committed" in said
    assert "written-out" not in said
    assert not (tmp_path / ".mcp.json").exists()


def test_a_reference_to_a_variable_may_be_in_a_project(handrail, tmp_path):
    url = "DATABASE_URL=postgresql://me:${PASSWORD}@localhost/shop"
    variables = "--env", "GITHUB_TOKEN=${TOKEN}", "--env", url
    said = handrail(
        "install", "claude-code", "weather", "--scope=project", *variables, with_stderr=True
    )
    assert "It was not started" in said
    assert entry_in(tmp_path / ".mcp.json", "weather")["env"]["GITHUB_TOKEN"] == "${TOKEN}"


def test_a_url_is_spelled_for_its_host(handrail):
    def printed(host, **options):
        url = "https://mcp.example.com/mcp"
        return handrail("install", host, url, "--token-variable=TEAM", "--print", **options)

    assert json.loads(printed("vscode"))["servers"]["example"] == {
        "type": "http",
        "url": "https://mcp.example.com/mcp",
        "headers": {"Authorization": "Bearer ${env:TEAM}"},
    }
    assert "Connectors" in printed("claude-desktop", code=2)
    assert "fills in no variables" in printed("cline", code=2)


def test_uninstall_removes_the_code_with_its_last_entry(handrail, tmp_path, home):
    own_data = data_in(tmp_path / "data")
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_text(SETTINGS, "utf-8")
    for host in ("cursor", "codex"):
        handrail("install", host, "weather", "--no-check", env=own_data)
    program = Path(entry_in(home / ".cursor/mcp.json", "weather")["command"])

    assert "Did you mean 'weather'?" in handrail("uninstall", "cursor", "wether", code=2)
    handrail("uninstall", "cursor", "weather", env=own_data)
    assert (home / ".cursor/mcp.json").read_text("utf-8") == SETTINGS
    handrail("uninstall", "codex", "weather", "--dry-run", env=own_data)
    assert program.exists()
    handrail("uninstall", "codex", "weather", env=own_data)
    assert not program.parent.parent.exists()


@needs_index
def test_a_project_runs_from_its_source_and_an_edit_is_seen(handrail, tmp_path):
    handrail("new", "tides")
    handrail("install", "cursor", "./tides", "--file", "a.json")
    assert "greet_twice" not in handrail("tools", "--config", "a.json")
    source = tmp_path / "tides/src/tides/server.py"
    source.write_text(source.read_text("utf-8").replace("def add(", "def greet_twice("), "utf-8")
    assert "greet_twice" in handrail("tools", "--config", "a.json")
