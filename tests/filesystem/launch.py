"""The filesystem server on a folder of notes, for the suites that run over every server."""

from contextlib import contextmanager

from tests.support.clients import Launch


@contextmanager
def launch(folder):
    notes = folder / "notes"
    notes.mkdir()
    (notes / "plan.md").write_text("# Plan\nShip the handrail.\n")
    yield Launch(
        tool="read_text_file",
        arguments={"path": "plan.md"},
        expected="Ship the handrail.",
        args=[str(notes)],
        env={"MCP_JOURNAL": str(folder / "journal")},
    )
