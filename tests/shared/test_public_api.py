"""The core as a library: its public names, and a server that is one file."""

import ast
import inspect
import re
import subprocess
import sys
from typing import Annotated, Literal

import click
import pytest
from click.testing import CliRunner
from mcp import Client
from pydantic import BaseModel, WithJsonSchema

import handrail_core
from handrail_core import READS_LOCAL, Options, Server, option, paged, server_command
from handrail_core.testing import call, read_pages, refused
from tests.support.clients import REPOSITORY
from tests.support.processes import listening, on_pipes, post_call

PUBLIC = """
    Server Options server_command option current_call
    READS_LOCAL READS_REMOTE ADDS_LOCAL ADDS_REMOTE CHANGES_LOCAL CHANGES_REMOTE
    HandrailError InvalidInputError NotFoundError DeniedError ConflictError TooLargeError
    RateLimitedError TimedOutError UnavailableError
    ReplyBuilder paged table inert Jail Root HttpClient path_segment
""".split()  # noqa: SIM905
API_PAGE = (REPOSITORY / "docs/api.md").read_text("utf-8")
ONE_FILE = re.search(r"```python\n(.*?)```", API_PAGE, re.DOTALL)[1]
TOKEN = "a-token-that-is-long-enough"


def test_the_public_names_are_these_and_all_are_documented():
    assert sorted(handrail_core.__all__) == sorted(PUBLIC)
    for name in PUBLIC:
        assert inspect.getdoc(getattr(handrail_core, name))
        assert f"`{name}" in API_PAGE
    with pytest.raises(AttributeError, match="Sever"):
        _ = handrail_core.Sever


def test_the_guides_import_paths_are_the_real_homes():
    homes = {
        "Server": "server",
        "Options": "options",
        "server_command": "cli",
        "InvalidInputError": "errors",
        "inert": "output",
        "Jail": "sandbox.jail",
        "Root": "sandbox.jail",
    }
    for name, module in homes.items():
        assert getattr(handrail_core, name).__module__ == f"handrail_core.{module}"


def test_importing_is_lazy_and_changes_nothing():
    script = """
import gc, logging, os, sys, pydantic
def state():
    return (gc.get_freeze_count(), gc.get_threshold(), gc.isenabled(), dict(os.environ),
        dict(pydantic.BaseModel.model_config), dict(vars(pydantic.TypeAdapter)),
        list(logging.getLogger().handlers))
before = state()
from handrail_core import Jail, NotFoundError
assert "mcp" not in sys.modules
from handrail_core import *
Server("s")
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_backends_and_renderers_know_nothing_of_mcp():
    """The import contracts cannot see this, since `Server` comes from the core's top level."""
    checked = 0
    for path in REPOSITORY.glob("servers/*/src/*/*/**/*.py"):
        if "tools" in path.relative_to(REPOSITORY).parts:
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert "Server" not in [alias.name for alias in node.names], path
                assert not (node.module or "").startswith("mcp.server"), path
        checked += 1
    assert checked > 100


def one_file_server(folder, source=ONE_FILE):
    (folder / "notes.py").write_text(source)
    return [sys.executable, str(folder / "notes.py")]


def test_a_one_file_server_has_the_guards_over_stdio(tmp_path):
    with on_pipes(one_file_server(tmp_path)) as wire:
        assert wire.call("count_words", text="a b")["content"][0]["text"] == "2"
        assert wire.call("count_words", text="a", extra=1)["isError"]
        wire.write(b"{broken\n")
        assert wire.read()["error"]["code"] == -32700


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "run", "env"),
    [
        (f"Options(auth_tokens=({TOKEN!r},))", 'server.run("streamable-http", port=0)', {}),
        ("None", "server.run()", {"MCP_TRANSPORT": "http", "MCP_AUTH_TOKEN": TOKEN}),
        (
            "Options(port=0)",
            "anyio.run(server.run_streamable_http_async)",
            {"MCP_AUTH_TOKEN": TOKEN},
        ),
    ],
)
def test_a_one_file_server_authenticates_over_http(tmp_path, options, run, env):
    source = ONE_FILE.replace('Server("notes")', f'Server("notes", {options})')
    source = "import anyio\nfrom handrail_core import Options\n" + source.replace(
        "server.run()", run
    )
    with listening(one_file_server(tmp_path, source), env) as server:
        assert post_call(server.url, "count_words", {"text": "a"}).status_code == 401
        assert post_call(server.url, "count_words", {"text": "a"}, TOKEN).status_code == 200


def test_what_would_serve_without_the_guards_is_refused():
    with pytest.raises(TypeError, match="token_verifier"):
        Server("s", token_verifier=object())
    with pytest.raises(TypeError, match="no authentication"):
        Server("s").streamable_http_app()
    with pytest.raises(TypeError, match="json_response"):
        Server("s").run("http", json_response=True)
    with pytest.raises(TypeError, match="tuple"):
        Options(auth_tokens="one-string")


def test_a_tools_own_resume_at_is_refused_by_name():
    def play(resume_at: int) -> str: ...

    with pytest.raises(TypeError, match=r"play\.resume_at clashes"):
        Server("s").add_tool(play, annotations=READS_LOCAL)


class Cat(BaseModel):
    lives: int


class Dog(BaseModel):
    tricks: int


@pytest.mark.parametrize("union", [int | str, Cat | Dog, list[int | bool], tuple[str, int]])
def test_a_union_that_the_schema_would_narrow_is_refused_by_name(union):
    def pick(choice: union) -> str: ...

    with pytest.raises(TypeError, match=r"pick\.choice is a union"):
        Server("s").add_tool(pick)


@pytest.mark.anyio
async def test_unions_that_one_schema_describes_work():
    server = Server("s")

    @server.tool()
    def pick(
        size: int | float,  # noqa: PYI041
        mode: Literal["a"] | Literal["b"],  # noqa: PYI030
        key: Annotated[int | str, WithJsonSchema({"type": "string"})],
    ) -> str:
        return f"{size} {mode} {key}"

    async with Client(server) as client:
        assert (await client.list_tools()).tools[0].input_schema["properties"] == {
            "size": {"type": "number"},
            "mode": {"type": "string", "enum": ["a", "b"]},
            "key": {"type": "string"},
        }
        assert await call(client, "pick", size=1.5, mode="b", key=7) == "1.5 b 7"


@pytest.mark.parametrize(
    "parameter",
    [option("--host"), click.argument("host"), click.option("--db", "port")],
    ids=range(3),
)
def test_a_commands_own_parameter_that_clashes_is_refused_by_name(parameter):
    with pytest.raises(TypeError, match=r"(host|port)' clashes"):
        server_command("handrail-core")(parameter(lambda *_, **__: None))


def test_a_command_needs_no_installed_distribution(monkeypatch):
    started = []
    monkeypatch.setattr(Server, "run", lambda server: started.append(server.name))
    monkeypatch.setattr("handrail_core.cli._tune_interpreter", lambda: None)
    monkeypatch.setattr("handrail_core.cli.log_to_stderr", lambda *_: None)

    @server_command("not-installed-anywhere")
    @option("--secrets")  # a field of Options, but not one of the shared options
    def main(options, secrets):
        return Server(secrets, options)

    assert CliRunner().invoke(main, ["--secrets", "mine"]).exit_code == 0
    assert started == ["mine"]


@pytest.mark.anyio
async def test_paged_rows_can_be_read_to_their_end():
    server = Server("s", Options(max_output=300))
    rows = [f"row {number}" for number in range(100)]

    @server.tool(annotations=READS_LOCAL)
    def listing(offset: int = 0) -> str:
        return paged(rows, offset, noun="row")

    async with Client(server) as client:
        assert (await call(client, "listing")).endswith("[85 more rows. Continue with offset=15.]")
        assert "\n".join(await read_pages(client, "listing")).split("\n") == rows
        assert "past the 100 rows" in await refused(client, "listing", offset=100)
