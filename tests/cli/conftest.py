import json
import os
import subprocess

import pytest

from tests.support.clients import executable


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def handrail(tmp_path, home):
    """Runs the installed command in an empty folder and home, and checks its exit code."""
    private = {"HOME": str(home), "USERPROFILE": str(home), "APPDATA": str(home / ".config")}
    hosts_own = "XDG_", "CLAUDE_", "CLINE_", "CODEX_", "GEMINI_", "OPENAI_"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(hosts_own)}

    def run(*args, code=0, env=None, typed=""):
        finished = subprocess.run(
            [executable("handrail"), *map(str, args)],
            input=typed,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=kept | private | {"PYTHONUTF8": "1"} | (env or {}),
            check=False,
        )
        assert "Traceback" not in finished.stderr, finished.stderr
        assert finished.returncode == code, finished.stdout + finished.stderr
        return finished.stdout if code == 0 else finished.stdout + finished.stderr

    return run


@pytest.fixture
def host_file(tmp_path):
    def write(name="servers.json", **servers):
        entries = {
            server: {"command": given[0], "args": list(map(str, given[1:]))}
            if isinstance(given, list)
            else given
            for server, given in servers.items()
        }
        (tmp_path / name).write_text(json.dumps({"mcpServers": entries}))
        return tmp_path / name

    return write
