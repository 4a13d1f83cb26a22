"""What `Server` adds to every call, through the SDK's in-memory client."""

import json
import re
import stat
import sys

import pytest
from mcp import Client, MCPError
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError

from handrail_core import InvalidInputError, Options, Server, UnavailableError
from tests.shared.sample_server import create_server
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["auto", "legacy"])
def connect(request):
    return lambda **options: Client(create_server(Options(**options)), mode=request.param)


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def test_descriptions_are_not_indented(connect):
    async with connect() as client:
        echo = (await client.list_tools()).tools[0]
    assert echo.description == "Say it back.\n\nOn a second, indented line."
    assert echo.output_schema is None


@pytest.mark.parametrize("edits", ['[{"old": "a"}]', ['{"old": "a"}'], [{"old": "a", "new": None}]])
async def test_what_hosts_do_to_values_is_undone(connect, edits):
    async with connect() as client:
        assert await call(client, "edit", edits=edits, dry_run=None) == "did None: a"


async def test_text_that_looks_like_json_stays_text(connect):
    async with connect() as client:
        assert await call(client, "echo", text="[1, null]") == "[1, null]"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "edits: is required."),
        ({"edits": "a"}, "edits: should be a valid list."),
        ({"edits": [{"old": 1}]}, "edits[0].old: should be a valid string."),
        ({"edits": [], "mode": "b"}, "mode: should be 'a'."),
        (
            {"edits": [{"old": "a", "New": "b"}]},
            "unknown argument 'edits[0].New'; nothing was done.\nDid you mean 'new'?",
        ),
        (
            {"edits": [], "zzz": 1},
            "unknown argument 'zzz'; nothing was done.\nChoose from: edits, dry_run, mode.",
        ),
    ],
)
async def test_a_bad_argument_gets_a_plain_line(connect, arguments, expected):
    async with connect() as client:
        assert await refused(client, "edit", **arguments) == f"Invalid input: {expected}"


async def test_a_flag_is_not_a_number(connect):
    async with connect() as client:
        assert "should be a number" in await refused(client, "echo", text="a", times=True)


async def test_an_os_error_is_mapped(connect):
    async with connect() as client:
        assert (await refused(client, "misbehave", how="os")).startswith("Not found: ")


@pytest.mark.parametrize("how", ["an inner detail", "model"])
async def test_a_bug_is_logged_and_not_shown(connect, caplog, how):
    async with connect() as client:
        message = await refused(client, "misbehave", how=how)
    assert message.startswith("Failed: a bug in the server")
    assert how not in message
    assert "Traceback" in caplog.text


async def test_a_drivers_error_is_translated_and_the_sdks_own_is_shown():
    server = Server("s", translate=lambda e: UnavailableError("down") if e.args == (1,) else None)

    @server.tool()
    def fail(driver: bool) -> str:
        raise LookupError(1) if driver else ToolError("as the SDK teaches")

    async with Client(server) as client:
        assert await refused(client, "fail", driver=True) == "Unavailable: down"
        assert await refused(client, "fail", driver=False) == "Failed: as the SDK teaches"


async def test_resources_and_prompts_fail_with_the_cause(connect):
    async with connect() as client:
        for request, message in [
            (client.read_resource("none://x"), "Unknown resource"),
            (client.get_prompt("summarise", {"name": "lost"}), "the note is lost"),
            (client.get_prompt("summarise"), "Missing required"),
            (client.get_prompt("other"), "Unknown prompt"),
        ]:
            with pytest.raises(MCPError, match=message) as raised:
                await request
            assert raised.value.code == -32602


async def test_a_call_stops_at_its_deadline(connect):
    async with connect(timeout=0.05) as client:
        assert (await refused(client, "wait", seconds=600)).startswith("Timed out: ")


async def test_a_cut_reply_can_be_read_to_its_end(connect):
    line, pages, more = "é" * 30 + "\n", [], {}
    async with connect(max_output=1000) as client:
        while True:
            reply = await call(client, "echo", text=line, times=100, **more)
            assert len(reply.encode()) <= 1000
            note = re.search(r"\[\d+ more lines\. Continue with (\w+)=(\d+)\.\]$", reply)
            pages.append(reply[: note and note.start()])
            if not note:
                break
            more = {note[1]: int(note[2])}
        assert "should be the number" in await refused(client, "echo", text="a", resume_at="x")
    assert "".join(pages) == line * 100
    assert all(page.endswith("\n") for page in pages)


async def test_a_write_is_never_offered_for_repeating(connect):
    async with connect(max_output=300) as client:
        reply = await call(client, "edit", edits=[{"old": "x" * 50}] * 20)
        assert reply.endswith("[19 more lines did not fit --max-output.]")
        assert "unknown argument" in await refused(client, "edit", edits=[], resume_at=5)


async def test_the_cap_holds_over_several_blocks_and_spares_images():
    server = Server("s", Options(max_output=300))

    @server.tool()
    def many() -> list:
        return ["x" * 80] * 10 + [Image(data=b"1" * 1000, format="png")]

    async with Client(server) as client:
        text, image = (await client.call_tool("many")).content
    assert len(text.text) <= 300
    assert image.type == "image"


async def test_secrets_are_masked_in_every_kind_of_reply():
    options = Options()
    options.secrets.add("s3cr3t-value")
    async with Client(create_server(options)) as client:
        assert await call(client, "echo", text="a s3cr3t-value") == "a ***"
        assert (await client.read_resource("note://s3cr3t-value")).contents[0].text == "note ***"
        prompt = await client.get_prompt("summarise", {"name": "s3cr3t-value"})
        assert prompt.messages[0].content.text == "Summarise note ***"
        assert "'***'" in await refused(client, "echo", **{"s3cr3t-value": 1})


async def test_read_only_mode_hides_and_refuses_writes(connect):
    async with connect(read_only=True) as client:
        assert "edit" not in await tool_names(client)
        with pytest.raises(MCPError, match="--read-only"):
            await client.call_tool("edit", {"edits": []})


async def test_tools_can_be_chosen_and_excluded(connect):
    async with connect(tools=("e*", "wait"), exclude_tools=("edit",)) as client:
        assert await tool_names(client) == ["echo", "wait"]
        with pytest.raises(MCPError, match="--exclude-tools"):
            await client.call_tool("edit", {"edits": []})


def test_a_filter_that_names_no_tool_is_refused():
    with pytest.raises(InvalidInputError, match="Did you mean 'edit'"):
        create_server(Options(exclude_tools=("edits",))).check_tool_filter()


async def test_the_audit_log_has_a_private_line_for_each_request(connect, tmp_path):
    path = tmp_path / "audit.jsonl"
    async with connect(audit_log=path) as client:
        await call(client, "echo", text="postgres://u:hunter2@db\n" + "x" * 5000)
        await refused(client, "echo", password="hunter2")
        await client.read_resource("note://a")
    echoed, failed, read = map(json.loads, path.read_text().splitlines())
    assert (echoed["tool"], echoed["outcome"]) == ("echo", "OK")
    assert echoed["arguments"]["text"].startswith("postgres://u:***@db\nxx")
    assert len(echoed["arguments"]["text"]) < 2100
    assert failed["outcome"].startswith("Invalid input")
    assert read["resource"] == "note://a"
    assert "hunter2" not in path.read_text()
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
