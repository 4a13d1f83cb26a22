import pytest
from mcp import Client

from handrail_core.http import client as http_client
from handrail_weather.nws.client import NwsClient
from handrail_weather.server import create_server
from tests.support.web import web_server
from tests.weather.samples import clare


@pytest.fixture
def replay():
    return clare()


@pytest.fixture
def server(replay, monkeypatch):
    monkeypatch.setattr(http_client, "RETRY_WAITS", (0, 0))
    with web_server(replay) as url:
        yield create_server(NwsClient(url, clock=lambda: replay.now))


@pytest.fixture
async def client(server):
    async with Client(server) as client:
        yield client
