"""The SDK's server, with a guard around every call."""

import hashlib
import inspect
import itertools
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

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
from handrail_core.errors import DeniedError, HandrailError, InvalidInputError, NotFoundError
from handrail_core.logs import AuditLog, mask_root_logger
from handrail_core.options import (
    Options,
    options_from_environment,
    remove_secrets_from_environment,
    with_secrets_from_environment,
)
from handrail_core.output import has_continuation, page
from handrail_core.protocol.arguments import RESUME, conform, take_resume_offset
from handrail_core.protocol.exceptions import Translate, explain
from handrail_core.protocol.hosts import client_name, page_size, without_host_arguments
from handrail_core.protocol.schemas import flatten
from handrail_core.protocol.sdk import registered_tool
from handrail_core.protocol.tool_filter import ToolFilter, only_reads
from handrail_core.transports.stdio import serve_stdio

Arguments = dict[str, Any]

_SECONDS_BETWEEN_PROGRESS = 1
# In a cut reply's `_meta`, for a script that calls tools and reads no notes.
_CUT_FLAG = "handrail/truncated"
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamable-http": "http", "sse": "sse"}
# The SDK's transports would act on these, and ours would not.
_REFUSED_SETTINGS = {
    "auth": "Set auth_tokens or oauth_issuer in Options.",
    "auth_server_provider": "Set oauth_issuer in Options.",
    "token_verifier": "Set auth_tokens or oauth_issuer in Options.",
    "tools": "Declare each tool with @server.tool.",
}


class Server(MCPServer[Any]):
    """An MCP server whose calls get strict arguments, a deadline, a size cap, masking and an audit.

    Declare tools, resources and prompts with the SDK's own decorators (`@server.tool`,
    `@server.resource`, `@server.prompt`), then call `run`. There is no need for a subclass: pass
    hooks instead.

    Args:
        name: What the server calls itself.
        options: The shared options. If left out, they are read from the `MCP_<OPTION>` variables.
        translate: Maps a driver's exception to one of our errors. It returns None for an exception
            that it does not know, which is then treated as a bug.
        prepare_arguments: Gets a tool's name and arguments before they are checked, and returns
            the arguments to use. It can accept an old name for a parameter, for example.
        mask_for_audit: Gets a call's arguments, and returns them as the audit log should have them.
        media_type_of: Gets a resource's URI and content, and returns its media type.
        find_resources: Gets the server, and returns resources to list beside the declared ones.
        **settings: Passed to the SDK's `MCPServer`, such as `instructions` and `lifespan`.
    """

    def __init__(
        self,
        name: str,
        options: Options | None = None,
        *,
        translate: Translate | None = None,
        prepare_arguments: Callable[[str, Arguments], Arguments] | None = None,
        mask_for_audit: Callable[[Arguments], Arguments] | None = None,
        media_type_of: Callable[[str, str | bytes], str] | None = None,
        find_resources: Callable[["Server"], Awaitable[list[Resource]]] | None = None,
        **settings: Any,
    ) -> None:
        for setting, instead in _REFUSED_SETTINGS.items():
            if settings.get(setting) is not None:
                raise TypeError(f"Server does not take {setting!r}. {instead}")
        options = with_secrets_from_environment(options or options_from_environment())
        self.options = options
        self._translate = translate
        self._prepare_arguments = prepare_arguments
        self._mask_for_audit = mask_for_audit
        self._media_type_of = media_type_of
        self._find_resources = find_resources
        self._tool_filter = ToolFilter(options)
        self._audit = AuditLog(options.audit_log, options.secrets) if options.audit_log else None
        self._calls_in_flight = 0

        if options.state_key:
            key = hashlib.sha256(options.state_key.encode()).digest()
            settings.setdefault("request_state_security", RequestStateSecurity(keys=[key]))
        # The lists never change, so there is nothing to subscribe to.
        settings.setdefault("subscriptions", False)
        settings.setdefault("version", options.version)
        settings.setdefault("log_level", None)
        super().__init__(name, **settings)

    # Serving

    def run(self, transport: str | None = None, **address: Any) -> None:
        """Serve with every guard on, until the host leaves or a signal comes.

        Args:
            transport: `stdio`, `http` (or the SDK's `streamable-http`) or `sse`. The default is
                the one in the options.
            **address: `host` and `port`, to replace those in the options.
        """
        self._choose_transport(transport, address)
        anyio.run(self._serve, backend_options={"use_uvloop": sys.platform != "win32"})

    async def run_stdio_async(self) -> None:
        """Do what `run("stdio")` does, inside a running event loop."""
        self._choose_transport("stdio", {})
        await self._serve()

    async def run_streamable_http_async(self, **address: Any) -> None:
        """Do what `run("http")` does, inside a running event loop."""
        self._choose_transport("http", address)
        await self._serve()

    async def run_sse_async(self, **address: Any) -> None:
        """Do what `run("sse")` does, inside a running event loop."""
        self._choose_transport("sse", address)
        await self._serve()

    def streamable_http_app(self, **_: Any) -> NoReturn:
        """Refuse to build the SDK's web application, which would have none of the HTTP guards."""
        raise TypeError("streamable_http_app() would have no authentication. Use run('http').")

    def sse_app(self, **_: Any) -> NoReturn:
        """Refuse to build the SDK's web application, which would have none of the HTTP guards."""
        raise TypeError("sse_app() would have no authentication. Use run('sse').")

    def custom_route(self, path: str, *_: Any, **__: Any) -> NoReturn:
        """Refuse an extra HTTP route, which our transport would not serve."""
        raise TypeError(f"custom_route({path!r}) would not be served. There is already a /health.")

    def _choose_transport(self, transport: str | None, address: dict[str, Any]) -> None:
        """Put the arguments of `run` into the options."""
        if unknown := sorted(address.keys() - {"host", "port"}):
            raise TypeError(f"run() takes host and port, not {unknown[0]!r}. Use Options.")
        name = transport or self.options.transport
        if name not in _TRANSPORTS:
            raise ValueError(f"There is no transport {name!r}. Use stdio, http or sse.")
        changes = {"transport": _TRANSPORTS[name], **address}
        self.options = replace(self.options, **changes)

    async def _serve(self) -> None:
        """Serve over the transport that the options name."""
        self.check_tool_filter()
        remove_secrets_from_environment()
        mask_root_logger(self.options.log_level, self.options.secrets)
        if not self.options.remote:
            await serve_stdio(self, self.options)
            return
        from handrail_core.transports.http import serve_http  # noqa: PLC0415  (stdio starts sooner)

        await serve_http(self, self.options, is_busy=lambda: self._calls_in_flight > 0)

    def check_tool_filter(self) -> None:
        """Refuse `--tools` or `--exclude-tools` if it names a tool that was never declared."""
        self._tool_filter.check_patterns()

    # Tools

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
        """Register a tool with a flat schema, unless the options turn it off.

        Raises:
            TypeError: A parameter is named `resume_at`, or no flat schema can describe its type.
        """
        name = name or fn.__name__
        if not self._tool_filter.admit(name, annotations):
            return
        description = inspect.cleandoc(description or fn.__doc__ or "")
        # A structured copy would send the same text twice, so there is none unless it is asked for.
        structured = bool(structured_output)
        super().add_tool(fn, name, title, description, annotations, icons, meta, structured)
        tool = registered_tool(self, name)
        if tool is None:
            return
        tool.parameters = flatten(tool.parameters, name)
        if only_reads(annotations):
            _declare_resume(tool)

    async def call_tool(
        self, name: str, arguments: Arguments, context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Run a tool inside the guards. A failure becomes a result with `isError`."""
        tool = registered_tool(self, name)
        if tool is not None:
            arguments = without_host_arguments(arguments, tool.parameters["properties"])
        if self._prepare_arguments:
            arguments = self._prepare_arguments(name, arguments)
        client = client_name(context)
        try:
            with self._guarded("tool", name, arguments, client) as call:
                if tool is None:
                    raise MCPError(INVALID_PARAMS, self._tool_filter.why_missing(name))
                return await self._run_tool(tool, arguments, context, call)
        except HandrailError as error:
            max_bytes = page_size(self.options, client).bytes
            text = page(self._mask_error(error), max_bytes, parameter=None)
            return CallToolResult(content=[TextContent(text=text)], is_error=True)

    async def _run_tool(
        self, tool: Tool, arguments: Arguments, context: Context[Any, Any] | None, call: Call
    ) -> CallToolResult | InputRequiredResult:
        """Check the caller and the arguments, run the tool, and cut its reply to size."""
        # Continuing a cut reply runs the tool again, which is safe only if it reads.
        can_resume = only_reads(tool.annotations)
        arguments = dict(arguments)
        offset = 0
        if can_resume:
            offset = take_resume_offset(arguments)
        else:
            self._require_write_scope(tool.name)
        arguments = conform(arguments, tool.parameters)

        with run_if_slow(_SECONDS_BETWEEN_PROGRESS, lambda: self._report(tool, context, call)):
            result = await super().call_tool(tool.name, arguments, context)
        if isinstance(result, CallToolResult):
            self._mask_and_cut(result, call, offset, RESUME if can_resume else None)
        return result

    def _require_write_scope(self, tool_name: str) -> None:
        """Refuse a caller whose token allows only reading."""
        scope = self.options.oauth_write_scope
        token = get_access_token()
        if token and scope not in token.scopes:
            raise DeniedError(f"{tool_name} writes, and your token lacks the scope {scope!r}.")

    async def _report(self, tool: Tool, context: Context[Any, Any] | None, call: Call) -> None:
        """Send a progress notification every second, until cancelled."""
        # A tool that takes the context may send its own numbers, which ours would disturb.
        may_report_itself = tool.context_kwarg is not None
        for seconds in itertools.count(1):
            if context and (call.status or not may_report_itself):
                status = self.options.secrets.mask(call.status) if call.status else None
                await context.report_progress(seconds, message=status)
            await anyio.sleep(_SECONDS_BETWEEN_PROGRESS)

    def _mask_and_cut(
        self, result: CallToolResult, call: Call, offset: int, parameter: str | None
    ) -> None:
        """Mask a result's text and cut it to one page. Text blocks are joined if they are cut."""
        blocks = [block for block in result.content if isinstance(block, TextContent)]
        if not blocks:
            return
        for block in blocks:
            block.text = self._mask_data(block.text)
        whole = "\n".join(block.text for block in blocks)
        shown = page(whole, call.max_output, offset, parameter=parameter)
        if shown != whole:
            others = [block for block in result.content if not isinstance(block, TextContent)]
            result.content = [TextContent(text=shown), *others]
        if shown != whole[offset:] or has_continuation(shown):
            result.meta = (result.meta or {}) | {_CUT_FLAG: True}

    # Resources and prompts

    async def list_resources(self) -> list[Resource]:
        """List the declared resources, then those that `find_resources` finds."""
        found = await self._find_resources(self) if self._find_resources else []
        return [*await super().list_resources(), *found]

    async def read_resource(
        self, uri: AnyUrl | str, context: Context[Any, Any] | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        """Read a resource inside the guards."""
        try:
            with self._guarded("resource", str(uri), {}):
                contents = await super().read_resource(uri, context)
        except HandrailError as error:
            raise self._protocol_error(error, {"uri": str(uri)}) from error
        if isinstance(contents, InputRequiredResult):
            return contents
        return [self._finish_resource(str(uri), part) for part in contents]

    def _finish_resource(self, uri: str, part: ReadResourceContents) -> ReadResourceContents:
        """Mask one part of a resource, and give it its media type."""
        if isinstance(part.content, str):
            part = replace(part, content=self._mask_data(part.content))
        if self._media_type_of:
            part = replace(part, mime_type=self._media_type_of(uri, part.content))
        return part

    async def get_prompt(
        self,
        name: str,
        arguments: Arguments | None = None,
        context: Context[Any, Any] | None = None,
    ) -> GetPromptResult | InputRequiredResult:
        """Fill in a prompt inside the guards."""
        with self.answering("prompt", name, arguments):
            result = await super().get_prompt(name, arguments, context)
        if isinstance(result, GetPromptResult):
            for message in result.messages:
                if isinstance(message.content, TextContent):
                    message.content.text = self._mask_data(message.content.text)
        return result

    # The guards that every request shares

    @contextmanager
    def answering(self, kind: str, name: str, arguments: Arguments | None = None) -> Iterator[None]:
        """Guard a request that is not a tool call, such as a list that is read from a backend.

        The block gets a deadline and a line in the audit log, under `kind` and `name`. A failure
        leaves it as a protocol error.
        """
        try:
            with self._guarded(kind, name, arguments or {}):
                yield
        except HandrailError as error:
            raise self._protocol_error(error) from error

    @contextmanager
    def _guarded(
        self, kind: str, name: str, arguments: Arguments, client: str = ""
    ) -> Iterator[Call]:
        """Give a request its deadline, let only explained errors out of it, and audit it."""
        token = get_access_token()
        caller = token.client_id if token else ""
        started = time.perf_counter()
        outcome = "Cancelled"
        self._calls_in_flight += 1
        try:
            size = page_size(self.options, client)
            timeout = self.options.timeout
            with begin_call(timeout, caller, max_output=size.bytes, max_lines=size.lines) as call:
                yield call
            outcome = "OK"
        except Exception as raised:
            error = explain(raised, self._translate)
            outcome = str(error)
            if error is raised:
                raise
            raise error from None
        finally:
            self._calls_in_flight -= 1
            if self._audit:
                logged = self._mask_for_audit(arguments) if self._mask_for_audit else arguments
                ms = round((time.perf_counter() - started) * 1000, 1)
                entry = {kind: name, "arguments": logged, "outcome": outcome, "ms": ms}
                self._audit.record(server=self.name, caller=caller, **entry)

    def _protocol_error(self, error: HandrailError, data: Any = None) -> MCPError:
        """Turn an error into a JSON-RPC error, since resources and prompts have no `isError`."""
        is_callers_fault = isinstance(error, InvalidInputError | NotFoundError | DeniedError)
        code = INVALID_PARAMS if is_callers_fault else INTERNAL_ERROR
        return MCPError(code, self._mask_error(error), self.options.secrets.mask_json(data))

    def _mask_error(self, error: HandrailError) -> str:
        return _escape_surrogates(self.options.secrets.mask(str(error)))

    def _mask_data(self, text: str) -> str:
        return _escape_surrogates(self.options.secrets.mask_data(text))


def _declare_resume(tool: Tool) -> None:
    """Add `resume_at` to a tool's schema, since some hosts send only what a schema declares."""
    parameters = tool.parameters["properties"]
    if RESUME in parameters:
        raise TypeError(
            f"{tool.name}.{RESUME} clashes with the argument that continues a cut reply."
            " Give it another name."
        )
    parameters[RESUME] = {"type": "integer"}


def _escape_surrogates(text: str) -> str:
    """Spell out lone surrogates, as in a file name that is not UTF-8. JSON cannot carry them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
