"""Turns Playwright's errors into ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from handrail_browser import driver
from handrail_core import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    TimedOutError,
    UnavailableError,
)

REFUSED_BY_SERVER = re.compile("ERR_SOCKS|ERR_BLOCKED_BY_CLIENT")
"""Matches Chromium's code for a failure of which our proxy or our gate knows the real reason."""

_MAX_REASON_CHARS = 500
_SNAPSHOT_HINT = "Call browser_snapshot to see the page as it is."
_HINTS_BY_NETWORK_ERROR = {
    "ERR_CERT": "For a certificate of your own, start the server with --ignore-https-errors.",
    "ERR_SSL": "The server may not speak HTTPS: try http://.",
    "ERR_UNSAFE_PORT": "Chromium never uses this port: serve on another.",
    "AUTH_CREDENTIALS": "The site wants a login: put user:password@ before the host.",
}
_METHOD_PREFIX = re.compile(r"^\w+\.\w+: (Error: )?")
_PAGE_GONE = re.compile("(Target|Page) crashed|has been closed|Connection closed")
_PAGE_CHANGED = re.compile("context was destroyed|detached|not attached|interrupted")


class DialogOpenError(ConflictError):
    """A dialog has stopped the page's scripts, so the page cannot answer us."""

    def __init__(self) -> None:
        super().__init__("the page is waiting for an answer to its dialog.")


class PageGoneError(UnavailableError):
    """The page, its browser or Playwright's driver ended in the middle of a call."""

    def __init__(self) -> None:
        super().__init__("the page crashed or was closed.", "The next call replaces it.")


def reason_of(error: Exception) -> str:
    """Return Playwright's message without the name of its method and without its log."""
    first_line, _, _ = str(error).partition("\n")
    return _METHOD_PREFIX.sub("", first_line).rstrip(".")[:_MAX_REASON_CHARS]


def is_page_gone(error: Exception) -> bool:
    """Return whether an error says that the page, its browser or Playwright's driver has ended."""
    return _PAGE_GONE.search(reason_of(error)) is not None


def translate(error: "driver.Error") -> HandrailError:
    """Return the error of ours that explains one of Playwright's."""
    reason = reason_of(error)
    if network_error := re.search(r"net::(?P<code>\w+)", reason):
        return _load_error(network_error["code"])
    if isinstance(error, driver.TimeoutError):
        return TimedOutError("the page did not become ready in time.", _SNAPSHOT_HINT)
    if is_page_gone(error):
        return PageGoneError()
    if _PAGE_CHANGED.search(reason):
        return ConflictError("the page changed while this ran.", _SNAPSHOT_HINT)
    return InvalidInputError(f"{reason}.")


@contextmanager
def translating_errors() -> Iterator[None]:
    """Raise each of Playwright's errors in the block as one of ours."""
    try:
        yield
    except driver.Error as error:
        raise translate(error) from None


def _load_error(code: str) -> HandrailError:
    """Return the error for one of Chromium's network error codes, with a hint if we have one."""
    problem = f"the page did not load: {code}."
    for part_of_code, hint in _HINTS_BY_NETWORK_ERROR.items():
        if part_of_code in code:
            return UnavailableError(problem, hint)
    return UnavailableError(problem)


def translate_launch_error(error: Exception) -> HandrailError:
    """Return an error that says why a browser did not start, judging by the browser's log."""
    log = str(error)
    if re.search(r"sandboxing failed|No usable sandbox|Failed to move to new namespace", log):
        return DeniedError(
            "this system does not let Chromium start its own sandbox.",
            "Allow unprivileged user namespaces or, inside a container, pass --no-sandbox.",
        )
    if re.search(r"ProcessSingleton|already in use|existing browser session", log):
        return ConflictError(
            "another browser is using the profile.", "Close it, or use another --user-data-dir."
        )
    if re.search(r"XServer|Missing X server", log):
        return UnavailableError("there is no display for the browser.", "Start without --headed.")
    problem = f"the browser did not start: {reason_of(error)}."
    if logged_errors := re.findall(r"\[err\] (.{1,300})", log):
        problem += f" {logged_errors[-1]}"
    return UnavailableError(problem, "Check --executable-path, or the endpoint.")
