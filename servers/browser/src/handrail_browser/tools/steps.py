"""The tool that runs several other tools in one call."""

from dataclasses import dataclass, field
from typing import Annotated, Any, cast

from mcp import MCPError
from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import BaseModel, Field

from handrail_browser.deadline import deadline_paused
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import CHANGES_REMOTE, Server, current_call
from handrail_core.output import count, note

MAX_STEPS = 50
_READING_TOOLS = ("browser_extract", "browser_find", "browser_snapshot")


# One step of `browser_steps`.
class Step(BaseModel):  # noqa: D101  (a docstring would go into the tool list)
    tool: str
    arguments: dict[str, Any] = {}


@dataclass
class _Report:
    """What the steps have returned. Only the last picture is kept, as a reply fits only one."""

    texts: list[str] = field(default_factory=list)
    pictures: list[ImageContent] = field(default_factory=list)
    failed: bool = False


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tool to a server."""

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_steps(
        session: Session, steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]
    ) -> CallToolResult:
        """Run tools (click, type...) in order, until one fails. End with find to read less."""
        session.in_steps = True
        try:
            report = await _run_steps(server, steps)
        finally:
            session.in_steps = False
        # A last step that reads has chosen what to show of a new page.
        has_read = not report.failed and _full_name(steps[-1]) in _READING_TOOLS
        results = "\n".join(report.texts)
        text = await replies.after_action(session, results, heading_only=has_read)
        return CallToolResult(
            content=[TextContent(text=text), *report.pictures], is_error=report.failed
        )


async def _run_steps(server: Server, steps: list[Step]) -> _Report:
    """Run steps until one fails. A failure is reported first, before the earlier results."""
    report = _Report()
    for number, step in enumerate(steps, start=1):
        current_call().status = f"Step {number} of {len(steps)}"
        with deadline_paused():  # Each step has a deadline of its own.
            result = await _run_step(server, step)
        texts = [block.text for block in result.content if isinstance(block, TextContent)]
        pictures = [block for block in result.content if isinstance(block, ImageContent)]
        if pictures:
            if report.pictures:
                texts.append(note("This picture replaces the one before it."))
            report.pictures = pictures
        if result.is_error:
            skipped = count(len(steps) - number, "later step")
            failure = note(f"Step {number} failed; {skipped} did not run.")
            report.texts = [failure, *texts, *report.texts]
            report.failed = True
            break
        if any(texts):
            report.texts += [note(f"Step {number}:"), *texts]
    return report


async def _run_step(server: Server, step: Step) -> CallToolResult:
    """Run a step as a call of its own, so that the tool filter, deadline and audit log apply."""
    name = _full_name(step)
    if name in ("browser_steps", "browser_new_session") or "session" in step.arguments:
        return _failure("Invalid input: a step cannot have steps, or a session of its own.")
    try:
        return cast("CallToolResult", await server.call_tool(name, step.arguments))
    except MCPError as unknown_tool:
        return _failure(unknown_tool.message)


def _full_name(step: Step) -> str:
    return "browser_" + step.tool.removeprefix("browser_")


def _failure(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=True)
