"""Several calls in one."""

from typing import Annotated, Any, cast

from mcp import MCPError
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import BaseModel, Field

from handrail_browser import replies
from handrail_browser.deadline import call_not_timed
from handrail_browser.session import Session
from handrail_browser.tools.shared import InSession
from handrail_core import CHANGES_REMOTE, Server, current_call
from handrail_core.output import count

MOST_STEPS = 50


class Step(BaseModel):  # noqa: D101  (a docstring would go into the tool list)
    tool: str
    arguments: dict[str, Any] = {}


def _failure(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=True)


def register(server: Server, in_session: InSession) -> None:
    async def run(step: Step) -> CallToolResult:
        """As a call of its own, so that the tool filter, the deadline and the audit log hold."""
        name = "browser_" + step.tool.removeprefix("browser_")
        if name in ("browser_steps", "browser_new_session") or "session" in step.arguments:
            return _failure("Invalid input: a step cannot have steps, or a session of its own.")
        try:
            return cast("CallToolResult", await server.call_tool(name, step.arguments))
        except MCPError as unknown_tool:
            return _failure(unknown_tool.message)

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_steps(
        session: Session, steps: Annotated[list[Step], Field(min_length=1, max_length=MOST_STEPS)]
    ) -> CallToolResult:
        """Run several of these tools in one call, stopping at the first failure."""
        told: list[str] = []
        pictures: list[ContentBlock] = []
        call, failed = current_call(), False
        session.in_steps = True
        try:
            for number, step in enumerate(steps, 1):
                call.status = f"Step {number} of {len(steps)}"
                with call_not_timed():  # each step has a deadline of its own
                    result = await run(step)
                texts = [block.text for block in result.content if isinstance(block, TextContent)]
                if shots := [block for block in result.content if isinstance(block, ImageContent)]:
                    texts += ["[This picture replaces the one before it.]"] if pictures else []
                    pictures = [*shots]
                if failed := bool(result.is_error):
                    left = count(len(steps) - number, "later step")
                    told = [f"[Step {number} failed; {left} did not run.]", *texts, *told]
                    break
                told += [f"[Step {number}:]", *texts] if any(texts) else []
        finally:
            session.in_steps = False
        text = await replies.outcome(session, "\n".join(told))
        return CallToolResult(content=[TextContent(text=text), *pictures], is_error=failed)
