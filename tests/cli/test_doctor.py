import json
import os
import sys
from pathlib import Path

import pytest
from mcp.types import Tool

from handrail_cli.client import diagnosis
from handrail_cli.host_config.catalog import HOSTS
from handrail_cli.host_config.entries import Entry, open_host_file, servers_in
from tests.cli.test_calling import ODD
from tests.support.clients import executable
from tests.support.processes import SAMPLE


def test_a_sound_server(handrail):
    report = handrail("doctor", "--timeout", "90", "--", executable("mcp-server-template"))
    assert "The list of 2 tools takes" in report


def test_every_server_of_a_file_is_examined(handrail, host_file):
    needs = [
        sys.executable,
        "-c",
        "import os, sys; sys.exit('FROM_SHELL' in os.environ or 'Set FROM_SHELL')",
    ]
    path = host_file(
        missing=["no-such-program"],
        joined=[f"{Path(sys.executable).stem} server.py"],
        unset={"command": "x", "env": {"KEY": "${env:NOT_SET_ANYWHERE}"}},
        needs=needs,
        noisy=[*ODD, "--noisy"],
        placeholder={"command": SAMPLE[0], "args": SAMPLE[1:], "env": {"API_KEY": "<your key>"}},
        off={"command": "x", "disabled": True},
        broken={"command": "x", "args": "a b"},
    )
    on_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    report = handrail("doctor", path, code=1, env={"FROM_SHELL": "1", "PATH": on_path})
    for expected in (
        "'no-such-program' is not found (spawn ENOENT)",
        "the rest in args",
        "NOT_SET_ANYWHERE is not set",
        "Set FROM_SHELL",
        "'Starting up...'. Print to stderr",
        "picture: Gemini rejects $ref",
        "API_KEY is empty or a placeholder",
        "turned off",
        "args: should be a valid list",
    ):
        assert expected in report


@pytest.mark.skipif(sys.platform == "win32", reason="there the desktop has the same PATH")
def test_a_desktop_host_lacks_the_shells_path(handrail, host_file):
    path = host_file("claude_desktop_config.json", weather=["mcp-server-weather"])
    scripts = executable("")
    assert f"Write {scripts}/mcp-server-weather" in handrail(
        "doctor", path, code=1, env={"PATH": scripts}
    )


@pytest.mark.parametrize(
    ("name", "schema", "fault"),
    [
        ("a", {"properties": {"x": {"anyOf": [{"type": "array"}]}}}, "VS Code rejects an array"),
        ("a", {"anyOf": [{}]}, "union at the top"),
        ("a" * 58, {}, "Cursor allows 60"),
        ("a.b", {}, "only letters"),
        ("a", {"description": "x" * 50_000}, "Turn off those"),
        ("a", {"properties": {"$ref": {"type": "string"}}}, "tokens of every request.$"),
    ],
    ids=range(6),
)
def test_what_hosts_reject(name, schema, fault):
    *_, last = diagnosis._check_tools(
        "name", [Tool(name=name, input_schema={"type": "object"} | schema)]
    )
    assert fault in last.text + "$"


def test_a_slow_start():
    def levels(host, *times, **fields):
        limit = diagnosis._start_limit(Entry(**fields), HOSTS[host])
        return [diagnosis._check_start(seconds, limit).level for seconds in times]

    assert levels("cline", 1, 6, 11) == ["ok", "warning", "problem"]
    assert levels("codex", 0.1, 0.7, 1.2) == ["ok", "warning", "problem"]
    assert levels("codex", 1.2, 11, required=True) == ["ok", "problem"]
    assert levels("cursor", 1.2, 11) == ["ok", "warning"]


@pytest.mark.parametrize(("path", "code"), [(r"C:\temp\notes", 1), (r"C:\Users\me", 4)])
def test_single_backslashes_are_named(handrail, tmp_path, path, code):
    (tmp_path / "a.json").write_text(
        f'{{"mcpServers": {{"a": {{"command": "x", "args": ["{path}"]}}}}}}'
    )
    assert "A single backslash starts an escape" in handrail("doctor", "a.json", code=code)


def test_a_projects_server_starts_as_its_editor_would_start_it(handrail, tmp_path):
    project = tmp_path / "project"
    (project / ".vscode").mkdir(parents=True)
    (project / ".env").write_text('# Mine\nexport COLOUR="deep blue"\n')
    (project / "s.py").write_text(
        "import os, sys; sys.exit(f'{os.environ[\"COLOUR\"]} {sys.argv}')"
    )
    entry = {
        "command": sys.executable,
        "args": ["s.py", "--token", "hunter2-hunter2"],
        "envFile": "${workspaceFolder}${/}.env",
    }
    settings = project / ".vscode" / "settings.json"
    settings.write_text(json.dumps({"mcp": {"servers": {"s": entry}}}))
    assert "deep blue ['s.py', '--token', '***']" in handrail("doctor", settings, code=1)


@pytest.mark.skipif(sys.platform == "win32", reason="there the folder is the host's own")
def test_a_desktop_host_does_not_start_in_the_shells_folder(handrail, host_file, tmp_path):
    (tmp_path / "notes").mkdir()
    files = [executable("mcp-server-filesystem"), "notes"]
    report = handrail("doctor", host_file("claude_desktop_config.json", files=files), code=1)
    assert "write absolute paths" in report


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        ("claude_desktop_config.json", '{"mcpServers": {"a": ENTRY},}', "trailing comma"),
        (".mcp.json", '// Ours\n{"mcpServers": {"a": ENTRY}}', "no comment"),
        (".vscode/mcp.json", '{"mcpServers": {"a": ENTRY}}', "Write servers."),
        (".cursor/mcp.json", '{"servers": {"a": ENTRY}}', "Write mcpServers."),
        (".codex/config.toml", 'mcp_servers.a.command = "${HOME}/x"', "not fill in ${HOME}"),
    ],
    ids=range(5),
)
def test_what_a_host_cannot_read_is_a_problem(handrail, tmp_path, name, text, finding):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(text.replace("ENTRY", '{"command": "x", "disabled": true}'))
    assert finding in handrail("doctor", path, code=1)


def read_entry(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    (listed,) = servers_in(open_host_file(str(path))).values()
    assert not listed.problems
    return listed.entry


def test_codex_passes_on_the_variables_that_it_names_and_fills_in_none(tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", "value")
    text = """[mcp_servers.a]
        url = "${MINE}"
        env_vars = ["MINE", "NOT_SET_ANYWHERE"]
        bearer_token_env_var = "MINE"
        http_headers = { A = "1" }
        env_http_headers = { B = "MINE" }"""
    entry = read_entry(tmp_path / ".codex/config.toml", text)
    assert (entry.url, entry.env) == ("${MINE}", {"MINE": "value"})
    assert entry.headers == {"A": "1", "B": "value", "Authorization": "Bearer value"}


def test_vs_code_takes_a_tilde_and_a_null(tmp_path):
    text = '{"servers": {"a": {"command": "~/x", "env": {"A": null, "B": 1}}}}'
    entry = read_entry(tmp_path / ".vscode/mcp.json", text)
    assert (Path(entry.command), entry.env) == (Path.home() / "x", {"B": "1"})


def test_a_misspelt_host(handrail):
    assert "Did you mean 'cursor'?" in handrail("doctor", "cursr", code=4)
