"""A web API's response, and the error that its status stands for."""

import json
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Self

import httpx

from handrail_core import errors
from handrail_core.output import inert
from handrail_core.text.lines import one_line, shorten

_MAX_DETAIL_CHARS = 300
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
        """Whether the status is a success."""
        return httpx.codes.is_success(self.status)

    @property
    def failed_upstream(self) -> bool:
        """Whether the status says that the service itself failed (5xx)."""
        return httpx.codes.is_server_error(self.status)

    @property
    def text(self) -> str:
        """The body as text."""
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        """Parse the body as JSON, or raise `UnavailableError`."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            problem = f"{self.service} answered with something other than JSON."
            raise errors.UnavailableError(problem, "Try again in a minute.") from None

    @property
    def detail(self) -> str:
        """What the service says is wrong, if it says so in JSON.

        Otherwise the status's own phrase.
        """
        with suppress(errors.UnavailableError):
            match self.json():
                case {"detail": str(message)} | {"message": str(message)} | {"title": str(message)}:
                    return inert(shorten(one_line(message), _MAX_DETAIL_CHARS))
        return httpx.codes.get_reason_phrase(self.status)

    def checked(self) -> Self:
        """Return this response if it is a success.

        Otherwise raise the error that its status means.
        """
        if self.ok:
            return self
        kind, hint = _STATUSES.get(self.status, (errors.InvalidInputError, "Check the arguments."))
        if not httpx.codes.is_client_error(self.status):
            kind, hint = errors.UnavailableError, "Try again in a minute."
        if wait := self._retry_after():
            hint = f"Try again {wait}."
        raise kind(f"{self.service} answered {self.status}: {self.detail.rstrip('.')}.", hint)

    def _retry_after(self) -> str | None:
        """Say when the service wants the next try, such as "in 30 s", if it says so."""
        value = self.headers.get("retry-after", "")
        if value.isdecimal():
            return f"in {value} s"
        with suppress(ValueError):
            return f"after {parsedate_to_datetime(value):%Y-%m-%d %H:%M:%S} UTC"
        return None
