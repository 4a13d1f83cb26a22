"""GitHub's refusals, as errors of our vocabulary."""

import time
from datetime import UTC, datetime
from http import HTTPStatus

import httpx

from handrail_core import errors
from handrail_core.http import HttpResponse
from handrail_github.records import Record, record
from handrail_github.strangers import one_line

SIGN_IN = "Set GITHUB_PERSONAL_ACCESS_TOKEN, or run `gh auth login`, and restart the server."
_LONGEST_REASON = 600
_GRAPHQL_ERRORS: dict[str, type[errors.HandrailError]] = {
    "NOT_FOUND": errors.NotFoundError,
    "FORBIDDEN": errors.DeniedError,
    "INSUFFICIENT_SCOPES": errors.DeniedError,
}


class EmptyRepositoryError(errors.ConflictError):
    """A repository with no commit has no git data at all."""


def translate(error: Exception) -> errors.HandrailError | None:
    if isinstance(error, UnicodeEncodeError):
        return errors.InvalidInputError("an argument holds half of a character (a lone surrogate).")
    if isinstance(error, httpx.InvalidURL):
        return errors.InvalidInputError(f"an argument does not fit in a URL: {error}.")
    return None


def check(reply: HttpResponse) -> HttpResponse:
    """The reply if it is a success; otherwise raise what it means."""
    if reply.ok or reply.failed_upstream:
        return reply.checked()
    reason = _reason(reply)
    problem = f"GitHub answered {reply.status}: {reason.rstrip('.')}."
    match reply.status:
        case HTTPStatus.FORBIDDEN | HTTPStatus.TOO_MANY_REQUESTS if _is_limited(reply, reason):
            raise errors.RateLimitedError(problem, _when_to_retry(reply))
        case HTTPStatus.UNAUTHORIZED:
            raise errors.DeniedError(problem, f"The token is missing, wrong or expired. {SIGN_IN}")
        case HTTPStatus.FORBIDDEN:
            raise errors.DeniedError(problem, _needs(reply) or "Check the token's access.")
        case HTTPStatus.NOT_FOUND | HTTPStatus.CONFLICT if "repository is empty" in reason.lower():
            raise EmptyRepositoryError("the repository is empty.", "push_files can start it.")
        case HTTPStatus.NOT_FOUND | HTTPStatus.UNPROCESSABLE_ENTITY if "No commit found" in reason:
            raise errors.NotFoundError(problem, "See list_branches or list_commits.")
        case HTTPStatus.NOT_FOUND:
            raise errors.NotFoundError(
                f"{problem[:-1]} ({one_line(reply.url.path.removeprefix('/api/v3'))[:200]}).",
                "Check the names. GitHub also says this of what is private, if the token cannot"
                f" see it. {_needs(reply)}".strip(),
            )
        case HTTPStatus.METHOD_NOT_ALLOWED | HTTPStatus.CONFLICT:
            raise errors.ConflictError(problem, "Read its present state before trying again.")
        case HTTPStatus.UNPROCESSABLE_ENTITY:
            raise errors.InvalidInputError(problem)
    return reply.checked()


def graphql_data(reply: HttpResponse) -> Record:
    """GraphQL reports its failures under status 200."""
    answer = record(check(reply).json())
    for failure in answer.children("errors"):
        problem = f"GitHub answered: {one_line(failure.text('message'))[:_LONGEST_REASON]}"
        if failure.text("type").startswith("RATE_LIMIT"):
            raise errors.RateLimitedError(problem, _when_to_retry(reply))
        if "something went wrong" in problem.lower():  # its own fault or timeout, with no type
            raise errors.UnavailableError(problem, "Try again in a minute.")
        raise _GRAPHQL_ERRORS.get(failure.text("type"), errors.InvalidInputError)(problem)
    return answer.child("data")


def _reason(reply: HttpResponse) -> str:
    """The message is often only "Validation Failed", and the cause is among `errors`."""
    try:
        body = record(reply.json())
    except errors.UnavailableError:
        return reply.detail
    listed = body.get("errors") or []
    causes = [_cause(each) for each in (listed if isinstance(listed, list) else [listed])]
    return one_line(": ".join(filter(None, [body.text("message"), "; ".join(causes)])))[
        :_LONGEST_REASON
    ]


def _cause(error: object) -> str:
    if not (fields := record(error)):
        return str(error)
    return fields.text("message") or f"{fields.text('field')} {fields.text('code')}"


def _is_limited(reply: HttpResponse, reason: str) -> bool:
    return (
        reply.status == HTTPStatus.TOO_MANY_REQUESTS
        or "retry-after" in reply.headers
        or reply.headers.get("x-ratelimit-remaining") == "0"
        or "rate limit" in reason.lower()
    )


def _when_to_retry(reply: HttpResponse) -> str:
    wait, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if wait.isdecimal():
        return f"Try again in {wait} s."
    # A secondary limit also carries the reset time of the quota, which is not what ran out.
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        at, left = datetime.fromtimestamp(int(reset), UTC), max(0, int(reset) - int(time.time()))
        return f"The limit resets at {at:%Y-%m-%d %H:%M:%S} UTC, in {left} s."
    return "Wait at least a minute before trying again."


def _needs(reply: HttpResponse) -> str:
    if permissions := reply.headers.get("x-accepted-github-permissions"):
        return f"The token needs the permission {permissions}."
    if "x-github-sso" in reply.headers:
        return "The token must be authorized for the organization's single sign-on."
    return ""
