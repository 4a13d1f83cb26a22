from contextlib import contextmanager

from tests.github.fake import TOKEN, serving
from tests.github.world import HERE, PULL, populate
from tests.support.clients import Launch


def environment(hub):
    return {"GITHUB_HOST": hub.url, "GITHUB_PERSONAL_ACCESS_TOKEN": TOKEN}


@contextmanager
def launch(folder):
    with serving(folder) as hub:
        populate(hub)
        arguments = HERE | {"pullNumber": PULL, "method": "get_reviews"}
        yield Launch("pull_request_read", arguments, "alice approved", ["stdio"], environment(hub))
