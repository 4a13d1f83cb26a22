"""Playwright's errors, in our vocabulary."""

import re

from handrail_browser import driver
from handrail_core import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    TimedOutError,
    UnavailableError,
)

_LOOK_AGAIN = "Call browser_snapshot to see the page as it is."
_NETWORK_HINTS = {
    "ERR_CERT": "For a certificate of your own, start the server with --ignore-https-errors.",
    "ERR_SSL": "The server may not speak HTTPS: try http://.",
    "ERR_UNSAFE_PORT": "Chromium never uses this port: serve on another.",
    "AUTH_CREDENTIALS": "The site wants a login: put user:password@ before the host.",
}


class DialogOpenError(ConflictError):
    """A dialog has stopped the page's scripts, and with them everything that we ask of it."""

    def __init__(self) -> None:
        super().__init__("the page is waiting for an answer to its dialog.")


class PageGoneError(UnavailableError):
    """The page, its browser or Playwright's driver ended in the middle of a call."""

    def __init__(self) -> None:
        super().__init__("the page crashed or was closed.", "The next call replaces it.")


def reason_of(error: Exception) -> str:
    """Playwright's message without the name of its method, and without its log."""
    return re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).partition("\n")[0]).rstrip(".")[:500]


def is_gone(error: Exception) -> bool:
    """Whether the page, its browser or Playwright's driver is no more."""
    return bool(
        re.search("(Target|Page) crashed|has been closed|Connection closed", reason_of(error))
    )


def explain(error: "HandrailError | driver.Error") -> HandrailError:
    if isinstance(error, HandrailError):
        return error
    reason = reason_of(error)
    if code := re.search(r"net::(\w+)", reason):
        hint = next((hint for part, hint in _NETWORK_HINTS.items() if part in code[1]), "")
        return UnavailableError(f"the page did not load: {code[1]}.", hint)
    if isinstance(error, driver.TimeoutError):
        return TimedOutError("the page did not get ready for this.", _LOOK_AGAIN)
    if is_gone(error):
        return PageGoneError()
    if re.search("context was destroyed|detached|not attached|interrupted", reason):
        return ConflictError("the page changed while this ran.", _LOOK_AGAIN)
    return InvalidInputError(f"{reason}.")


def launch_failure(error: Exception) -> HandrailError:
    """Why a browser did not start. The cause is somewhere in its log."""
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
    last_words = re.findall(r"\[err\] (.{1,300})", log)[-1:]
    return UnavailableError(
        " ".join([f"the browser did not start: {reason_of(error)}.", *last_words]),
        "Check --executable-path, or the endpoint.",
    )
