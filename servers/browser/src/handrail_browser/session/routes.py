"""Mocks, fails or alters the requests that match a pattern."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from handrail_browser import driver


@dataclass(frozen=True, kw_only=True)
class Route:
    """What to do with some requests. With a `status` or a `body`, they get a mocked response."""

    pattern: str
    resource_type: str = ""
    abort: str = ""
    status: int | None = None
    body: bytes | None = None
    content_type: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    removed_headers: tuple[str, ...] = ()

    @property
    def is_mock(self) -> bool:
        """Whether the request is answered here, and never sent."""
        return self.status is not None or self.body is not None

    async def handle(self, intercepted: driver.Route) -> None:
        """Deal with one request."""
        request = intercepted.request
        with suppress(driver.Error):  # The page may be gone.
            if self.resource_type not in ("", request.resource_type):
                await intercepted.fallback()
            elif self.abort:
                await intercepted.abort(self.abort)
            elif self.is_mock:
                await intercepted.fulfill(
                    status=self.status or HTTPStatus.OK,
                    body=self.body or b"",
                    content_type=self.content_type or None,
                    headers=self.headers,
                )
            else:
                kept = {
                    name: value
                    for name, value in request.headers.items()
                    if name not in self.removed_headers
                }
                await intercepted.fallback(headers=kept | self.headers)

    def __str__(self) -> str:
        if self.abort:
            effect = f"fails ({self.abort})"
        elif self.is_mock:
            effect = f"answers {self.status or HTTPStatus.OK.value}"
        else:
            effect = f"changes {', '.join([*self.headers, *self.removed_headers]) or 'nothing'}"
        return " ".join(part for part in (self.pattern, self.resource_type, effect) if part)
