"""The kinds of error that every server uses.

A backend raises one of these kinds with the problem and what to try next, and the model reads
exactly that. Any other exception is a bug: it is logged with its traceback, which the model is
not shown.
"""

import difflib
import errno
import sys
from collections.abc import Collection
from typing import ClassVar


class HandrailError(Exception):
    """A failure that its reader can act on. Raise one of its subclasses.

    The model reads `Kind: problem`, and the hint on the next line.

    Args:
        problem: What went wrong, starting in lower case: "the note does not exist."
        hint: What to try next: "List the folder to see its notes."
    """

    kind: ClassVar[str] = "Failed"

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem, hint)
        self.problem = problem
        self.hint = hint

    def __str__(self) -> str:
        """Return the error as the model reads it."""
        cause = f"{self.kind}: {self.problem}"
        return f"{cause}\n{self.hint}" if self.hint else cause


class InvalidInputError(HandrailError):
    """The request is malformed, and will fail again as it is."""

    kind = "Invalid input"


class NotFoundError(HandrailError):
    """What the request names does not exist."""

    kind = "Not found"


class DeniedError(HandrailError):
    """A guard, or the backend's own permissions, refused the request."""

    kind = "Denied"


class ConflictError(HandrailError):
    """The request does not fit the present state of its target."""

    kind = "Conflict"


class TooLargeError(HandrailError):
    """The input or the result is past a stated limit."""

    kind = "Too large"


class RateLimitedError(HandrailError):
    """The backend wants fewer requests."""

    kind = "Rate limited"


class TimedOutError(HandrailError):
    """The work did not finish in its time."""

    kind = "Timed out"


class UnavailableError(HandrailError):
    """The backend cannot serve the request now."""

    kind = "Unavailable"


_CHECK_PATH = "List the parent folder to check the path."
_NO_PERMISSION = "The operating system refuses this to the server's user."
_PRIVACY = (
    "On macOS the user can allow it for the host's app, under System Settings, Privacy & Security,"
    " Files & Folders."
)
_IN_USE = "Another program has it open. The user can close it there."
_WINDOWS_SHARING_ERRORS = (32, 33)
IN_THE_CLOUD = "in the cloud, and not downloaded"
_FREE_SPACE = "Free some disk space, then try again."
_OS_ERRORS: dict[int | None, tuple[type[HandrailError], str]] = {
    errno.ENOENT: (NotFoundError, _CHECK_PATH),
    errno.ENOTDIR: (InvalidInputError, _CHECK_PATH),
    errno.EISDIR: (InvalidInputError, "Name a file inside it."),
    errno.ELOOP: (InvalidInputError, "Use the link's real target."),
    errno.ENAMETOOLONG: (InvalidInputError, "Use a shorter name."),
    errno.EINVAL: (InvalidInputError, "Check the arguments."),
    errno.EACCES: (DeniedError, _NO_PERMISSION),
    errno.EPERM: (DeniedError, f"{_NO_PERMISSION} {_PRIVACY}"),
    errno.EDEADLK: (UnavailableError, "The user can download it, by opening it once."),
    errno.EROFS: (DeniedError, "Write to another disk."),
    errno.EEXIST: (ConflictError, "Choose another name, or remove what is there."),
    errno.ENOTEMPTY: (ConflictError, "Empty the folder first."),
    errno.EFBIG: (TooLargeError, "Write less."),
    errno.ENOSPC: (UnavailableError, _FREE_SPACE),
    errno.EDQUOT: (UnavailableError, _FREE_SPACE),
    errno.ETIMEDOUT: (TimedOutError, "Try again."),
}


def reason_for(error: OSError) -> str:
    """Say in a few words what the operating system refused."""
    if error.errno == errno.EDEADLK:  # how macOS says that it will not fetch a file from iCloud
        return IN_THE_CLOUD
    return error.strerror or str(error) or type(error).__name__


def from_os_error(error: OSError, subject: str | None = None) -> HandrailError:
    """Turn an operating system's error into ours. `subject` is the path as the user knows it."""
    default_kind = TimedOutError if isinstance(error, TimeoutError) else UnavailableError
    kind, hint = _OS_ERRORS.get(error.errno, (default_kind, "Try again."))
    if getattr(error, "winerror", None) in _WINDOWS_SHARING_ERRORS:
        kind, hint = ConflictError, _IN_USE
    elif sys.platform == "win32" and error.errno == errno.EACCES:  # Windows does not tell which
        hint = f"Another program may have it open, and the user can close it there. If not: {hint}"
    reason = reason_for(error)
    subject = subject or error.filename
    return kind(f"{subject!r}: {reason}." if subject else f"{reason}.", hint)


_MAX_COMPARED_CHARS = 80
# A far guess misleads: someone who sends `include` does not mean `includeIgnored`.
_MIN_SIMILARITY = 0.7


def suggest(wrong: str, known: Collection[str]) -> str:
    """Write a hint that names what was probably meant, or else lists all the choices."""
    by_letters = {_letters(name): name for name in known}
    typed = _letters(wrong[:_MAX_COMPARED_CHARS])
    if close := difflib.get_close_matches(typed, by_letters, n=1, cutoff=_MIN_SIMILARITY):
        return f"Did you mean {by_letters[close[0]]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."


def _letters(name: str) -> str:
    """Drop case and separators, so that `dryRun` and `dry_run` compare equal."""
    return name.lower().replace("_", "").replace("-", "")
