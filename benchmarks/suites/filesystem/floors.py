"""The system calls of a job and nothing else: no guard, no text, no protocol.

No server written in Python can be faster on one thread, so these say which ratios can be reached.
"""

import os


def _walk(fd, visit):
    with os.scandir(fd) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _enter(entry.name, visit, fd)
            elif visit:
                visit(entry, fd)


def _enter(folder, visit, parent=None):
    fd = os.open(folder, os.O_RDONLY, dir_fd=parent)
    _walk(fd, visit)
    os.close(fd)


def _read(entry, folder):
    fd = os.open(entry.name, os.O_RDONLY, dir_fd=folder)
    os.read(fd, 65536)
    os.close(fd)


def list_all(top):
    _enter(top, None)


def stat_all(top):
    _enter(top, lambda entry, _: entry.stat(follow_symlinks=False))


def read_all(top):
    _enter(top, _read)
