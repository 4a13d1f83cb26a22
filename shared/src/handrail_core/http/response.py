"""A web API's answer, and its status as an error of our vocabulary."""

import json
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Self

import httpx

from handrail_core import errors
from handrail_core.output import inert

_LONGEST_DETAIL = 300
_STATUSES: dict[int, tuple[type[errors.HandrailError], str]] = {
    HTTPStatus.UNAUTHORIZED: (errors.DeniedError, "Check the server's credentials."),
    HTTPStatus.FORBIDDEN: (errors.DeniedError, "Check what the server is permitted to do."),
    HTTPStatus.NOT_FOUND: (errors.NotFoundError, "Check the names in the arguments."),
    HTTPStatus.REQUEST_TIMEOUT: (errors.TimedOutError, "Try again."),
    HTTPStatus.CONFLICT: (errors.ConflictError, "Read the present state, then try again."),
    HTTPStatus.GONE: (errors.NotFoundError, "It has been removed."),
    HTTPStatus.PRECONDITION_FAILED: (errors.ConflictError, "Read it again, then try again."),
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: (errors.TooLargeError, "Send less at once."),
    HTTPStatus.TOO_MANY_REQUESTS: (errors.RateLimitedError, "Wait before trying again."),
}


@dataclass(frozen=True)
class HttpResponse:
    """A whole response, with any status. Look at the cases that you know, then call `checked`."""

    service: str
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes
    stale_for: float | None = None
    """Its age in seconds, if it is an old copy that stands in for a request that failed."""

    @property
    def ok(self) -> bool:
        return httpx.codes.is_success(self.status)

    @property
    def failed_upstream(self) -> bool:
        return httpx.codes.is_server_error(self.status)

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            problem = f"{self.service} answered with something other than JSON."
            raise errors.UnavailableError(problem, "Try again in a minute.") from None

    @property
    def detail(self) -> str:
        """What the service itself says is wrong. An HTML error page says nothing worth reading."""
        with suppress(errors.UnavailableError):
            match self.json():
                case {"detail": str(said)} | {"message": str(said)} | {"title": str(said)}:
                    return inert(" ".join(said.split())[:_LONGEST_DETAIL])
        return httpx.codes.get_reason_phrase(self.status)

    def checked(self) -> Self:
        """This reply if it is a success; otherwise raise what its status means."""
        if self.ok:
            return self
        kind, hint = _STATUSES.get(self.status, (errors.InvalidInputError, "Check the arguments."))
        if not httpx.codes.is_client_error(self.status):
            kind, hint = errors.UnavailableError, "Try again in a minute."
        if wait := self._retry_after():
            hint = f"Try again {wait}."
        raise kind(f"{self.service} answered {self.status}: {self.detail.rstrip('.')}.", hint)

    def _retry_after(self) -> str | None:
        value = self.headers.get("retry-after", "")
        if value.isdecimal():
            return f"in {value} s"
        with suppress(ValueError):
            return f"after {parsedate_to_datetime(value):%Y-%m-%d %H:%M:%S} UTC"
        return None
