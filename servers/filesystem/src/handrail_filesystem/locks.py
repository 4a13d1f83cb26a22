"""Locks that hold between threads and between servers, and that die with their process."""

import functools
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from handrail_core.files.pace import stop_if_cancelled

_LOCK_FILES = 256
"""Keys share these, so that none ever has to be removed."""


@contextmanager
def locked(folder: str, keys: Iterable[str]) -> Iterator[None]:
    numbers = {zlib.crc32(os.fsencode(key)) % _LOCK_FILES for key in keys}
    with ExitStack() as held:
        for number in sorted(numbers):  # in one order, so that no two wait for each other
            held.enter_context(locked_file(os.path.join(folder, str(number))))
        yield


@contextmanager
def locked_file(path: str) -> Iterator[None]:
    with open(path, "ab", opener=functools.partial(os.open, mode=0o600)) as file:
        while not _try_lock(file.fileno()):
            stop_if_cancelled()
            time.sleep(0.002)
        yield


def _try_lock(fd: int) -> bool:
    """The lock lasts until the descriptor is closed, or its process dies."""
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt  # noqa: PLC0415  (Windows alone has it)

            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl  # noqa: PLC0415  (Windows lacks it)

            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
