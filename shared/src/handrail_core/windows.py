"""Calls of the Windows API that Python does not offer. They exist only on Windows."""

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os
    import stat
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.FindFirstFileW.restype = wintypes.HANDLE
    _kernel.CreateFileW.restype = wintypes.HANDLE

    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _LOCKFILE_EXCLUSIVE_LOCK = 2
    _FILE_BASIC_INFO = 0
    _DRIVE_FIXED = 3
    _FILE_READ_ATTRIBUTES = 0x80
    _FILE_SHARE_ALL = 7
    _OPEN_EXISTING = 3
    _FILE_FLAG_OPEN_REPARSE_POINT = 0x200000
    _TICKS_BEFORE_1970 = 116_444_736_000_000_000
    _NS_PER_TICK = 100
    _KEPT_ATTRIBUTES = (
        stat.FILE_ATTRIBUTE_READONLY
        | stat.FILE_ATTRIBUTE_HIDDEN
        | stat.FILE_ATTRIBUTE_SYSTEM
        | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
    )

    class _BasicInfo(ctypes.Structure):
        """A file's times and attributes. When it is set, a zero leaves that field as it is."""

        _fields_ = (
            ("created", ctypes.c_int64),
            ("accessed", ctypes.c_int64),
            ("written", ctypes.c_int64),
            ("changed", ctypes.c_int64),
            ("attributes", wintypes.DWORD),
        )

    class _Overlapped(ctypes.Structure):
        """A place in a file."""

        _fields_ = (
            ("internal", ctypes.c_void_p),
            ("internal_high", ctypes.c_void_p),
            ("offset", wintypes.DWORD),
            ("offset_high", wintypes.DWORD),
            ("event", wintypes.HANDLE),
        )

    def _last_error(path: str | None = None) -> OSError:
        code = ctypes.get_last_error()
        return OSError(None, ctypes.FormatError(code).strip().rstrip("."), path, code)

    def name_on_disk(path: str) -> str:
        """Return the last name of a path as the disk has it: in its own case, and no 8.3 alias."""
        found = wintypes.WIN32_FIND_DATAW()
        search = _kernel.FindFirstFileW(path, ctypes.byref(found))
        if search == _INVALID_HANDLE:
            raise _last_error(path)
        _kernel.FindClose(wintypes.HANDLE(search))
        return str(found.cFileName)

    def replace_file(new: str, old: str) -> None:
        """Put `new` in the place of `old`, and give it that file's ACL and alternate streams."""
        if not _kernel.ReplaceFileW(old, new, None, 0, None, None):
            error = _last_error(old)
            if os.path.lexists(old):
                raise error
            os.replace(new, old)  # Windows had already removed the old file

    def copy_attributes(source: int, target: int, *, times: bool = False) -> None:
        """Copy one open file's creation time and attributes to another, and perhaps its `times`."""
        old = _BasicInfo()
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(source))
        size = ctypes.sizeof(old)
        if not _kernel.GetFileInformationByHandleEx(
            handle, _FILE_BASIC_INFO, ctypes.byref(old), size
        ):
            raise _last_error()
        attributes = (old.attributes & _KEPT_ATTRIBUTES) | stat.FILE_ATTRIBUTE_ARCHIVE
        new = _BasicInfo(created=old.created, attributes=attributes)
        if times:
            new.accessed, new.written = old.accessed, old.written
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(target))
        if not _kernel.SetFileInformationByHandle(
            handle, _FILE_BASIC_INFO, ctypes.byref(new), size
        ):
            raise _last_error()

    def change_time_ns(path: str) -> int | None:
        """Return when a file last changed, which setting its other times does not undo.

        Return None if the file cannot be asked, or its disk keeps no such time, as FAT does not.
        """
        opened = _kernel.CreateFileW(
            path,
            _FILE_READ_ATTRIBUTES,
            _FILE_SHARE_ALL,
            None,
            _OPEN_EXISTING,
            _FILE_FLAG_OPEN_REPARSE_POINT,
            None,
        )
        if opened == _INVALID_HANDLE:
            return None
        handle = wintypes.HANDLE(opened)
        info = _BasicInfo()
        _kernel.GetFileInformationByHandleEx(
            handle, _FILE_BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info)
        )
        _kernel.CloseHandle(handle)
        return (info.changed - _TICKS_BEFORE_1970) * _NS_PER_TICK if info.changed else None

    def lock_until_closed(descriptor: int) -> None:
        """Wait until no other process has this lock on an open file. A device is left unlocked.

        The locked byte lies far past any file's end, so that readers are not kept out.
        """
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        place = _Overlapped(offset_high=1 << 30)
        _kernel.LockFileEx(handle, _LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, ctypes.byref(place))

    def is_on_fixed_drive(path: str) -> bool:
        """Return whether a path is on a disk of this machine, and not on a network or a stick."""
        return bool(_kernel.GetDriveTypeW(os.path.splitdrive(path)[0] + "\\") == _DRIVE_FIXED)
