"""`trace`: sit between a host and a server. It must start quickly, so it never imports the SDK."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click

from handrail_cli.terminal import Exit, Failure, WithServerCommand
from handrail_cli.tracing.log import TraceLog
from handrail_cli.tracing.relay import Recorder, Relay

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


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

    # On Windows only `which` finds such commands as npx.cmd.
    program = shutil.which(server_command[0]) or server_command[0]
    pipe = subprocess.PIPE
    try:
        server = subprocess.Popen(  # noqa: S603  (the user's own command)
            [program, *server_command[1:]], stdin=pipe, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        log.record(link, "trace", f"could not start {program}: {error.strerror}".encode())
        raise Failure(Exit.UNREACHABLE, f"{program}: {error.strerror}.") from None
    for signal_name in _PASSED_ON:
        with suppress(AttributeError):
            signal.signal(
                getattr(signal, signal_name), lambda number, _: server.send_signal(number)
            )

    status = _relay_until_exit(server, Recorder(log, link), server_command)
    if status < 0:  # it was killed by a signal, so the host should see us die of it too
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)  # a thread may still be reading from the host


def _relay_until_exit(
    server: subprocess.Popen[bytes], recorder: Recorder, command: list[str]
) -> int:
    """Relay and log the server's three streams, and return its exit status."""
    stdin, stdout, stderr = (
        pipe.fileno() for pipe in (server.stdin, server.stdout, server.stderr) if pipe
    )
    # Or a relay could wait 5 ms for the recorder to let go of the interpreter.
    sys.setswitchinterval(0.0001)
    recorder.add("trace", f"started {subprocess.list2cmdline(command)}\n".encode(errors="replace"))
    outputs = Relay(stdout, 1, "server", recorder), Relay(stderr, 2, "stderr", recorder)
    for thread in (recorder, Relay(0, stdin, "host", recorder), *outputs):
        thread.start()
    status = server.wait()
    for output in outputs:
        output.drain()
    recorder.add("trace", f"exited with {status}\n".encode())
    recorder.finish()
    return status
