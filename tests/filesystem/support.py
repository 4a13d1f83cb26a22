"""Making folders, and looking at them."""

import os
import stat
import sys

from tests.support.clients import executable

KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nneedle\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\x06\0\0\0\x1f\x15\xc4\x89"


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot(folder):
    """Every name under a folder, with its mode and its bytes or its target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (folder / parent / name for name in folders + files):
            mode = path.lstat().st_mode
            content = path.readlink() if stat.S_ISLNK(mode) else None
            content = path.read_bytes() if stat.S_ISREG(mode) else content
            found[path.relative_to(folder).as_posix()] = mode, content
    return found


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in pairs]


def command(*args):
    return [executable("mcp-server-filesystem"), *map(str, args)]


def patched_command(patch, *args):
    """The server, after some lines of Python that arrange a fault."""
    script = f"import os\n{patch}\nfrom handrail_filesystem.cli import main\nmain()"
    return [sys.executable, "-c", script, *map(str, args)]


def unprivileged(command):
    """Root is refused nothing, so it gives up the capabilities that make it so."""
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    return [*drop, *command] if os.geteuid() == 0 else command


def reply(result):
    return "\n".join(block["text"] for block in result["content"])
