"""What every tool that changes files does around its own work."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult

from handrail_core import HandrailError, Jail, current_call
from handrail_core.files.workspace import Workspace
from handrail_core.questions import host_can_ask
from handrail_core.sandbox.rules import RuleError
from handrail_filesystem.read.seen import SeenFiles
from handrail_filesystem.render.changes import with_dropped_note
from handrail_filesystem.tools.consent import ask_to_waive
from handrail_filesystem.turns import Kind, Turns
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import Writer
from handrail_filesystem.write.undo import sweep

ToolContext = Context[Any, Any]
Reply = str | InputRequiredResult
"""The text for the model, or a question for the user."""


@dataclass
class Changes:
    """Runs changes in their turn, each as one job of the journal."""

    workspace: Workspace
    journal: Journal
    turns: Turns
    seen: SeenFiles

    async def make(
        self,
        context: ToolContext,
        paths: Sequence[str] | None,
        work: Callable[[Writer], str],
        *,
        dry_run: bool = False,
    ) -> Reply:
        """Do `work`, which changes `paths`. If one is protected, the user may allow it."""
        jail = self.workspace.jail
        kind: Kind = "read" if dry_run else "write"
        current_call().status = "Working on files"
        try:
            return await self._run(jail, kind, paths, work)
        except RuleError as refusal:
            if not refusal.waivable_path or dry_run or not host_can_ask(context):
                raise
            if question := await ask_to_waive(context, refusal):
                return question
            return await self._run(jail.waiving(refusal.waivable_path), kind, paths, work)

    async def _run(
        self, jail: Jail, kind: Kind, paths: Sequence[str] | None, work: Callable[[Writer], str]
    ) -> str:
        """Do `work` as one job. Its reply also names the jobs that were dropped to make room."""
        writer = Writer(jail, self.journal, self.seen)

        def do_job() -> str:
            sweep(writer)
            reply = work(writer)
            if writer.job.steps:
                with suppress(HandrailError):  # the change was made, and must not seem to fail
                    return with_dropped_note(jail, reply, self.journal.prune(writer.job))
            return reply

        return await self.turns.run(kind, paths, do_job)
