"""An open folder, in which things are reached by one name at a time and no link is followed."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import BinaryIO, Self

BY_DESCRIPTOR = os.open in os.supports_dir_fd
"""False on Windows. There a folder is its path, and each opening is checked: a best effort."""

HERE = "."


def _flags(*names: str) -> int:
    return sum(getattr(os, name, 0) for name in names)


# Non-blocking, or opening a FIFO would wait for its other end.
_FILE = _flags("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
_LISTING = _flags("O_NOFOLLOW", "O_DIRECTORY")
_PASSING = _LISTING | _flags("O_PATH")  # passing through takes no right to list


class Folder(AbstractContextManager["Folder"]):
    """Whatever is renamed or swapped for a link meanwhile, this stays the same folder.

    Each `name` is one component. Giving it a slash or `..` would undo the jail.
    """

    def __init__(self, fd: int | None, path: str) -> None:
        self.fd = fd
        self.path = path

    @classmethod
    def at(cls, path: str) -> Self:
        """Open a folder that the server's own user named."""
        real = os.path.realpath(path, strict=True)
        if not os.path.isdir(real):
            raise os_error(errno.ENOTDIR, path)
        return cls(os.open(real, _PASSING) if BY_DESCRIPTOR else None, real)

    def close(self) -> None:
        fd, self.fd = self.fd, -1  # a later use fails, and cannot reach another file
        if fd is not None and fd >= 0:
            os.close(fd)

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_still_at_its_path(self) -> bool:
        try:
            there = os.stat(self.path)
        except OSError:
            return False
        return self.fd is None or os.path.samestat(there, os.fstat(self.fd))

    def path_of(self, name: str) -> str:
        return self.path if name == HERE else self.path.rstrip(os.sep) + os.sep + name

    def _at(self, name: str) -> str:
        return self.path_of(name) if self.fd is None else name

    def enter(self, name: str, *, listing: bool = False) -> "Folder":
        """Open a folder in this one. Only one opened for `listing` can `scan`."""
        path = self.path_of(name)
        if self.fd is not None:
            return Folder(os.open(name, _LISTING if listing else _PASSING, dir_fd=self.fd), path)
        if not (is_folder(os.lstat(path)) and _is_final(path)):
            raise os_error(errno.ENOTDIR, name)
        return Folder(None, path)

    def scan(self) -> AbstractContextManager[Iterator[os.DirEntry[str]]]:
        return os.scandir(self.path if self.fd is None else self.fd)

    def names_by_kind(self) -> tuple[list[str], list[str], list[str], list[str]]:
        """The folders, the files, the links and all else that is here, each sorted."""
        kinds: tuple[list[str], list[str], list[str], list[str]] = [], [], [], []
        folders, files, links, special = kinds
        with self.scan() as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(entry.name)
                else:
                    (links if entry.is_symlink() else special).append(entry.name)
        for names in kinds:
            names.sort()
        return kinds

    def open(self, name: str, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        if self.fd is not None:
            return os.open(name, flags | _FILE, mode, dir_fd=self.fd)
        path = self.path_of(name)
        fd = os.open(path, flags | _FILE, mode)
        with suppress(OSError):
            if _is_final(path) and os.path.samestat(os.fstat(fd), os.lstat(path)):
                return fd
        os.close(fd)
        raise os_error(errno.ELOOP, name)

    def open_file(self, name: str, flags: int = os.O_RDONLY, mode: int = 0o666) -> BinaryIO:
        """Open a regular file, and nothing else."""
        fd = self.open(name, flags, mode)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.EINVAL, "Not a regular file", name)
        return open(fd, "r+b" if flags & os.O_RDWR else "rb")

    def status(self, name: str) -> os.stat_result | None:
        """Of the entry itself, never of a link's target. None where there is no such entry."""
        try:
            return os.stat(self._at(name), dir_fd=self.fd, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def sizes(self, names: Iterable[str]) -> list[int]:
        """Of many entries, at less cost than the `status` of each. 0 for one that is gone."""
        sizes, fd, lstat = [], self.fd, os.lstat
        for name in names if fd is not None else map(self.path_of, names):
            try:
                sizes.append(lstat(name, dir_fd=fd).st_size)
            except FileNotFoundError:
                sizes.append(0)
        return sizes

    def read_link(self, name: str) -> str:
        return os.readlink(self._at(name), dir_fd=self.fd)

    def make_link(self, name: str, target: str) -> None:
        os.symlink(target, self._at(name), dir_fd=self.fd)

    def make_folder(self, name: str, mode: int = 0o777) -> None:
        os.mkdir(self._at(name), mode, dir_fd=self.fd)

    def remove(self, name: str) -> None:
        os.unlink(self._at(name), dir_fd=self.fd)

    def remove_folder(self, name: str) -> None:
        os.rmdir(self._at(name), dir_fd=self.fd)

    def rename(self, name: str, to: "Folder", new_name: str) -> None:
        """Rename, replacing any file that has the new name."""
        os.replace(self._at(name), Folder._at(to, new_name), src_dir_fd=self.fd, dst_dir_fd=to.fd)


def is_link(status: os.stat_result) -> bool:
    """A symbolic link, or one of Windows' junctions."""
    junction = 0xA0000003
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == junction


def is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def os_error(number: int, name: str) -> OSError:
    return OSError(number, os.strerror(number), name)


def _is_final(path: str) -> bool:
    """Whether the system opens `path` under that very name: by no link, and no 8.3 alias."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)
