"""Maps the errors of PostgreSQL and of the asyncpg driver to Handrail's errors."""

import ssl

import asyncpg  # type: ignore[import-untyped]

from handrail_core import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    NotFoundError,
    TimedOutError,
    TooLargeError,
    UnavailableError,
)
from handrail_core.text.lines import shorten
from handrail_postgres.dsn.targets import Target
from handrail_postgres.sqltext import dialect_hint, mistake_hint, point_at

DRIVER_ERRORS = (
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    OSError,
)

_MAX_PART_CHARS = 1_000
_SYNTAX_OR_ACCESS_CLASS = "42"
# The error to raise and its hint, by SQLSTATE or by its class (the first two characters).
_BY_SQLSTATE: dict[str, tuple[type[HandrailError], str]] = {
    "08": (UnavailableError, "Try again."),
    "25006": (DeniedError, "This server only reads."),
    "40": (ConflictError, "Try again."),
    "42501": (DeniedError, ""),
    "42703": (NotFoundError, ""),
    "42P01": (NotFoundError, ""),
    "53": (UnavailableError, "Ask for less, or try again later."),
    "54": (TooLargeError, "Ask for less."),
    "55P03": (TimedOutError, "Another session holds a lock: check_health names it."),
    "57": (UnavailableError, "Try again."),
    "57014": (TimedOutError, "Narrow the query; explain_query shows what is costly."),
    "58": (UnavailableError, ""),
    "XX": (UnavailableError, ""),
}


def is_disconnection(error: Exception) -> bool:
    """Return whether the server could not be reached, as opposed to refusing the request."""
    if isinstance(error, ssl.SSLError | FileNotFoundError | asyncpg.ClientConfigurationError):
        return False
    if isinstance(error, asyncpg.PostgresError):
        # Class 08 is a connection failure, and 57P is a shutdown or a restart.
        return str(error.sqlstate).startswith(("08", "57P"))
    return True


def is_temporary_refusal(error: Exception) -> bool:
    """Return whether the server is still starting, or has no free connection."""
    return isinstance(error, asyncpg.CannotConnectNowError | asyncpg.TooManyConnectionsError)


def is_refused_login(error: Exception) -> bool:
    """Return whether the server did not accept the user or the password."""
    return isinstance(error, asyncpg.InvalidAuthorizationSpecificationError)


def from_statement(error: Exception) -> HandrailError:
    """Map a failed statement to an error that shows what psql would: message, place and hint."""
    if not isinstance(error, asyncpg.PostgresError):
        return UnavailableError(f"the connection was lost: {error}", "Try again.")
    state = str(error.sqlstate)
    state_class = state[:2]
    kind, advice = _BY_SQLSTATE.get(state) or _BY_SQLSTATE.get(state_class, (InvalidInputError, ""))

    parts = [error.args[0]]
    if error.position and error.query:
        parts.append(point_at(error.query, int(error.position)))
    if error.detail:
        parts.append(f"Detail: {error.detail}")
    if error.context:
        parts.append(f"Context: {error.context}")
    problem = "\n".join(shorten(part, _MAX_PART_CHARS) for part in parts if part)

    hint = error.hint or advice
    # An error with a context comes from inside a function, not from the caller's own text.
    if state_class == _SYNTAX_OR_ACCESS_CLASS and kind is not DeniedError and not error.context:
        hint = mistake_hint(problem) or hint or dialect_hint(error.query or "")
    return kind(problem, shorten(hint, _MAX_PART_CHARS))


def from_connecting(error: Exception, target: Target) -> HandrailError:
    """Map a failure to connect to an error that names the database and what to check."""
    where = f"{target.name} ({target.origin.removeprefix('postgres://')})"
    reason = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
    problem = f"cannot connect to {where}: {reason}."
    if is_refused_login(error):
        return DeniedError(problem, "Check the login in this server's configuration.")
    if isinstance(error, ssl.SSLCertVerificationError):
        hint = "Name the authority that signed the certificate with sslrootcert=FILE."
        if target.keywords.get("channel_binding") == "require":
            hint += " It is verified in place of channel binding, which the driver cannot do."
        return UnavailableError(problem, hint)
    return UnavailableError(problem, "Check that it is running, and the connection string.")
