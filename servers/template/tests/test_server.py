import pytest
from mcp import Client

from handrail_template.server import create_server

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client():
    async with Client(create_server()) as client:
        yield client


async def test_the_tool(client):
    result = await client.call_tool("add", {"a": 0.1, "b": 0.2})
    assert result.content[0].text == "0.3"


async def test_the_mapped_error(client):
    result = await client.call_tool("add", {"a": 1e40, "b": 1})
    assert result.is_error
    assert result.content[0].text.endswith("Round the numbers first.")


async def test_the_resource(client):
    result = await client.read_resource("greeting://world")
    assert result.contents[0].text == "Hello, world!"


async def test_the_prompt(client):
    result = await client.get_prompt("add_up", {"amounts": "1, 2, 3"})
    assert result.messages[0].content.text.endswith("1, 2, 3")
