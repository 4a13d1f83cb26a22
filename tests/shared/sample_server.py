"""A server with one of everything that the core must handle. Run it as a script."""

import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

import anyio
from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult
from pydantic import BaseModel, Field

from handrail_core import (
    CHANGES_LOCAL,
    READS_LOCAL,
    NotFoundError,
    Server,
    current_call,
    option,
    server_command,
)


class Edit(BaseModel):
    old: str
    new: str = ""


def create_server(options=None, marks=None):  # noqa: C901
    def mark(name):
        if marks:
            Path(marks, name).touch()

    @asynccontextmanager
    async def lifespan(_):
        yield
        await anyio.sleep(0.01)  # clean-up may await
        mark("cleaned")

    server = Server("sample", options, lifespan=lifespan)

    @server.tool(annotations=READS_LOCAL)
    async def echo(text: str, times: Annotated[int, Field(ge=1)] = 1) -> str:
        """Say it back.

        On a second, indented line.
        """
        return text * times

    @server.tool(annotations=CHANGES_LOCAL)
    async def edit(edits: list[Edit], dry_run: bool = False, mode: Literal["a"] | None = None):
        """Pretend to edit."""
        return f"{'would' if dry_run else 'did'} {mode}: " + "\n".join(edit.old for edit in edits)

    @server.tool(annotations=READS_LOCAL)
    async def wait(seconds: float) -> str:
        """Take some time."""
        current_call().status = "waiting"
        mark("waiting")
        try:
            await anyio.sleep(seconds)
        finally:
            mark("stopped")
        return "waited"

    @server.tool(annotations=READS_LOCAL)
    async def misbehave(how: str) -> str:
        """Do what breaks a stock server."""
        match how:
            case "print":
                print("noise", flush=True)
                os.write(1, b"more noise\n")
                subprocess.run(["cat"], check=True)
                subprocess.run(["echo", "a child's noise"], check=True)
            case "surrogate":
                return os.fsdecode(b"caf\xe9")
            case "group":
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(note, "lost")
            case "os":
                Path("/no/such/file").read_text()
            case "model":
                Edit.model_validate({})
            case _:
                raise RuntimeError(how)
        return "done"

    @server.tool(annotations=READS_LOCAL)
    async def whoami() -> str:
        """Name the caller."""
        return f"caller={current_call().caller}"

    @server.tool(annotations=READS_LOCAL)
    async def ask(context: Context):
        """Need a second round."""
        return context.request_state or InputRequiredResult(request_state="asked before")

    @server.resource("note://{name}")
    async def note(name: str) -> str:
        if name == "lost":
            raise NotFoundError("the note is lost.", "Look under the desk.")
        return f"note {name}"

    @server.resource("odd://name")
    def odd() -> str:
        return os.fsdecode(b"caf\xe9")

    @server.prompt()
    async def summarise(name: str) -> str:
        return f"Summarise {await note(name)}"

    return server


@server_command("handrail-core", writes=True)
@option("--marks", help="A folder for files that show how far the server got.")
@option("--secret")
def main(options, marks, secret):
    """Serve the sample."""
    options.secrets.add(secret)
    return create_server(options, marks)


if __name__ == "__main__":
    main()
