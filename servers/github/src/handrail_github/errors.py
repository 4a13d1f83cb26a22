"""Map GitHub's failures to the core's errors.

This is the only module that reads the wording of GitHub's error messages. Where other code must
react to a particular failure, that failure has a class of its own here.
"""

import re
import time
from datetime import UTC, datetime
from http import HTTPStatus

import httpx

from handrail_core import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    NotFoundError,
    RateLimitedError,
    UnavailableError,
)
from handrail_core.http import HttpResponse
from handrail_core.text.lines import one_line, shorten
from handrail_github.records import Record, to_record

SIGN_IN_HINT = "Set GITHUB_PERSONAL_ACCESS_TOKEN, or run `gh auth login`, and restart the server."

_CONFLICT_HINT = "Read its current state before trying again."
_MAX_REASON_CHARS = 600
_MAX_PATH_CHARS = 200


class ForbiddenError(DeniedError):
    """GitHub answered 403: the token is not permitted to do this."""


class MissingOrHiddenError(NotFoundError):
    """GitHub answered 404: the thing does not exist, or the token cannot access it."""


class AlreadyExistsError(InvalidInputError):
    """The branch, pull request or other thing to create exists already."""


class EmptyRepositoryError(ConflictError):
    """The repository has no commit yet, so it has no git data at all."""


class NotFastForwardError(ConflictError):
    """The branch was not moved, because that would have dropped one of its commits."""


class MergeQueueRequiredError(ConflictError):
    """The base branch takes pull requests only through its merge queue."""


class SignatureRequiredError(ConflictError):
    """The branch takes only signed commits."""


class UnknownFieldError(InvalidInputError):
    """The request has a field that this version of GitHub does not know."""


_GRAPHQL_ERRORS: dict[str, type[HandrailError]] = {
    "NOT_FOUND": NotFoundError,
    "FORBIDDEN": ForbiddenError,
    "INSUFFICIENT_SCOPES": ForbiddenError,
    "STALE_DATA": NotFastForwardError,
}


def translate(error: Exception) -> HandrailError | None:
    """Explain an exception that an argument caused while a request was being built."""
    if isinstance(error, UnicodeEncodeError):
        return InvalidInputError("an argument holds half of a character (a lone surrogate).")
    if isinstance(error, httpx.InvalidURL):
        return InvalidInputError(f"an argument does not fit in a URL: {error}.")
    return None


def check_response(response: HttpResponse) -> HttpResponse:
    """Return the response if it is a success. Otherwise raise the error that it stands for."""
    if not response.ok and not response.failed_upstream:
        reason = _reason(response)
        error = _error_from_reason(response, reason) or _error_from_status(response, reason)
        if error:
            raise error
    return response.checked()  # The core maps every other failure.


def graphql_data(response: HttpResponse) -> Record:
    """Return the `data` of a GraphQL response, or raise its first error.

    GraphQL reports errors in the body, with status 200.
    """
    body = to_record(check_response(response).json())
    errors = body.children("errors")
    if not errors:
        return body.child("data")

    error_type = errors[0].text("type")
    message = shorten(one_line(errors[0].text("message")), _MAX_REASON_CHARS)
    problem = f"GitHub answered: {message}"
    if error_type.startswith("RATE_LIMIT"):
        raise RateLimitedError(problem, _retry_hint(response))
    if "something went wrong" in message.lower():  # GitHub's own faults and timeouts have no type.
        raise UnavailableError(problem, "Try again in a minute.")
    raise _GRAPHQL_ERRORS.get(error_type, InvalidInputError)(problem)


def _error_from_reason(response: HttpResponse, reason: str) -> HandrailError | None:  # noqa: C901  (a table)
    """Return the error for a failure that only GitHub's message tells apart from others."""
    problem = f"{_describe(response, reason)}."
    words = reason.lower()
    match response.status:
        case HTTPStatus.NOT_FOUND | HTTPStatus.CONFLICT if "repository is empty" in words:
            return EmptyRepositoryError("the repository is empty.", "push_files can start it.")
        case HTTPStatus.NOT_FOUND | HTTPStatus.UNPROCESSABLE_ENTITY if "no commit found" in words:
            return NotFoundError(problem, "See list_branches or list_commits.")
        case HTTPStatus.FORBIDDEN if "was archived" in words:
            return DeniedError(problem, "No token can change it until its owner unarchives it.")
        case HTTPStatus.FORBIDDEN if "stacked pr" in words:
            hint = (
                "It is part of a stack, and a merge takes those below it too. Merge it on GitHub."
            )
            return ConflictError(problem, hint)
        case HTTPStatus.UNPROCESSABLE_ENTITY if "not a permitted key" in words:
            return UnknownFieldError(problem)
        case HTTPStatus.METHOD_NOT_ALLOWED | HTTPStatus.CONFLICT if "merge queue" in words:
            return MergeQueueRequiredError(problem, _CONFLICT_HINT)
        case HTTPStatus.CONFLICT | HTTPStatus.UNPROCESSABLE_ENTITY:
            if "verified signature" in words:
                return SignatureRequiredError(problem)
            if "already exists" in words:
                return AlreadyExistsError(problem)
            if re.search("fast.forward", words):
                return NotFastForwardError(problem, _CONFLICT_HINT)
    return None


def _error_from_status(response: HttpResponse, reason: str) -> HandrailError | None:
    """Return the error for a status that needs advice particular to GitHub."""
    description = _describe(response, reason)
    problem = f"{description}."
    match response.status:
        case HTTPStatus.TOO_MANY_REQUESTS:
            return RateLimitedError(problem, _retry_hint(response))
        case HTTPStatus.FORBIDDEN if _is_rate_limit(response, reason):
            return RateLimitedError(problem, _retry_hint(response))
        case HTTPStatus.FORBIDDEN:
            return ForbiddenError(problem, _access_hint(response, reason))
        case HTTPStatus.UNAUTHORIZED:
            return DeniedError(problem, f"The token is missing, wrong or expired. {SIGN_IN_HINT}")
        case HTTPStatus.NOT_FOUND:
            path = shorten(one_line(response.url.path.removeprefix("/api/v3")), _MAX_PATH_CHARS)
            hint = "Check the names. GitHub also says this if the token cannot see what is private."
            return MissingOrHiddenError(f"{description} ({path}).", hint)
        case HTTPStatus.METHOD_NOT_ALLOWED | HTTPStatus.CONFLICT:
            return ConflictError(problem, _CONFLICT_HINT)
        case HTTPStatus.BAD_REQUEST | HTTPStatus.UNPROCESSABLE_ENTITY:
            return InvalidInputError(problem)
    return None


def _describe(response: HttpResponse, reason: str) -> str:
    """Return the start of an error message, with no full stop: `GitHub answered 404: Not Found`."""
    return f"GitHub answered {response.status}: {reason.rstrip('.')}"


def _reason(response: HttpResponse) -> str:
    """Return GitHub's own explanation of a failure, on one line.

    The `message` is often only "Validation Failed", and the real cause is in `errors`.
    """
    try:
        body = to_record(response.json())
    except UnavailableError:  # The body is not JSON.
        return response.detail
    errors = body.get("errors") or []
    if not isinstance(errors, list):
        errors = [errors]
    causes = "; ".join(_cause(error) for error in errors)
    message = body.text("message") or body.text("details.message")
    reason = ": ".join(part for part in (message, causes) if part)
    return shorten(one_line(reason), _MAX_REASON_CHARS)


def _cause(error: object) -> str:
    """Return the text of one entry of `errors`, which is either a string or an object."""
    fields = to_record(error)
    if not fields:
        return str(error)
    return fields.text("message") or f"{fields.text('field')} {fields.text('code')}"


def _is_rate_limit(response: HttpResponse, reason: str) -> bool:
    """Return whether a 403 means "too many requests" rather than "not permitted"."""
    return (
        "retry-after" in response.headers
        or response.headers.get("x-ratelimit-remaining") == "0"
        or "rate limit" in reason.lower()
    )


def _retry_hint(response: HttpResponse) -> str:
    """Say when a request that hit a rate limit can be tried again."""
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return f"Try again in {retry_after} s."
    # The reset time also comes with GitHub's other limits, but applies only if the quota ran out.
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        reset_at = datetime.fromtimestamp(int(reset), UTC)
        seconds_left = max(0, int(reset) - int(time.time()))
        return f"The limit resets at {reset_at:%Y-%m-%d %H:%M:%S} UTC, in {seconds_left} s."
    return "Wait at least a minute before trying again."


def _access_hint(response: HttpResponse, reason: str) -> str:
    """Say what access the token lacks, or return "" if the token is not the cause of a 403."""
    if "x-github-sso" in response.headers:
        return "The token must be authorized for the organization's single sign-on."
    # GitHub sends this header with every answer, so only the message shows that it is the cause.
    permissions = response.headers.get("x-accepted-github-permissions")
    if permissions and "not accessible" in reason.lower():
        return f"The token needs the permission {permissions}."
    return ""
