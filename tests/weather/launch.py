from contextlib import contextmanager
from datetime import datetime

from tests.support.clients import Launch
from tests.support.web import web_server
from tests.weather.samples import NOW, clare


@contextmanager
def launch(_folder):
    with web_server(clare(datetime.now(NOW.tzinfo))) as url:
        yield Launch("get_forecast", {"place": "Clare, MI"}, "high 32°F", args=["--api-url", url])
