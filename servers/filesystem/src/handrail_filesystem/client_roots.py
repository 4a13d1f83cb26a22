"""Takes the allowed directories from the client's roots, if the command line names none."""

import logging
from collections.abc import Mapping
from typing import Any

import anyio
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from handrail_core.files.workspace import Workspace, usable_roots

_METHODS_THAT_NEED_ROOTS = ("tools/call", "resources/read")
_REQUEST_KEY = "roots"
_TIMEOUT_SECONDS = 10

logger = logging.getLogger(__name__)


class ClientRoots:
    """Middleware that asks the client for its roots before a request that needs them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._current_uris: list[str] = []
        self._stale = True
        self._asking = anyio.Lock()

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        """Bring the roots up to date, and then pass the request on."""
        capabilities = ctx.session.client_capabilities
        has_roots = capabilities is not None and capabilities.roots is not None
        if ctx.method == "notifications/roots/list_changed":
            self._stale = True
        elif ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            if has_roots and ctx.method in (*_METHODS_THAT_NEED_ROOTS, "completion/complete"):
                await self._ask_if_stale(ctx)
        elif has_roots and ctx.method in _METHODS_THAT_NEED_ROOTS:
            # The modern protocol does not announce changed roots. So each request is answered
            # with a question, and the client sends it again with its roots.
            answers = (ctx.params or {}).get("inputResponses")
            if not isinstance(answers, Mapping) or not answers:
                return InputRequiredResult(input_requests={_REQUEST_KEY: ListRootsRequest()})
            if _REQUEST_KEY in answers:  # otherwise this answers a later question of the same call
                self._use_roots(ListRootsResult.model_validate(answers[_REQUEST_KEY]))
        return await call_next(ctx)

    async def _ask_if_stale(self, ctx: ServerRequestContext[Any, Any]) -> None:
        """Send `roots/list` if the roots may have changed. With no answer, nothing is allowed."""
        async with self._asking:
            if not self._stale:
                return
            self._stale = False
            answer = ListRootsResult(roots=[])
            try:
                answer = await ctx.session.send_request(
                    ListRootsRequest(), ListRootsResult, _TIMEOUT_SECONDS
                )
            except (MCPError, ValidationError) as error:
                logger.warning("The client did not give its roots: %s", error)
            finally:
                if not answer.roots:  # ask again at the next request
                    self._stale = True
                self._use_roots(answer)

    def _use_roots(self, answer: ListRootsResult) -> None:
        """Make these roots the allowed directories, if they differ from the current ones."""
        uris = [str(root.uri) for root in answer.roots]
        if uris != self._current_uris:
            self._workspace.set_roots(usable_roots(uris))
            self._current_uris = uris
