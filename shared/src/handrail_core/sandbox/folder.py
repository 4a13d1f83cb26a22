"""An open folder. Its entries are reached one name at a time, and links are never followed."""

import errno
import itertools
import os
import stat
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import BinaryIO, Self

from handrail_core import windows
from handrail_core.sandbox.rules import folded, with_slashes

BY_DESCRIPTOR = os.open in os.supports_dir_fd
"""False on Windows, where a folder is known only by its path and each opening is checked after."""

HERE = "."
_JUNCTION_TAG = 0xA0000003
# The marks of a file whose content is only in the cloud: SF_DATALESS on macOS, and on Windows the
# attributes OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS.
_DATALESS_FLAG = 0x40000000
_CLOUD_ATTRIBUTES = 0x1000 | 0x40000 | 0x400000
_MAX_PATH_BYTES_ON_MACOS = 1024
_MAX_PROBED_ENTRIES = 20


def _flags(*names: str) -> int:
    """Combine the open flags with these names, leaving out those that this system lacks."""
    return sum(getattr(os, name, 0) for name in names)


# Non-blocking, or opening a FIFO would wait for its other end.
_FILE_FLAGS = _flags("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
_LISTING_FLAGS = _flags("O_NOFOLLOW", "O_DIRECTORY")
_PASSING_FLAGS = _LISTING_FLAGS | _flags("O_PATH")  # passing through needs no right to list


class Folder(AbstractContextManager["Folder"]):
    """A folder that stays the same one, even if its path is renamed or replaced by a link.

    Each `name` must be one component. A slash or `..` in it would escape the jail.
    """

    def __init__(self, fd: int | None, path: str) -> None:
        self.fd = fd
        self.path = path
        self._status_at_start: os.stat_result | None = None

    @classmethod
    def at(cls, path: str) -> Self:
        """Open a folder by its path. Use this only for paths from the server's own user."""
        real = os.path.realpath(path, strict=True)
        if not os.path.isdir(real):
            raise os_error(errno.ENOTDIR, path)
        real = _spelled_as_on_disk(with_slashes(real))
        folder = cls(os.open(real, _PASSING_FLAGS) if BY_DESCRIPTOR else None, real)
        folder._status_at_start = os.stat(real if folder.fd is None else folder.fd)
        return folder

    def close(self) -> None:
        """Close the folder."""
        fd = self.fd
        self.fd = -1  # so that a later use fails, and cannot reach another file
        if fd is not None and fd >= 0:
            os.close(fd)

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_still_at_its_path(self) -> bool:
        """Return whether the path that was given to `at` still leads to this folder."""
        try:
            there = os.stat(self.path)
        except OSError:
            return False
        return self._status_at_start is None or os.path.samestat(there, self._status_at_start)

    def identity(self) -> tuple[int, int]:
        """Return the numbers of this folder's disk and of the folder on it."""
        status = os.stat(self.path if self.fd is None else self.fd)
        return status.st_dev, status.st_ino

    def path_of(self, name: str) -> str:
        """Return the absolute path of an entry."""
        if name == HERE:
            return self.path
        return self.path.rstrip("/") + "/" + name

    def _name_for_system(self, name: str) -> str:
        """Return what to pass to the system for an entry, with this folder's descriptor."""
        return self.path_of(name) if self.fd is None else name

    def enter(self, name: str, *, listing: bool = False) -> "Folder":
        """Open a subfolder. Only a folder that is opened for `listing` can `scan`."""
        path = self.path_of(name)
        if self.fd is not None:
            return Folder(
                os.open(name, _LISTING_FLAGS if listing else _PASSING_FLAGS, dir_fd=self.fd), path
            )
        if not (is_folder(os.lstat(path)) and _is_real_path(path)):
            raise os_error(errno.ENOTDIR, name)
        return Folder(None, path)

    def scan(self) -> AbstractContextManager[Iterator[os.DirEntry[str]]]:
        """Iterate over the entries, as `os.scandir` does."""
        return os.scandir(self.path if self.fd is None else self.fd)

    def names_by_kind(self) -> tuple[list[str], list[str], list[str], list[str]]:
        """Return the names of the folders, files, links and everything else, each sorted."""
        kinds: tuple[list[str], list[str], list[str], list[str]] = [], [], [], []
        folders, files, links, special = kinds
        with self.scan() as entries:
            for entry in entries:
                # Python takes a junction for a folder. On Windows this status costs no call.
                if sys.platform == "win32" and is_link(entry.stat(follow_symlinks=False)):
                    links.append(entry.name)
                elif entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(entry.name)
                else:
                    (links if entry.is_symlink() else special).append(entry.name)
        for names in kinds:
            names.sort()
        return kinds

    def open(self, name: str, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        """Open an entry that is not a link, and return its descriptor."""
        if self.fd is not None:
            return os.open(name, flags | _FILE_FLAGS, mode, dir_fd=self.fd)
        path = self.path_of(name)
        fd = os.open(path, flags | _FILE_FLAGS, mode)
        with suppress(OSError):
            if _is_real_path(path) and os.path.samestat(os.fstat(fd), os.lstat(path)):
                return fd
        os.close(fd)
        raise os_error(errno.ELOOP, name)

    def open_file(self, name: str, flags: int = os.O_RDONLY, mode: int = 0o666) -> BinaryIO:
        """Open a regular file. Anything else, such as a pipe, is refused."""
        fd = self.open(name, flags, mode)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.EINVAL, "Not a regular file", name)
        return open(fd, "r+b" if flags & os.O_RDWR else "rb")

    def status(self, name: str) -> os.stat_result | None:
        """Return the status of an entry itself, not of a link's target. None if there is none."""
        try:
            return os.stat(self._name_for_system(name), dir_fd=self.fd, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def name_on_disk(self, name: str) -> str:
        """Return the disk's own spelling of an entry that exists, such as `a.md` for `A.md`."""
        with suppress(OSError):
            if sys.platform == "win32":
                return windows.name_on_disk(self.path_of(name))
            if not self._has_other_spelling(name):
                return name
            if sys.platform == "darwin" and (own := self._name_from_macos(name)):
                return own
            with self.enter(HERE, listing=True) as opened, opened.scan() as entries:
                alike = [entry.name for entry in entries if folded(entry.name) == folded(name)]
            if alike and name not in alike:
                return alike[0]
        return name

    def _has_other_spelling(self, name: str) -> bool:
        """Return whether this name in another case or Unicode form leads to the same entry."""
        spellings = {name.swapcase()}
        if not name.isascii():
            spellings |= {unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)}
        return any(self._is_same_entry(name, other) for other in spellings - {name})

    def _is_same_entry(self, name: str, other_name: str) -> bool:
        other = self.status(other_name)
        own = other and self.status(name)
        return bool(own and other and os.path.samestat(own, other))

    if sys.platform == "darwin":

        def _name_from_macos(self, name: str) -> str | None:
            """Ask for an entry's own name, which saves listing its folder."""
            import fcntl  # noqa: PLC0415  (Windows has none)

            with suppress(OSError):
                flags = os.O_EVTONLY | os.O_SYMLINK | os.O_NONBLOCK
                fd = os.open(self._name_for_system(name), flags, dir_fd=self.fd)
                try:
                    path = fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(_MAX_PATH_BYTES_ON_MACOS))
                finally:
                    os.close(fd)
                own = os.path.basename(os.fsdecode(path.partition(b"\0")[0]))
                if folded(own) == folded(name):  # or it is that of another hard link
                    return own
            return None

    def ignores_case(self) -> bool:
        """Return whether this folder's disk takes `a` and `A` for the same name.

        No system says so directly. It is tried on an entry, or else on the folder's own name.
        """
        with suppress(OSError), self.enter(HERE, listing=True) as opened, opened.scan() as entries:
            for entry in itertools.islice(entries, _MAX_PROBED_ENTRIES):
                if entry.name.isascii() and entry.name.swapcase() != entry.name:
                    return self._is_same_entry(entry.name, entry.name.swapcase())
        parent, name = os.path.split(self.path)
        if name.swapcase() == name:
            return sys.platform != "linux"
        with suppress(OSError):
            return Folder(None, parent)._is_same_entry(name, name.swapcase())  # noqa: SLF001
        return False

    def placeholders(self, names: Collection[str]) -> set[str]:
        """Return those of some files that are only in the cloud. Reading one would download it."""
        # Before macOS 14, iCloud left a small file of this name in place of the real one.
        found = {name for name in names if name.endswith(".icloud") and name.startswith(".")}
        if sys.platform == "linux":
            return found
        with self.scan() as entries:
            for entry in entries:
                with suppress(OSError):
                    if is_placeholder(entry.stat(follow_symlinks=False)):
                        found.add(entry.name)
        return found.intersection(names)

    def sizes(self, names: Iterable[str]) -> list[int]:
        """Return the size of each entry, or 0 for one that is gone."""
        sizes = []
        for name in names:
            try:
                sizes.append(os.lstat(self._name_for_system(name), dir_fd=self.fd).st_size)
            except FileNotFoundError:
                sizes.append(0)
        return sizes

    def read_link(self, name: str) -> str:
        """Return a link's target."""
        return os.readlink(self._name_for_system(name), dir_fd=self.fd)

    def make_link(self, name: str, target: str) -> None:
        """Create a symbolic link."""
        os.symlink(target, self._name_for_system(name), dir_fd=self.fd)

    def link(self, name: str, to: "Folder", new_name: str) -> None:
        """Give a file a second name, in the folder `to`."""
        os.link(
            self._name_for_system(name),
            Folder._name_for_system(to, new_name),
            src_dir_fd=self.fd,
            dst_dir_fd=to.fd,
            follow_symlinks=os.link not in os.supports_follow_symlinks,
        )

    def make_folder(self, name: str, mode: int = 0o777) -> None:
        """Create a subfolder."""
        os.mkdir(self._name_for_system(name), mode, dir_fd=self.fd)

    def remove(self, name: str) -> None:
        """Remove a file or a link."""
        self._allow_removal(name)
        os.unlink(self._name_for_system(name), dir_fd=self.fd)

    def remove_folder(self, name: str) -> None:
        """Remove an empty subfolder."""
        self._allow_removal(name)
        os.rmdir(self._name_for_system(name), dir_fd=self.fd)

    def _allow_removal(self, name: str) -> None:
        """Clear an entry's read-only mark on Windows, which would keep it from being removed."""
        if sys.platform == "win32":
            status = self.status(name)
            if status and not is_link(status) and not status.st_mode & stat.S_IWRITE:
                os.chmod(self.path_of(name), stat.S_IWRITE)

    def rename(self, name: str, to: "Folder", new_name: str) -> None:
        """Move an entry to `new_name` in the folder `to`, replacing any file of that name."""
        os.replace(
            self._name_for_system(name),
            Folder._name_for_system(to, new_name),
            src_dir_fd=self.fd,
            dst_dir_fd=to.fd,
        )


def is_link(status: os.stat_result) -> bool:
    """Return whether a status is that of a symbolic link or a Windows junction."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def is_folder(status: os.stat_result) -> bool:
    """Return whether a status is that of a real folder, not of a link to one."""
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def last_change_ns(status: os.stat_result) -> int:
    """Return when a file last changed. On Windows `st_ctime` is its creation, and not that."""
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def is_placeholder(status: os.stat_result) -> bool:
    """Return whether a status is that of a file whose content is only in iCloud or OneDrive."""
    on_macos = getattr(status, "st_flags", 0) & _DATALESS_FLAG
    on_windows = getattr(status, "st_file_attributes", 0) & _CLOUD_ATTRIBUTES
    return bool(on_macos or on_windows)


def os_error(number: int, name: str) -> OSError:
    """Build the `OSError` that the system would raise for an error number."""
    return OSError(number, os.strerror(number), name)


def _is_real_path(path: str) -> bool:
    """Return whether `path` is the real name of its file, with no link and no 8.3 alias in it."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)


def _spelled_as_on_disk(real_path: str) -> str:
    """Return a path with the disk's own spelling of each name. Only Windows resolves to that."""
    if sys.platform == "win32":
        return real_path
    folder = Folder(None, "/")
    for name in filter(None, real_path.split("/")):
        folder = Folder(None, folder.path_of(folder.name_on_disk(name)))
    return folder.path
