"""What only Windows does. tests/platforms runs these under Wine."""

import json
import sys

import pytest

from handrail_browser.launch.executables import find_installed
from handrail_postgres.dsn import targets

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def test_install_expands_nothing(handrail, tmp_path):
    (tmp_path / "a.log").touch()
    arguments = "--env", "X=${TOKEN}", "--env", "Y=pa$word", "--deny", "*.log", "--dry-run"
    printed = handrail("install", "cursor", "filesystem", *arguments, "--print", env={"TOKEN": "t"})
    entry = json.loads(printed)["mcpServers"]["filesystem"]
    assert (entry["env"], entry["args"][-1]) == ({"X": "${TOKEN}", "Y": "pa$word"}, "*.log")


def test_a_batch_file_gets_its_arguments_whole(handrail, tmp_path):
    (tmp_path / "show.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (tmp_path / "show.cmd").write_text(f'@"{sys.executable}" "{tmp_path}\\show.py" %*\n')
    arguments = ["postgresql://h/db?a=1&b=2", "two words", "C:\\my notes\\", "plain"]
    printed = handrail("trace", "--log", "log", "--", tmp_path / "show", *arguments)
    assert json.loads(printed) == arguments


def test_edge_is_found_without_the_programs_variables(tmp_path, monkeypatch):
    edge = tmp_path / "Program Files (x86)/Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True)
    edge.touch()
    for name in ("PROGRAMFILES", "PROGRAMFILES(X86)"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SYSTEMDRIVE", str(tmp_path))
    assert find_installed("msedge") == str(edge)


def test_libpqs_files_are_read_from_appdata(tmp_path, monkeypatch):
    (folder := tmp_path / "postgresql").mkdir()
    (folder / ".pg_service.conf").write_text("[shop]\nhost=db.example\nsslmode=verify-full\n")
    (folder / "root.crt").touch()
    monkeypatch.setenv("APPDATA", str(tmp_path))
    keywords = targets._resolve("", "service=shop").keywords
    assert (keywords["host"], keywords["sslrootcert"]) == ("db.example", str(folder / "root.crt"))
