from contextlib import contextmanager

from tests.support.clients import Launch


@contextmanager
def launch(_folder):
    yield Launch("add", {"a": 20, "b": 22}, "42")
