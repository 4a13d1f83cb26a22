import threading
import time

import pytest

from tests.github.fake import TOKEN
from tests.github.world import HERE, ISSUE, PULL
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio
ONE = HERE | {"issue_number": ISSUE}
SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "4102444800"}


@pytest.mark.parametrize("answer", [Response(502, "<html>"), Response(200, "<html>"), None])
async def test_a_write_is_never_sent_twice(client, hub, repo, answer):
    hub.fault("POST", answer, after_effect=True)
    problem = await refused(client, "add_issue_comment", **ONE, body="Once")
    assert "outcome is unknown" in problem
    assert "issue_read (get_comments)" in problem
    assert len(hub.writes) == len(repo.issues[ISSUE]["_comments"]) == 1


async def test_a_mutation_that_times_out_within_github(client, hub):
    failure = {"errors": [{"message": "Something went wrong while executing your query."}]}
    hub.fault("POST .*graphql", Response(200, failure), after_effect=True)
    problem = await refused(client, "update_pull_request", **HERE, pullNumber=PULL, draft=True)
    assert "outcome is unknown" in problem
    assert len(hub.writes) == 1


@pytest.mark.usefixtures("repo")
async def test_a_write_that_outlasts_the_call(connect, hub):
    given_up = threading.Event()
    hub.fault("POST", lambda: given_up.wait(30))
    async with connect(timeout=1) as client:
        problem = await refused(client, "add_issue_comment", **ONE, body="Once")
    given_up.set()
    assert problem.startswith("Timed out")
    assert "outcome is unknown" in problem
    assert len(hub.writes) <= 1


async def test_a_read_is_tried_again(client, hub):
    hub.fault("issues/1$", Response(503, "<html>"), times=2)
    assert "Crash" in await call(client, "issue_read", **ONE)
    hub.fault("issues/1$", Response(503, "<html>"), times=3)
    assert (await refused(client, "issue_read", **ONE)).startswith("Unavailable")


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Response(403, {"message": "API rate limit exceeded"}, SPENT), "2100-01-01 00:00:00 UTC"),
        (Response(429, {}, SPENT), "2100-01-01 00:00:00 UTC"),
        (Response(403, {"message": "Slow down"}, {"retry-after": "60"}), "in 60 s"),
        (Response(403, {"message": "A secondary rate limit"}), "at least a minute"),
    ],
)
@pytest.mark.parametrize("tool", ["list_issues", "get_job_logs"])
async def test_a_rate_limit_returns_at_once(client, hub, answer, advice, tool):
    hub.fault("GET", answer)
    problem = await refused(client, tool, **HERE, **{} if tool == "list_issues" else {"job_id": 1})
    assert problem.startswith("Rate limited")
    assert advice in problem
    assert len(hub.log) == 1


async def test_graphql_reports_its_limit_under_200(client, hub):
    limited = {"errors": [{"type": "RATE_LIMITED", "message": "Spent"}]}
    hub.fault("graphql", Response(200, limited, SPENT | {"x-ratelimit-reset": int(time.time())}))
    problem = await refused(client, "update_pull_request", **HERE, pullNumber=PULL, draft=True)
    assert problem.startswith("Rate limited")


async def test_the_token_is_blamed_only_when_it_is_the_cause(client, hub):
    needs = {"x-accepted-github-permissions": "issues=write"}
    hub.fault("contents", Response(404, {"message": "Not Found"}, needs))
    problem = await refused(client, "get_file_contents", **HERE, path="REDME.md")
    assert "o/a has no 'REDME.md'" in problem
    assert "token" not in problem
    assert "private" in await refused(client, "get_file_contents", owner="o", repo="typo")

    hub.fault("POST", Response(403, {"message": "Repository was archived so is read-only."}, needs))
    problem = await refused(client, "add_issue_comment", **ONE, body="x")
    assert "unarchives" in problem
    assert "permission" not in problem

    hub.fault("POST", Response(403, {"message": "Resource not accessible by integration"}, needs))
    assert "permission issues=write" in await refused(client, "add_issue_comment", **ONE, body="x")


async def test_etags_save_the_quota_and_hide_no_change(client, hub, repo):
    first = await call(client, "issue_read", **ONE)
    assert await call(client, "issue_read", **ONE) == first
    repo.issues[ISSUE]["title"] = "Renamed"
    assert "Renamed" in await call(client, "issue_read", **ONE)
    issue = [each for each in hub.log if each.request.path.endswith("/1")]
    assert [each.response.status for each in issue] == [200, 304, 200]
    sent = hub.log[0].request.headers
    assert sent["x-github-api-version"] == "2022-11-28"
    assert sent["user-agent"].startswith("handrail-github/")


@pytest.mark.parametrize("tool", ["issue_read", "add_issue_comment"])
async def test_the_token_follows_no_redirect_abroad(client, hub, tool):
    hub.fault("issues", Response(307, b"", {"location": f"{hub.storage_url}/1"}))
    await refused(client, tool, **ONE, **{} if tool == "issue_read" else {"body": "x"})
    assert not hub.storage_log


async def test_the_token_is_in_no_reply(client, hub):
    hub.fault("GET", Response(401, {"message": f"Bad credentials {TOKEN}"}))
    problem = await refused(client, "get_me")
    assert TOKEN not in problem
    assert "GITHUB_PERSONAL_ACCESS_TOKEN" in problem


@pytest.mark.parametrize("body", [{}, [], [None, 1], {"user": None, "labels": 7, "number": None}])
@pytest.mark.parametrize("tool", ["issue_read", "list_issues", "list_releases", "list_commits"])
async def test_odd_replies_are_no_bug(client, hub, tool, body):
    hub.fault("GET", Response(200, body))
    assert await call(client, tool, **ONE if tool == "issue_read" else HERE)


async def test_an_argument_too_long_for_a_url(client):
    problem = await refused(client, "get_file_contents", **HERE, ref="x" * 70_000)
    assert problem.startswith("Invalid input")
