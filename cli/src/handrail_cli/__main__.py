"""The program's entry point."""

import sys


def main() -> None:
    """Run the command line. A host waits for `run`, so that one starts without loading click."""
    if sys.argv[1:2] == ["run"]:
        from handrail_cli.launcher.command import run  # noqa: PLC0415

        run(sys.argv[2:])
    else:
        from handrail_cli.main import main as commands  # noqa: PLC0415

        # On Windows click would expand `*`, `~` and `${VAR}`, which are meant for the server.
        commands(prog_name="handrail", windows_expand_args=False)


if __name__ == "__main__":
    main()
