"""Calls of the Windows API that Python does not offer. They exist only on Windows."""

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os
    import stat
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE
    _kernel.FindFirstFileW.restype = wintypes.HANDLE

    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _FILE_APPEND_DATA = 0x4
    _SYNCHRONIZE_AND_READ_ATTRIBUTES = 0x100080
    _SHARE_ALL = 0x7
    _OPEN_ALWAYS = 4
    _FILE_BASIC_INFO = 0
    _DRIVE_FIXED = 3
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

    def open_to_append(path: str) -> int:
        """Open a file so that each write lands at its end, whatever other processes write.

        The C library's `O_APPEND` seeks and then writes, and another process can come in between.
        """
        access = _FILE_APPEND_DATA | _SYNCHRONIZE_AND_READ_ATTRIBUTES
        handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_ALWAYS, 0, None)
        if handle == _INVALID_HANDLE:
            raise _last_error(path)
        return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)

    def is_on_fixed_drive(path: str) -> bool:
        """Return whether a path is on a disk of this machine, and not on a network or a stick."""
        return bool(_kernel.GetDriveTypeW(os.path.splitdrive(path)[0] + "\\") == _DRIVE_FIXED)
