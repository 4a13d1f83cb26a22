"""A day's work on the installed executable."""

import os

import pytest

from tests.github.launch import environment
from tests.github.world import HERE, PULL
from tests.support.clients import call, installed

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_read_a_pull_request_and_open_an_issue(hub, repo, mode):
    async with installed("github", "stdio", env=environment(hub), mode=mode) as client:
        assert "#2|open|Spell numbers out" in await call(client, "list_pull_requests", **HERE)
        pull = HERE | {"pullNumber": PULL}
        reviews = await call(client, "pull_request_read", **pull, method="get_reviews")
        diff = await call(client, "pull_request_read", **pull, method="get_diff")
        made = await call(client, "issue_write", **HERE, method="create", title="Add a test")
    assert "bob requested changes 2027-01-02: Please add a test." in reviews
    assert "\n10-line 10\n10+line ten\n" in diff
    assert made.startswith("Created #3 Add a test (open)")
    assert repo.issues[3]["title"] == "Add a test"


@pytest.mark.skipif(
    os.environ.get("HANDRAIL_LIVE") != "1", reason="HANDRAIL_LIVE=1 asks the real GitHub"
)
async def test_live():
    there = {"owner": "octocat", "repo": "Hello-World"}
    token = {"GITHUB_TOKEN": os.environ.get("GITHUB_TOKEN", "")}
    async with installed("github", "--read-only", env=token) as client:
        assert "Hello World" in await call(client, "get_file_contents", **there, path="README")
        assert "master|" in await call(client, "list_branches", **there)
        first = (await call(client, "list_pull_requests", **there)).splitlines()[1]
        number = int(first.partition("|")[0].removeprefix("#"))
        assert "checks: " in await call(client, "pull_request_read", **there, pullNumber=number)
