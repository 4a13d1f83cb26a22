"""The fake is held to others' word: GitHub's descriptions, and a client that we did not write."""

import json
from email.message import Message

import jsonschema
import pytest
from github import Auth, Github, InputGitTreeElement

from tests.github.fake import TOKEN
from tests.github.fake.hub import Exchange
from tests.github.world import APP, HERE, ISSUE, PULL
from tests.support.clients import call
from tests.support.web import Request, Response

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("request_line", "body", "answer"),
    [
        ("GET /api/v3/repos/o/a/nothing", None, {}),
        ("GET /api/v3/repos/o/a/pulls?author=me", None, []),
        ("GET /api/v3/repos/o/a/pulls?state=OPEN", None, []),
        ("GET /api/v3/repos/o/a/pulls/1", None, {"number": "1"}),
        ("GET /api/v3/repos/o/a/pulls/1", None, {"invented": 1}),
        ("PUT /api/v3/repos/o/a/pulls/1/merge", {"method": "squash"}, {}),
        ("POST /api/v3/repos/o/a/pulls/1/reviews/2/events", {"body": "No event"}, {}),
        ("POST /api/graphql", {"query": "{ viewer { nothing } }", "variables": {}}, {}),
    ],
)
def test_the_description_catches_what_is_wrong(description, request_line, body, answer):
    """Every other test's exchanges go through the same check, in the `hub` fixture."""
    if not description:
        pytest.skip("HANDRAIL_TOOLS does not name the folder with GitHub's descriptions")
    request = Request(*request_line.split(), Message(), json.dumps(body).encode() if body else b"")
    with pytest.raises((AssertionError, jsonschema.ValidationError)):
        description.check(Exchange(request, 0, Response(200, answer)))


@pytest.fixture
def theirs(hub, repo):  # noqa: ARG001  (the repository must be there)
    unhurried = {"seconds_between_requests": None, "seconds_between_writes": None}
    with Github(auth=Auth.Token(TOKEN), base_url=hub.api, retry=None, **unhurried) as github:
        yield github.get_repo("o/a")


async def test_pygithub_reads_what_the_server_wrote(client, repo, theirs):
    for _ in range(70):
        repo.add_issue("Filler")
    edits = [{"oldText": "line 30\n", "newText": "thirty\n"}]
    change = {"branch": "b", "message": "Thirty", "files": [{"path": "src/app.py", "edits": edits}]}
    await call(client, "push_files", **HERE, **change)
    await call(client, "create_pull_request", **HERE, title="Thirty", head="b", base="main")
    comments = [{"path": "src/app.py", "line": 30, "body": "Why?"}]
    review = {"pullNumber": 73, "method": "create", "event": "COMMENT", "comments": comments}
    await call(client, "pull_request_review_write", **HERE, **review)

    assert [issue.number for issue in theirs.get_issues()] == list(range(73, 0, -1))
    content = theirs.get_contents("src/app.py", "b").decoded_content
    assert content == APP.replace("line 30\n", "thirty\n").encode()
    pull = theirs.get_pull(73)
    assert [(f.filename, f.additions) for f in pull.get_files()] == [("src/app.py", 1)]
    assert [(c.line, c.body) for c in pull.get_review_comments()] == [(30, "Why?")]
    assert [review.state for review in pull.get_reviews()] == ["COMMENTED"]
    assert [commit.commit.message for commit in pull.get_commits()] == ["Thirty"]


async def test_the_server_reads_what_pygithub_wrote(client, repo, theirs):
    theirs.get_issue(ISSUE).create_comment("From another client")
    assert "From another client" in await call(client, "issue_read", **HERE, issue_number=ISSUE)
    assert theirs.get_pull(PULL).merge().merged
    assert "merged by octo" in await call(client, "pull_request_read", **HERE, pullNumber=PULL)

    # With no base tree, as on GitHub, every other file goes.
    tree = theirs.create_git_tree([InputGitTreeElement("only", "100644", "blob", "x")])
    commit = theirs.create_git_commit("Only", tree, [theirs.get_git_commit(repo.git.find("main"))])
    theirs.create_git_ref("refs/heads/only", commit.sha)
    assert await call(client, "get_file_contents", **HERE, ref="only") == "only 1"
