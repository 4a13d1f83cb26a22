import pytest
from mcp import Client

from handrail_core import Options
from handrail_core.testing import call, fake_api, read_pages, refused
from handrail_template.server import create_server
from handrail_template.wiki import Wiki

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


def search_api(path, query):
    if (path, query["q"]) != ("/search/page", "moons"):
        return None
    return {"pages": [{"title": f"Moon {number}", "description": "A moon"} for number in range(40)]}


@pytest.fixture
async def client():
    with fake_api(search_api) as url:
        async with Client(create_server(Wiki(url), Options(max_output=500))) as client:
            yield client


async def test_the_tool(client):
    assert await call(client, "add", a=0.1, b=0.2) == "0.3"


async def test_the_mapped_error(client):
    assert (await refused(client, "add", a=1e40, b=1)).endswith("Round the numbers first.")


async def test_a_long_reply_is_paged_with_nothing_lost(client):
    pages = await read_pages(client, "search_articles", query="moons")
    assert len(pages) > 1
    assert "\n".join(pages).splitlines() == [f"Moon {number} (A moon)" for number in range(40)]


async def test_the_apis_error(client):
    assert (await refused(client, "search_articles", query="suns")).startswith("Not found: ")


async def test_the_resource(client):
    result = await client.read_resource("greeting://world")
    assert result.contents[0].text == "Hello, world!"


async def test_the_prompt(client):
    result = await client.get_prompt("add_up", {"amounts": "1, 2, 3"})
    assert result.messages[0].content.text.endswith("1, 2, 3")
