"""A lock between threads and between servers, which is freed if its process dies."""

from contextlib import AbstractContextManager

from handrail_core.calls import stop_if_cancelled


def lock_file(path: str, *, wait: bool = True) -> AbstractContextManager[object]:
    """Wait for the lock on `path`, unless the call is cancelled. Use the result in a `with`.

    Without `wait`, a lock that is taken raises `TimeoutError` at once.
    """
    import filelock  # noqa: PLC0415  (the server starts sooner)

    def should_give_up() -> bool:
        stop_if_cancelled()
        return False

    lock = filelock.FileLock(path, mode=0o600, poll_interval=0.005)
    return lock.acquire(blocking=wait, cancel_check=should_give_up)
