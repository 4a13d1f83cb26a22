from contextlib import contextmanager

from handrail_core.testing import fake_api
from tests.support.clients import Launch


@contextmanager
def launch(_folder):
    with fake_api(lambda _path, _query: {"pages": []}) as url:
        yield Launch("add", {"a": 20, "b": 22}, "42", args=["--api-url", url])
