"""A network namespace with only loopback, in which other people's programs can reach nothing."""

import ctypes
import os
import socket
import struct
import sys
from contextlib import contextmanager

import pytest

_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


@contextmanager
def only_loopback():
    """Move this thread into a new namespace, with every thread and process that it starts."""
    if sys.platform != "linux":
        pytest.skip("only Linux has network namespaces")
    import fcntl  # noqa: PLC0415

    libc = ctypes.CDLL(None, use_errno=True)
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        if libc.unshare(_CLONE_NEWNET):
            pytest.skip("a network namespace needs root")
        try:
            with socket.socket() as any_socket:
                fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", _IFF_UP))
            assert [name for _, name in socket.if_nameindex() if name.startswith("e")] == []
            yield
        finally:
            assert libc.setns(outside, _CLONE_NEWNET) == 0
    finally:
        os.close(outside)
