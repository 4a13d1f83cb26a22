"""PostgreSQL's and the driver's errors in our vocabulary."""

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
from handrail_postgres.connection.targets import Target
from handrail_postgres.sqltext import clip, dialect_hint, point_at, slip_hint

DRIVER_ERRORS = (
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    OSError,
)

_LONGEST_PART = 1_000
# By SQLSTATE, or by its class: the first two characters.
_STATES: dict[str, tuple[type[HandrailError], str]] = {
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
    """Whether the server is away, rather than unwilling."""
    if isinstance(error, ssl.SSLError | FileNotFoundError | asyncpg.ClientConfigurationError):
        return False
    if isinstance(error, asyncpg.PostgresError):
        return str(error.sqlstate).startswith(("08", "57P"))
    return True


def says_later(error: Exception) -> bool:
    """Whether the server is starting up, or has no connection to spare."""
    return isinstance(error, asyncpg.CannotConnectNowError | asyncpg.TooManyConnectionsError)


def from_statement(error: Exception) -> HandrailError:
    """What psql would show: the message, the place, the detail and the hint."""
    if not isinstance(error, asyncpg.PostgresError):
        return UnavailableError(f"the connection was lost: {error}", "Try again.")
    state = str(error.sqlstate)
    kind, advice = _STATES.get(state) or _STATES.get(state[:2]) or (InvalidInputError, "")
    parts = [
        error.args[0],
        error.position and error.query and point_at(error.query, int(error.position)),
        error.detail and f"Detail: {error.detail}",
        error.context and f"Context: {error.context}",
    ]
    problem = "\n".join(clip(part, _LONGEST_PART) for part in parts if part)
    hint = error.hint or advice
    if state.startswith("42") and kind is not DeniedError and not error.context:
        hint = slip_hint(problem) or hint or dialect_hint(error.query or "")
    return kind(problem, clip(hint, _LONGEST_PART))


def from_connecting(error: Exception, target: Target) -> HandrailError:
    where = f"{target.name} ({target.origin.removeprefix('postgres://')})"
    reason = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
    problem = f"cannot connect to {where}: {reason}."
    if isinstance(error, asyncpg.InvalidAuthorizationSpecificationError):
        return DeniedError(problem, "Check the login in this server's configuration.")
    if isinstance(error, ssl.SSLCertVerificationError):
        hint = "Name the authority that signed the certificate with sslrootcert=FILE."
        if target.keywords.get("channel_binding") == "require":
            hint += " It is verified in place of channel binding, which the driver cannot do."
        return UnavailableError(problem, hint)
    return UnavailableError(problem, "Check that it is running, and the connection string.")
