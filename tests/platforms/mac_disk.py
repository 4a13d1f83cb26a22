"""A stand-in for a Mac's disk, on FUSE. As a script, it takes a backing folder and a mount point.

It keeps a name's spelling, and ignores case and Unicode form when it looks one up. A file with
`evicted` in its name fails to read as one in iCloud does, and a folder named `Private` refuses to
be listed as the privacy settings do. It is not APFS, and none of macOS's own calls reach it.
"""

import errno
import os
import subprocess
import sys
import unicodedata
from contextlib import contextmanager

from tests.support.clients import REPOSITORY
from tests.support.processes import wait_until

_FIELDS = ("mode", "ino", "nlink", "uid", "gid", "size")
_TIMES = ("atime", "mtime", "ctime")


def _caseless(name):
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


class MacDisk:
    """fusepy calls this with the name of each operation."""

    use_ns = True

    def __init__(self, backing):
        self._backing = backing

    def __call__(self, operation, *arguments):
        return getattr(self, operation)(*arguments)

    def _stored(self, path):
        """The path in the backing folder, with each name that exists spelled as it is there."""
        found = self._backing
        for name in path.split("/")[1:]:
            if not os.path.lexists(f"{found}/{name}") and os.path.isdir(found):
                alike = [one for one in os.listdir(found) if _caseless(one) == _caseless(name)]
                found += f"/{alike[0] if alike else name}"
            else:
                found += f"/{name}"
        return found

    def getattr(self, path, descriptor=None):
        status = os.fstat(descriptor) if descriptor else os.lstat(self._stored(path))
        fields = {f"st_{name}": getattr(status, f"st_{name}") for name in _FIELDS}
        return fields | {f"st_{name}": getattr(status, f"st_{name}_ns") for name in _TIMES}

    def opendir(self, path):
        if path.endswith("/Private"):
            raise PermissionError(errno.EPERM, path)
        return 0

    def readdir(self, path, _):
        # FUSE renames a file that is removed while it is open, where a real disk would not show it.
        names = os.listdir(self._stored(path))
        return [".", "..", *(name for name in names if not name.startswith(".fuse_hidden"))]

    def open(self, path, flags):
        return os.open(self._stored(path), flags)

    def create(self, path, mode):
        return os.open(self._stored(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, descriptor):
        if "evicted" in (path or "").rpartition("/")[2]:
            raise OSError(errno.EDEADLK, path)
        return os.pread(descriptor, size, offset)

    def write(self, _path, data, offset, descriptor):
        return os.pwrite(descriptor, data, offset)

    def release(self, _path, descriptor):
        os.close(descriptor)

    def truncate(self, path, size, descriptor=None):
        os.truncate(descriptor or self._stored(path), size)

    def rename(self, old, new):
        source, target = self._stored(old), self._stored(new)
        if source == target:  # only the spelling changes
            target = f"{os.path.dirname(source)}/{os.path.basename(new)}"
        os.rename(source, target)

    def link(self, new, old):
        os.link(self._stored(old), self._stored(new), follow_symlinks=False)

    def symlink(self, path, target):
        os.symlink(target, self._stored(path))

    def readlink(self, path):
        return os.readlink(self._stored(path))

    def mknod(self, path, mode, device):
        os.mknod(self._stored(path), mode, device)

    def mkdir(self, path, mode):
        os.mkdir(self._stored(path), mode)

    def rmdir(self, path):
        folder = self._stored(path)
        for name in os.listdir(folder):
            if name.startswith(".fuse_hidden"):
                os.unlink(f"{folder}/{name}")
        os.rmdir(folder)

    def unlink(self, path):
        os.unlink(self._stored(path))

    def chmod(self, path, mode):
        os.chmod(self._stored(path), mode)

    def chown(self, path, owner, group):
        os.lchown(self._stored(path), owner, group)

    def listxattr(self, path):
        return os.listxattr(self._stored(path), follow_symlinks=False)

    def getxattr(self, path, name):
        return os.getxattr(self._stored(path), name, follow_symlinks=False)

    def setxattr(self, path, name, value, flags):
        os.setxattr(self._stored(path), name, value, flags, follow_symlinks=False)

    def utimens(self, path, times=None):
        os.utime(self._stored(path), **{"ns": times} if times else {}, follow_symlinks=False)


@contextmanager
def mounted(folder):
    """Mount a new disk in `folder`, and yield its path."""
    backing, disk = folder / "backing", folder / "disk"
    backing.mkdir()
    disk.mkdir()
    with subprocess.Popen([sys.executable, "-m", __name__, backing, disk], cwd=REPOSITORY) as fuse:
        try:
            wait_until(disk.is_mount, "the disk is mounted")
            yield disk
        finally:
            subprocess.run(["fusermount", "-uz", disk], check=False)
            fuse.terminate()


if __name__ == "__main__":
    import fuse

    os.umask(0)
    # The kernel may cache nothing, since it takes two spellings for two files.
    uncached = {"attr_timeout": 0, "entry_timeout": 0, "negative_timeout": 0}
    options = {
        "use_ino": True,
        "big_writes": True,
        "default_permissions": True,
    }
    fuse.FUSE(MacDisk(sys.argv[1]), sys.argv[2], foreground=True, **options, **uncached)
