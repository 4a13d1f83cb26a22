"""The program's entry point."""

from handrail_core.startup import quick_imports


def main() -> None:
    """Load the server with the start-up tuning on, and run its command line."""
    with quick_imports():
        from handrail_github import cli  # noqa: PLC0415
    cli.main()


if __name__ == "__main__":
    main()
