"""What real hosts do to calls and replies. tests/hosts runs the hosts themselves."""

import subprocess

import pytest
from mcp import Client
from mcp.types import Implementation

from handrail_core import READS_LOCAL, Options, Server
from handrail_core.testing import call, read_pages, refused
from tests.shared.sample_server import create_server
from tests.support.clients import over_http
from tests.support.processes import SAMPLE, Wire, listening

pytestmark = pytest.mark.anyio
CLINE = Implementation(name="@cline/core", version="1")
N8N = {"toolCallId": "1", "sessionId": "2", "action": "send", "chatInput": "hi", "tool": "echo"}


@pytest.mark.parametrize("added", [{"wait_for_previous": True}, N8N])
async def test_a_hosts_own_arguments_are_dropped(added):
    async with Client(create_server()) as client:
        assert await call(client, "echo", text="a", **added) == "a"
        assert await call(client, "edit", edits=[], **added) == "did None: "
        assert "'dryRun'" in await refused(client, "edit", edits=[], dryRun=True, **added)


async def test_n8ns_ordinary_words_count_only_with_its_call_id():
    async with Client(create_server()) as client:
        assert "unknown argument 'action'" in await refused(client, "echo", text="a", action="x")


async def test_a_declared_argument_is_kept():
    server = Server("s")

    @server.tool()
    def act(action: str, wait_for_previous: bool) -> str:
        return f"{action} {wait_for_previous}"

    async with Client(server) as client:
        assert await call(client, "act", wait_for_previous=True, **N8N) == "send True"


async def test_a_note_names_only_a_declared_parameter():
    async with Client(create_server()) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    assert schemas["echo"]["properties"]["resume_at"] == {"type": "integer"}
    assert "resume_at" not in schemas["echo"]["required"]
    assert "resume_at" not in schemas["edit"]["properties"]


async def test_a_cut_reply_says_so_in_its_meta():
    async def is_flagged(tool, **arguments):
        return ((await client.call_tool(tool, arguments)).meta or {}).get("handrail/truncated")

    async with Client(create_server(Options(max_output=300))) as client:
        assert await is_flagged("echo", text="a\n", times=200)
        assert await is_flagged("edit", edits=[{"old": "a" * 400}])
        assert not await is_flagged("echo", text="a\n", times=200, resume_at=300)
        assert not await is_flagged("echo", text="a")


async def test_a_page_has_few_enough_lines_unless_the_size_was_raised():
    async with Client(create_server()) as client:
        pages = await read_pages(client, "echo", text="a\n", times=5_000)
    assert [len(page.splitlines()) for page in pages] == [1_897, 1_897, 1_206]
    async with Client(create_server(Options(max_output=40_000))) as client:
        assert await call(client, "echo", text="a\n", times=5_000) == "a\n" * 5_000


async def assert_pages_fit_cline(client):
    text = '"' * 99 + "\n"
    assert (
        len((await client.call_tool("echo", {"text": text, "times": 99})).model_dump_json()) < 8_000
    )
    pages = await read_pages(client, "echo", text=text, times=99)
    assert [len(page.splitlines()) for page in pages] == [37, 37, 25]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_pages_fit_cline(mode):
    async with Client(create_server(), client_info=CLINE, mode=mode) as client:
        await assert_pages_fit_cline(client)


@pytest.mark.slow
async def test_pages_fit_cline_over_http_and_other_hosts_keep_theirs():
    with listening(SAMPLE) as server:
        for mode in ("auto", "legacy"):
            async with over_http(server.url, client_info=CLINE, mode=mode) as client:
                await assert_pages_fit_cline(client)
            async with over_http(server.url, mode=mode) as client:
                assert len(await call(client, "echo", text="x", times=20_000)) == 20_000


async def test_a_call_from_the_program_itself_has_no_host():
    server = Server("s")
    server.add_tool(lambda: "a", name="a", annotations=READS_LOCAL)
    assert (await server.call_tool("a", {})).content[0].text == "a"


@pytest.mark.slow
def test_a_stderr_that_nobody_reads_stops_nothing():
    pipe = subprocess.PIPE
    with subprocess.Popen(SAMPLE, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        wire = Wire(process, "2025-11-25")
        wire.open()
        for _ in range(1_100):  # each logs a traceback
            assert wire.call("misbehave", how="a bug")["isError"]
        process.terminate()
        assert process.wait(30) == 0
