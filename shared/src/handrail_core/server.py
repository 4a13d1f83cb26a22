"""The SDK's server, with the rails that every call runs between."""

import hashlib
import inspect
import itertools
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.tools import Tool
from mcp.server.request_state import RequestStateSecurity
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolResult,
    GetPromptResult,
    Icon,
    InputRequiredResult,
    Resource,
    TextContent,
    ToolAnnotations,
)
from pydantic import AnyUrl

from handrail_core.calls import Call, begin_call, run_if_slow
from handrail_core.errors import (
    DeniedError,
    HandrailError,
    InvalidInputError,
    NotFoundError,
    suggest,
)
from handrail_core.logs import AuditLog
from handrail_core.options import Options
from handrail_core.output import page
from handrail_core.protocol.arguments import conform
from handrail_core.protocol.exceptions import Translate, explain
from handrail_core.protocol.schemas import flatten
from handrail_core.protocol.sdk import registered_tool

RESUME = "resume_at"
"""The argument with which any reading tool continues a reply that was cut at the cap."""


class Server(MCPServer[Any]):
    """An `MCPServer` whose calls get strict arguments, a deadline, a cap, masking and an audit.

    Tools, resources and prompts are declared with the SDK's own decorators. `translate` maps
    a driver's exceptions to our errors; other keywords go to the SDK.
    """

    def __init__(
        self,
        name: str,
        options: Options | None = None,
        *,
        translate: Translate | None = None,
        prepare_arguments: Callable[[str, dict[str, Any]], dict[str, Any]] | None = None,
        mask_for_audit: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
        media_type_of: Callable[[str, str | bytes], str] | None = None,
        find_resources: Callable[["Server"], Awaitable[list[Resource]]] | None = None,
        **settings: Any,
    ) -> None:
        self.options = options = options or Options()
        self._translate = translate
        self._prepare_arguments = prepare_arguments
        self._mask_for_audit = mask_for_audit
        self._media_type_of = media_type_of
        self._find_resources = find_resources
        self._audit = AuditLog(options.audit_log, options.secrets) if options.audit_log else None
        self._declared: dict[str, DeniedError | None] = {}
        self.calls_in_flight = 0
        if options.state_key:  # so that one replica can finish a question that another asked
            settings.setdefault("request_state_security", _sealed_with(options.state_key))
        # The lists never change, so there is nothing to subscribe to.
        settings.setdefault("subscriptions", False)
        settings.setdefault("version", options.version)
        super().__init__(name, log_level=None, **settings)

    def add_tool(
        self,
        fn: Callable[..., Any],
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        annotations: ToolAnnotations | None = None,
        icons: list[Icon] | None = None,
        meta: dict[str, Any] | None = None,
        structured_output: bool | None = None,
    ) -> None:
        name = name or fn.__name__
        self._declared[name] = refusal = self._refusal(name, annotations)
        if refusal:
            return
        description = inspect.cleandoc(description or fn.__doc__ or "")
        # Unless asked for, no structured copy: it would send the same text twice.
        structured = bool(structured_output)
        super().add_tool(fn, name, title, description, annotations, icons, meta, structured)
        if tool := registered_tool(self, name):
            tool.parameters = flatten(tool.parameters)

    def _refusal(self, name: str, annotations: ToolAnnotations | None) -> DeniedError | None:
        chosen, excluded = self.options.tools or ("*",), self.options.exclude_tools
        if self.options.read_only and not _only_reads(annotations):
            return DeniedError(f"{name} writes, and the server was started with --read-only.")
        if any(fnmatchcase(name, pattern) for pattern in excluded):
            return DeniedError(f"{name} is turned off by --exclude-tools.")
        if not any(fnmatchcase(name, pattern) for pattern in chosen):
            return DeniedError(f"{name} is not among those chosen with --tools.")
        return None

    def check_tool_filter(self) -> None:
        """Refuse a filter that names no tool: a misspelt exclusion would leave its tool on."""
        for pattern in (*self.options.tools, *self.options.exclude_tools):
            if not any(fnmatchcase(name, pattern) for name in self._declared):
                hint = suggest(pattern, self._declared)
                raise InvalidInputError(f"there is no tool named {pattern!r}.", hint)

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        tool = registered_tool(self, name)
        if self._prepare_arguments:
            arguments = self._prepare_arguments(name, arguments)
        try:
            with self._serving("tool", name, arguments) as call:
                if tool is None:
                    raise self._unknown_tool(name)
                return await self._run_tool(tool, arguments, context, call)
        except HandrailError as error:
            text = page(self._mask(error), self.options.max_output, parameter=None)
            return CallToolResult(content=[TextContent(text=text)], is_error=True)

    def _unknown_tool(self, name: str) -> MCPError:
        if refusal := self._declared.get(name):
            return MCPError(INVALID_PARAMS, str(refusal))
        offered = [name for name, refusal in self._declared.items() if not refusal]
        return MCPError(INVALID_PARAMS, f"Unknown tool {name[:80]!r}. {suggest(name, offered)}")

    async def _run_tool(
        self, tool: Tool, arguments: dict[str, Any], context: Context[Any, Any] | None, call: Call
    ) -> CallToolResult | InputRequiredResult:
        repeatable = _only_reads(tool.annotations)
        if not repeatable and not caller_has_scope(scope := self.options.oauth_write_scope):
            raise DeniedError(f"{tool.name} writes, and your token lacks the scope {scope!r}.")
        arguments = dict(arguments)
        offset = _offset(arguments.pop(RESUME, None)) if repeatable else 0
        arguments = conform(arguments, tool.parameters)

        async def report_progress() -> None:
            for seconds in itertools.count(1):
                # A tool that takes the context may count its own, which ours would confuse.
                if context and (call.status or tool.context_kwarg is None):
                    status = call.status and self.options.secrets.mask(call.status)
                    await context.report_progress(seconds, message=status)
                await anyio.sleep(1)

        with run_if_slow(1, report_progress):
            result = await super().call_tool(tool.name, arguments, context)
        if isinstance(result, CallToolResult):
            self._finish(result, offset, RESUME if repeatable else None)
        return result

    def _finish(self, result: CallToolResult, offset: int, parameter: str | None) -> None:
        """Mask a result's text and hold it to the cap, as one block if there are several."""
        blocks = [block for block in result.content if isinstance(block, TextContent)]
        if not blocks:
            return
        for block in blocks:
            block.text = self._mask_data(block.text)
        whole = "\n".join(block.text for block in blocks)
        shown = page(whole, self.options.max_output, offset, parameter=parameter)
        if shown != whole:
            others = [block for block in result.content if not isinstance(block, TextContent)]
            result.content = [TextContent(text=shown), *others]

    async def list_resources(self) -> list[Resource]:
        found = await self._find_resources(self) if self._find_resources else []
        return [*await super().list_resources(), *found]

    async def read_resource(
        self, uri: AnyUrl | str, context: Context[Any, Any] | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        try:
            with self._serving("resource", str(uri), {}):
                contents = await super().read_resource(uri, context)
        except HandrailError as error:
            raise self._protocol_error(error, {"uri": str(uri)}) from error
        if isinstance(contents, InputRequiredResult):
            return contents
        if self._media_type_of:
            contents = [
                replace(part, mime_type=self._media_type_of(str(uri), part.content))
                for part in contents
            ]
        return [
            replace(part, content=self._mask_data(part.content))
            if isinstance(part.content, str)
            else part
            for part in contents
        ]

    async def get_prompt(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        context: Context[Any, Any] | None = None,
    ) -> GetPromptResult | InputRequiredResult:
        with self.answering("prompt", name, arguments):
            result = await super().get_prompt(name, arguments, context)
        if isinstance(result, GetPromptResult):
            for message in result.messages:
                if isinstance(message.content, TextContent):
                    message.content.text = self._mask_data(message.content.text)
        return result

    @contextmanager
    def answering(
        self, kind: str, name: str, arguments: dict[str, Any] | None = None
    ) -> Iterator[None]:
        """The rails for a request that is no tool call, such as a list read from a backend."""
        try:
            with self._serving(kind, name, arguments or {}):
                yield
        except HandrailError as error:
            raise self._protocol_error(error) from error

    @contextmanager
    def _serving(self, kind: str, name: str, arguments: dict[str, Any]) -> Iterator[Call]:
        """Give a request its deadline, let only explained errors out of it, and audit it."""
        caller, started, outcome = current_caller(), time.perf_counter(), "Cancelled"
        self.calls_in_flight += 1
        try:
            with begin_call(
                self.options.timeout, caller, max_output=self.options.max_output
            ) as call:
                yield call
            outcome = "OK"
        except Exception as raised:
            error = explain(raised, self._translate)
            outcome = str(error)
            if error is raised:
                raise
            raise error from None
        finally:
            self.calls_in_flight -= 1
            if self._audit:
                ms = round((time.perf_counter() - started) * 1000, 1)
                logged = self.audited(arguments)
                entry = {kind: name, "arguments": logged, "outcome": outcome, "ms": ms}
                self._audit.record(server=self.name, caller=caller, **entry)

    def audited(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments for the audit log."""
        return self._mask_for_audit(arguments) if self._mask_for_audit else arguments

    def _protocol_error(self, error: HandrailError, data: Any = None) -> MCPError:
        """Resources and prompts have no `isError`: their failures are JSON-RPC errors."""
        callers_fault = isinstance(error, InvalidInputError | NotFoundError | DeniedError)
        code = INVALID_PARAMS if callers_fault else INTERNAL_ERROR
        return MCPError(code, self._mask(error), self.options.secrets.mask_json(data))

    def _mask(self, error: HandrailError) -> str:
        return _encodable(self.options.secrets.mask(str(error)))

    def _mask_data(self, text: str) -> str:
        return _encodable(self.options.secrets.mask_data(text))


def _sealed_with(key: str) -> RequestStateSecurity:
    return RequestStateSecurity(keys=[hashlib.sha256(key.encode()).digest()])


def _only_reads(annotations: ToolAnnotations | None) -> bool:
    return bool(annotations and annotations.read_only_hint)


def _offset(value: Any) -> int:
    text = str(value or 0)
    if not (text.isascii() and text.isdigit() and len(text) < 20):  # noqa: PLR2004
        raise InvalidInputError(f"{RESUME}: should be the number that the cut reply gave.")
    return int(text)


def _encodable(text: str) -> str:
    """Spell out lone surrogates, as in a file name that is not UTF-8: JSON cannot carry them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def current_caller() -> str:
    """A stable name for the holder of a token; empty where there is no authentication."""
    return access.client_id if (access := get_access_token()) else ""


def caller_has_scope(scope: str) -> bool:
    return (access := get_access_token()) is None or scope in access.scopes
