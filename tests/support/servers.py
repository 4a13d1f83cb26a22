"""Every server of the workspace, for the suites that run over all of them."""

import importlib
from contextlib import contextmanager
from dataclasses import replace

from tests.support.clients import REPOSITORY, executable

SERVERS = sorted(path.parent.name for path in REPOSITORY.glob("tests/*/launch.py"))


@contextmanager
def launched(name, folder):
    """A server's `Launch`, which keeps its state and caches beside `folder` and out of the home."""
    (work := folder / "work").mkdir()
    private = {"XDG_STATE_HOME": str(folder / "state")}
    with importlib.import_module(f"tests.{name}.launch").launch(work) as launch:
        yield replace(launch, args=list(map(str, launch.args)), env=private | launch.env)


def command_of(name, launch):
    return [executable(f"mcp-server-{name}"), *launch.args]


def text_in(result):
    """The text of a tool's result, as it came over the wire."""
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


def assert_answers(wire, launch):
    result = wire.call(launch.tool, **launch.arguments)
    assert not result.get("isError"), result
    assert launch.expected in text_in(result)
