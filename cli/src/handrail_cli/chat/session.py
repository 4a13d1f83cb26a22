"""The loop: the user asks, the model calls tools until it can answer, and the user asks again."""

import itertools
import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import openai
from mcp import MCPError

from handrail_cli.chat import protocols
from handrail_cli.chat.protocols import Message
from handrail_cli.chat.toolbox import Toolbox
from handrail_cli.client.connection import connect
from handrail_cli.host_config.entries import ListedServer
from handrail_cli.terminal import Exit, Failure, ask, say
from handrail_cli.tracing.log import TraceLog
from handrail_core.redaction import Secrets


@dataclass
class Session:
    """One conversation with one model."""

    api: openai.AsyncOpenAI
    model: str
    react: bool
    ask_first: bool
    max_steps: int
    log: TraceLog | None

    def __post_init__(self) -> None:
        self._ids = itertools.count(1)

    async def run(
        self, servers: list[ListedServer], questions: Iterable[str], timeout: float
    ) -> bool:
        """Start the servers and answer each question. Return False if the last ran out of steps."""
        async with self.api, AsyncExitStack() as stack:
            clients = {
                server.name: await stack.enter_async_context(
                    connect(server.entry, timeout, middleware=[self._tracer(server.name)])
                )
                for server in servers
            }
            tools = await Toolbox.of(clients, self._approve)
            notes = [client.instructions for client in clients.values() if client.instructions]
            if self.react:
                notes.append(protocols.react_instructions(tools))
            messages = [{"role": "system", "content": "\n\n".join(notes)}] if notes else []
            answered = True
            for question in questions:
                messages.append({"role": "user", "content": question})
                answered = await self._answer(messages, tools)
            return answered

    async def _answer(self, messages: list[Message], tools: Toolbox) -> bool:
        """Let the model take steps until it answers. Return False if it runs out of them."""
        step = protocols.react_step if self.react else protocols.function_step
        for _ in range(self.max_steps):
            if (answer := await step(self._complete, messages, tools)) is not None:
                say(answer)
                return True
        say(f"No answer after {self.max_steps} steps. --max-steps allows more.", err=True, fg="red")
        return False

    async def _complete(self, messages: list[Message], **parameters: Any) -> Message:
        """Send the conversation to the model's API, and return the model's next message."""
        request: dict[str, Any] = {"model": self.model, "messages": messages, **parameters}
        # Half a character, from a model or a terminal, would stop this and every later request.
        request = json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"))
        number = next(self._ids)
        self._record(self.model, "host", request, id=number, request="chat")
        try:
            completion = await self.api.chat.completions.create(**request)
            reply = completion.to_dict(warnings=False)
            message = protocols.normalize_reply(reply["choices"][0]["message"], f"call_{number}")
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            reason = (
                error if isinstance(error, openai.OpenAIError) else "That is not a chat completion."
            )
            self._record(self.model, "model", {"error": {"message": str(reason)}}, id=number)
            secrets = Secrets()
            secrets.add(self.api.api_key)
            raise Failure(Exit.MODEL, secrets.mask(f"{self.api.base_url}: {reason}")) from None
        self._record(self.model, "model", reply, id=number, status=200)
        return message

    async def _approve(self) -> bool:
        """Return whether a call may run, asking the user unless they have allowed all."""
        if self.ask_first:
            answer = ask("  Allow? [y]es, [n]o, [a]lways: ").strip().lower()
            self.ask_first = answer not in ("a", "always")
            return answer in ("y", "yes", "a", "always")
        return True

    def _tracer(self, link: str) -> Callable[[Any, Any], Awaitable[Any]]:
        """Return a client middleware that logs a server's messages beside the model's."""

        async def trace(message: Any, send: Callable[[Any], Awaitable[Any]]) -> Any:
            number = {} if message.is_notification else {"id": next(self._ids)}
            self._record(
                link, "host", {**number, "method": message.method, "params": {**message.params}}
            )
            try:
                result = await send(message)
            except MCPError as error:
                self._record(link, "server", {**number, "error": error.error.model_dump()})
                raise
            if number:
                self._record(link, "server", {**number, "result": result})
            return result

        return trace

    def _record(self, link: str, sender: str, message: Any, **more: Any) -> None:
        """Add a message to the log, if there is one."""
        if self.log:
            self.log.record(link, sender, message, **more)
