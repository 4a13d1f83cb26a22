"""Landlock, a second wall: Linux itself refuses what a bug in the jail would let through.

It applies to the calling thread and to those started later, so it must be set up before any other
thread starts. It cannot be widened afterwards, and it does not stop `stat`.
"""

import ctypes
import mimetypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from handrail_core.options import Options

# System calls, and their flags.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38

# Version 1 would refuse every move between folders, so it is not used.
_VERSION_WITH_MOVES = 2
_VERSION_WITH_TRUNCATE = 3

# Access rights, one bit each.
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_FOLDER = 1 << 3
_MAKE_FILE = 1 << 8
_TRUNCATE = 1 << 14
_ALL_BEFORE_TRUNCATE = _TRUNCATE - 1
_READ = _READ_FILE | _READ_FOLDER
_FOR_FILES = _WRITE_FILE | _READ_FILE | _TRUNCATE

_SYSTEM_PATHS = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache"),  # libraries loaded late
    *("/etc/localtime", "/etc/passwd", "/etc/nsswitch.conf", "/dev/urandom"),
    *map(str, mimetypes.knownfiles),
)
_O_PATH = getattr(os, "O_PATH", 0)  # only Linux has it, as only Linux has Landlock


def confine(options: Options, *, readable: Iterable[str], writable: Iterable[str]) -> bool:
    """Limit this process to these folders, and to the system files that any server needs.

    Returns False, and changes nothing, on a system without Landlock.
    """
    if sys.platform != "linux":
        return False
    try:
        version = _system_call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return False
    if version < _VERSION_WITH_MOVES:
        return False
    every_right = _ALL_BEFORE_TRUNCATE
    if version >= _VERSION_WITH_TRUNCATE:
        every_right |= _TRUNCATE
    grants = [
        *((path, _READ) for path in (*readable, *_paths_every_server_reads(options))),
        *((path, every_right & ~_EXECUTE) for path in (*writable, os.devnull)),
    ]
    if options.audit_log:  # by its folder, since rotation makes it a new file
        grants.append((os.path.dirname(options.audit_log.resolve()), _WRITE_FILE | _MAKE_FILE))

    attributes = struct.pack("=Q", every_right)
    ruleset = _system_call(_CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path, rights in grants:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                _grant(ruleset, path, rights)
        ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _system_call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)
    return True


def _paths_every_server_reads(options: Options) -> Iterator[str]:
    """Yield Python's own files, for late imports. Over HTTP, add those for DNS and TLS."""
    yield from (*_SYSTEM_PATHS, sys.prefix, sys.base_prefix, *filter(None, sys.path))
    if options.remote:
        # These files are replaced while a system runs, and a rule sticks to the old file.
        yield from ("/etc", os.path.dirname(os.path.realpath("/etc/resolv.conf")))
        yield "/var/lib/ca-certificates"
        for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            yield from filter(None, os.environ.get(variable, "").split(os.pathsep))


def _grant(ruleset: int, path: str, rights: int) -> None:
    """Add a rule that allows `rights` to a file, or to everything below a folder."""
    fd = os.open(path, _O_PATH)
    try:
        allowed = rights if os.path.isdir(fd) else rights & _FOR_FILES
        _system_call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, fd), 0)
    finally:
        os.close(fd)


def _system_call(*arguments: int | bytes | None) -> int:
    """Make a system call by its number, and raise `OSError` if it fails."""
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
