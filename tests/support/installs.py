"""Runs the `handrail` command in a home folder of its own."""

import functools
import os
import subprocess

from tests.support.clients import executable

_HOSTS_OWN = "XDG_", "CLAUDE_", "CLINE_", "CODEX_", "GEMINI_", "OPENAI_", "OPENCODE_", "DBUS_"


@functools.cache
def _uv_cache():
    return subprocess.check_output(["uv", "cache", "dir"], text=True).strip()


def environment_for(home):
    """This process's variables, with nothing that leads to the user's own settings or keychain."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_HOSTS_OWN)}
    return kept | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / ".config"),
        "LOCALAPPDATA": str(home / ".local"),
        "UV_CACHE_DIR": _uv_cache(),
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home / ".local"),  # platformdirs reads no other
        "PYTHONUTF8": "1",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }


def data_in(folder):
    """The variables that make `install` put servers in a folder."""
    return {"XDG_DATA_HOME": str(folder), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(folder)}


def handrail_in(home, variables=None, cwd=None):
    """Return a function that runs the command, checks its exit code and returns its output."""

    def run(*args, code=0, env=None, typed="", with_stderr=False):
        finished = subprocess.run(
            [executable("handrail"), *map(str, args)],
            input=typed,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd or home,
            env=environment_for(home) | (variables or {}) | (env or {}),
            check=False,
        )
        assert "Traceback" not in finished.stderr, finished.stderr
        assert finished.returncode == code, finished.stdout + finished.stderr
        return finished.stdout + finished.stderr if code or with_stderr else finished.stdout

    return run
