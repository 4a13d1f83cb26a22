import json
import sys

import pytest
from mcp.types import Tool

from handrail_cli import diagnosis
from tests.cli.test_calling import ODD
from tests.support.clients import executable
from tests.support.processes import SAMPLE


def test_a_sound_server(handrail):
    report = handrail("doctor", "--timeout", "9", "--", executable("mcp-server-template"))
    assert "The list of 1 tool takes" in report


def test_every_server_of_a_file_is_examined(handrail, host_file):
    needs = [
        sys.executable,
        "-c",
        "import os, sys; sys.exit('FROM_SHELL' in os.environ or 'Set FROM_SHELL')",
    ]
    path = host_file(
        missing=["no-such-program"],
        joined=["python3 server.py"],
        unset={"command": "x", "env": {"KEY": "${env:NOT_SET_ANYWHERE}"}},
        needs=needs,
        noisy=[*ODD, "--noisy"],
        placeholder={"command": SAMPLE[0], "args": SAMPLE[1:], "env": {"API_KEY": "<your key>"}},
        off={"command": "x", "disabled": True},
        broken={"command": "x", "args": "a b"},
    )
    report = handrail("doctor", path, code=1, env={"FROM_SHELL": "1"})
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
    assert [diagnosis._check_start(s).level for s in (1, 6, 11)] == ["ok", "warning", "problem"]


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
