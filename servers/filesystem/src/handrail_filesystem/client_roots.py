"""Taking the scope from the client's roots. Only a local server with no arguments does this."""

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

_NEED_ROOTS = ("tools/call", "resources/read")
_ASKED_AS = "roots"
_PATIENCE = 10

logger = logging.getLogger(__name__)


class ClientRoots:
    """Middleware that learns the roots before a request that needs them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._current: list[str] = []
        self._stale = True
        self._asking = anyio.Lock()

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        capabilities = ctx.session.client_capabilities
        if ctx.method == "notifications/roots/list_changed":
            self._stale = True
        elif ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            wanted = ctx.method in (*_NEED_ROOTS, "completion/complete")
            if wanted and capabilities and capabilities.roots is not None:
                await self._ask(ctx)
        elif ctx.method in _NEED_ROOTS and capabilities and capabilities.roots is not None:
            # This revision tells of no changes, so each request is asked, and sent again.
            answers = (ctx.params or {}).get("inputResponses")
            if not isinstance(answers, Mapping) or _ASKED_AS not in answers:
                return InputRequiredResult(input_requests={_ASKED_AS: ListRootsRequest()})
            self._adopt(ListRootsResult.model_validate(answers[_ASKED_AS]))
        return await call_next(ctx)

    async def _ask(self, ctx: ServerRequestContext[Any, Any]) -> None:
        async with self._asking:
            if not self._stale:
                return
            self._stale, answer = False, ListRootsResult(roots=[])
            try:
                answer = await ctx.session.send_request(
                    ListRootsRequest(), ListRootsResult, _PATIENCE
                )
            except (MCPError, ValidationError) as error:
                logger.warning("The client did not give its roots: %s", error)
            finally:
                self._stale |= not answer.roots
                self._adopt(answer)

    def _adopt(self, answer: ListRootsResult) -> None:
        uris = [str(root.uri) for root in answer.roots]
        if uris != self._current:
            self._workspace.set_roots(usable_roots(uris))
            self._current = uris
