"""Landlock cannot be lifted, so each test has a process of its own."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Landlock is Linux's")

PROBE = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from handrail_core.logs import append_privately
from handrail_core import Options
from handrail_core.sandbox.landlock import confine

def allowed(action):
    try:
        exec(action)
    except PermissionError:
        return False
    return True

options = Options(transport=sys.argv[1], audit_log=Path("logs/audit").absolute())
if confine(options, readable=["ro"], writable=["rw", "journal", "not yet there"]):
    print(json.dumps(list(ThreadPoolExecutor(1).map(allowed, sys.argv[2:]))))
"""

ALLOWED = [
    "Path('ro/f').read_text()",
    "Path('rw/f').write_text('')",
    "os.mkdir('rw/d'); os.symlink('x', 'rw/d/l'); os.rename('rw/d', 'journal/d')",
    "append_privately(options.audit_log, b'after a rotation')",
    "import sqlite3, ssl, uvicorn, mimetypes; mimetypes.init()",
]
REFUSED = [
    "Path('other/f').read_text()",
    "os.listdir('other')",
    "Path('other/new').touch()",
    "Path('ro/f').write_text('')",
    "os.remove('ro/f')",
    "os.rename('other/f', 'rw/taken')",
    "Path('logs/f').read_text()",
]
FOR_HTTP = ["Path('trust/f').read_text()", "Path('/etc/hosts').read_text()"]


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_only_what_a_server_needs_is_left(tmp_path, transport):
    for name in ("ro", "rw", "journal", "other", "logs", "trust"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "f").write_text("x")
    actions = [*ALLOWED, *REFUSED, *FOR_HTTP]
    printed = subprocess.check_output(
        [sys.executable, "-c", PROBE, transport, *actions],
        cwd=tmp_path,
        env={"SSL_CERT_FILE": str(tmp_path / "trust/f"), "PYTHONDONTWRITEBYTECODE": "1"},
    )
    if not printed:
        pytest.skip("this kernel has no Landlock")
    allowed = [action for action, went in zip(actions, json.loads(printed), strict=True) if went]
    assert allowed == ALLOWED + FOR_HTTP * (transport == "http")
