"""`trace`: sit between a host and a server. It must start quickly, so it never imports the SDK."""

import os
import subprocess
import sys
from pathlib import Path

import click

from handrail_cli import relay
from handrail_cli.terminal import Exit, Failure, WithServerCommand
from handrail_cli.tracing.log import TraceLog
from handrail_cli.tracing.recorder import Recorder


@click.command(cls=WithServerCommand)
@click.option(
    "--log",
    "path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to append to.",
)
@click.option("--name", help="What the log calls this server.  [default: its command]")
def trace(path: Path, name: str | None, server_command: list[str]) -> None:
    """Run a server, and log all that passes between it and its host. Exits as the server does.

    Example: handrail trace --log ~/weather.jsonl -- mcp-server-weather
    """
    if not server_command:
        raise click.UsageError("Give -- and the server's command.")
    log = TraceLog(path)
    log.secrets.add_from_command(server_command)
    link = f"{name or Path(server_command[0]).name}:{os.getpid()}"

    try:
        server = relay.ServerProcess(server_command)
    except OSError as error:
        problem = f"{server_command[0]}: {error.strerror}"
        log.record(link, "trace", f"could not start {problem}".encode())
        raise Failure(Exit.UNREACHABLE, f"{problem}.") from None
    relay.exit_as(_relay_until_exit(server, Recorder(log, link), server_command))


def _relay_until_exit(server: relay.ServerProcess, recorder: Recorder, command: list[str]) -> int:
    """Relay and log the server's three streams, byte for byte, and return its exit status."""

    def copy(source: int, sink: int, sender: str) -> relay.Relay:
        def deliver(chunk: bytes) -> None:
            recorder.add(sender, chunk)
            relay.write_all(sink, chunk)

        return relay.Relay(source, deliver, on_end=lambda: relay.hang_up(sink))

    relay.use_blocking_streams()
    # Or a relay could wait 5 ms for the recorder to let go of the interpreter.
    sys.setswitchinterval(0.0001)
    recorder.add("trace", f"started {subprocess.list2cmdline(command)}\n".encode(errors="replace"))
    recorder.start()
    copy(relay.STDIN, server.stdin, "host")
    outputs = (
        copy(server.stdout, relay.STDOUT, "server"),
        copy(server.stderr, relay.STDERR, "stderr"),
    )
    status = server.wait()
    for output in outputs:
        output.drain()
    recorder.add("trace", f"exited with {status}\n".encode())
    recorder.finish()
    return status
