"""Landlock, a second wall: Linux itself refuses what a bug in the jail would let through.

It binds the calling thread and those started later, so it goes up before any other starts. It
cannot be widened afterwards, and it does not stop `stat`.
"""

import ctypes
import mimetypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from handrail_core.options import Options

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
# Version 1 would refuse every move between folders.
_CAN_MOVE, _CAN_TRUNCATE = 2, 3

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_MAKE_FILE, _TRUNCATE = 1 << 8, 1 << 14
_READ = _READ_FILE | _READ_FOLDER
_FOR_FILES = _WRITE_FILE | _READ_FILE | _TRUNCATE

_SYSTEM = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache"),  # libraries loaded late
    *("/etc/localtime", "/etc/passwd", "/etc/nsswitch.conf", "/dev/urandom"),
    *map(str, mimetypes.knownfiles),
)


def confine(options: Options, *, readable: Iterable[str], writable: Iterable[str]) -> bool:
    """Keep this process to these folders, and to what any server needs. False if it cannot be."""
    if sys.platform != "linux":
        return False
    try:
        version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return False
    if version < _CAN_MOVE:
        return False
    every_right = _TRUNCATE - 1 | (_TRUNCATE if version >= _CAN_TRUNCATE else 0)
    grants = [
        *((path, _READ) for path in (*readable, *_needed(options))),
        *((path, every_right & ~_EXECUTE) for path in (*writable, os.devnull)),
    ]
    if options.audit_log:  # by its folder, since rotation makes it a new file
        grants.append((os.path.dirname(options.audit_log.resolve()), _WRITE_FILE | _MAKE_FILE))

    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", every_right), 8, 0)
    try:
        for path, rights in grants:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                _grant(ruleset, path, rights)
        ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)
    return True


def _needed(options: Options) -> Iterator[str]:
    """Python's own files, for late imports; and over HTTP, the resolver's and the trust store's."""
    yield from (*_SYSTEM, sys.prefix, sys.base_prefix, *filter(None, sys.path))
    if options.remote:
        # These files are replaced while a system runs, and a rule holds to the one it was made on.
        yield from ("/etc", os.path.dirname(os.path.realpath("/etc/resolv.conf")))
        yield "/var/lib/ca-certificates"
        for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            yield from filter(None, os.environ.get(variable, "").split(os.pathsep))


def _grant(ruleset: int, path: str, rights: int) -> None:
    fd = os.open(path, os.O_PATH)
    try:
        allowed = rights if os.path.isdir(fd) else rights & _FOR_FILES
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, fd), 0)
    finally:
        os.close(fd)


def _call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
