"""A lock that holds between threads and between servers, and that dies with its process."""

from contextlib import AbstractContextManager

from handrail_core.calls import stop_if_cancelled


def lock_file(path: str) -> AbstractContextManager[object]:
    """Wait for it, unless the call is cancelled. It is held until the `with` block ends."""
    import filelock  # noqa: PLC0415  (a quicker start)

    def never_gives_up() -> bool:
        stop_if_cancelled()
        return False

    lock = filelock.FileLock(path, mode=0o600, poll_interval=0.005)
    return lock.acquire(cancel_check=never_gives_up)
