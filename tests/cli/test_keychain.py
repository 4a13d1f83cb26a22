"""`install --secret`, against a real keychain: GNOME's, on a session bus of the test's own."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from handrail_cli.host_config.shapes import arguments_of
from tests.cli.test_run import CHANGING
from tests.support.clients import executable
from tests.support.installs import environment_for
from tests.support.processes import on_pipes, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]
SECRET = "hunter2-hunter2"


@pytest.fixture
def keychain(home, tmp_path_factory):
    """The variables that lead to a new, unlocked keychain."""
    if not (shutil.which("gnome-keyring-daemon") and shutil.which("dbus-daemon")):
        pytest.skip("there is no gnome-keyring here")
    runtime = tmp_path_factory.mktemp("bus")
    address = f"unix:path={runtime}/bus"
    variables = {
        "DBUS_SESSION_BUS_ADDRESS": address,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.SecretService.Keyring",
    }
    env = environment_for(home) | variables | {"XDG_RUNTIME_DIR": str(runtime)}
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, env=env))
            stack.callback(process.terminate)
            return process

        start("dbus-daemon", "--session", "--nofork", f"--address={address}")
        wait_until((runtime / "bus").exists, "the bus listens")
        daemon = start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
        daemon.stdin.write(b"a password")
        daemon.stdin.close()
        wait_until(lambda: list(home.rglob("login.keyring")), "the keychain is made")
        yield variables


@pytest.fixture
def command(tmp_path):
    (tmp_path / "tools").write_text("first")
    return (
        "install",
        "cursor",
        sys.executable,
        CHANGING,
        tmp_path,
        "--name=a",
        "--file=servers.json",
    )


def answer_of(path, home):
    """Call the server as a host would that passes on only the entry's own variables."""
    entry = json.loads(path.read_text())["mcpServers"]["a"]
    with on_pipes(arguments_of(entry), env={"HOME": str(home)} | entry["env"]) as wire:
        return wire.call("first")["content"][0]["text"]


def test_a_secret_reaches_the_server_and_no_file(handrail, keychain, command, tmp_path, home):
    said = handrail(*command, "--secret=SOME_TOKEN", typed=SECRET, env=keychain, with_stderr=True)
    handrail(*command, "--env", "OTHER=1", env=keychain)  # an upgrade keeps it
    assert answer_of(tmp_path / "servers.json", home) == SECRET
    assert SECRET not in said
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []

    launch = arguments_of(json.loads((tmp_path / "servers.json").read_text())["mcpServers"]["a"])
    handrail("uninstall", "cursor", "a", "--file=servers.json", env=keychain)
    said = handrail(
        "tools", "--", executable("handrail"), "run", "--refresh", *launch[2:], env=keychain, code=3
    )
    assert "SOME_TOKEN is not in the keychain" in said


def test_a_secret_moves_out_of_an_old_entry(handrail, keychain, command, host_file, home):
    path = host_file(a={"command": "old", "env": {"SOME_TOKEN": SECRET, "OTHER": "1"}})
    handrail(*command, "--secret=SOME_TOKEN", env=keychain)
    (backup,) = path.parent.glob("*.bak")
    assert json.loads(backup.read_text())["mcpServers"]["a"]["env"] == {"OTHER": "1"}
    assert SECRET not in path.read_text()
    assert answer_of(path, home) == SECRET


def test_with_no_keychain_the_alternative_is_named(handrail, command, tmp_path):
    said = handrail(*command, "--secret=SOME_TOKEN", env={"SOME_TOKEN": SECRET}, code=1)
    assert "no keychain" in said
    assert "--env SOME_TOKEN=VALUE" in said
    assert not (tmp_path / "servers.json").exists()


def test_a_value_on_the_command_line_is_refused(handrail, command):
    assert SECRET not in handrail(*command, f"--secret=SOME_TOKEN={SECRET}", code=2)
