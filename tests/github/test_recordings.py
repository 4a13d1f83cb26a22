"""Real exchanges through the tools: a recording stands in for one of the fake's answers."""

import base64
import json
import re

import pytest

from tests.github.world import HERE, ISSUE, PULL
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio
AN_ISSUE, A_PULL = HERE | {"issue_number": ISSUE}, HERE | {"pullNumber": PULL}
A_PUSH = HERE | {"branch": "main", "message": "m", "files": [{"path": "a", "content": "b"}]}


def pull(method):
    return "pull_request_read", A_PULL | {"method": method}


def actions(tool, method):
    return f"actions_{tool}", HERE | {"method": method, "resource_id": "1"}


# A recording's name: the request that it answers, the call, and a field of it that must be shown.
CASES = {
    "get-actions-jobs-n": ("jobs/1$", *actions("get", "get_workflow_job"), "name"),
    "get-actions-runs": ("/runs$", *actions("list", "list_workflow_runs"), "workflow_runs.id"),
    "get-actions-runs-n": ("runs/1$", *actions("get", "get_workflow_run"), "head_branch"),
    "get-actions-runs-n-jobs": ("/jobs$", *actions("list", "list_workflow_jobs"), "jobs.id"),
    "get-branches": ("/branches$", "list_branches", HERE, "name"),
    "get-check-runs-n-annotations": ("/annotations$", "explain_ci_failure", A_PULL, "message"),
    "get-commits": ("/commits$", "list_commits", HERE, "commit.author.name"),
    "get-commits-sha": ("/commits/", "get_commit", HERE | {"sha": "a"}, "files.filename"),
    "get-commits-sha-check-runs": ("/check-runs$", *pull("get_check_runs"), "check_runs.name"),
    "get-commits-sha-status": ("/status$", *pull("get_status"), "statuses.context"),
    "get-compare-x": ("/compare/", "compare_refs", HERE | {"base": "a"}, "files.filename"),
    "get-contents": ("/contents/", "get_file_contents", HERE, "path"),
    "get-contents-x": ("/contents/", "get_file_contents", HERE, "sha"),
    "get-git-ref-x": ("/git/ref/", "get_tag", HERE | {"tag": "v"}, "object.sha"),
    "get-git-trees-sha": ("/git/trees/", "get_repository_tree", HERE, "tree.path"),
    "get-issues": ("/issues$", "list_issues", HERE, "number"),
    "get-issues-n": ("/issues/1$", "issue_read", AN_ISSUE, "title"),
    "get-issues-n-comments": ("/comments$", *pull("get_comments"), "id"),
    "get-labels": ("/labels$", "issue_read", AN_ISSUE | {"method": "get_labels"}, "name"),
    "get-notifications": ("/notifications$", "list_notifications", {}, "id"),
    "get-pulls": ("/pulls$", "list_pull_requests", HERE, "number"),
    "get-pulls-n": ("/pulls/2$", *pull("get"), "head.sha"),
    "get-pulls-n-comments": ("/comments$", *pull("get_review_comments"), "body"),
    "get-pulls-n-commits": ("/commits$", *pull("get_commits"), "commit.message"),
    "get-pulls-n-files": ("/files$", *pull("get_files"), "filename"),
    "get-pulls-n-reviews": ("/reviews$", *pull("get_reviews"), "user.login"),
    "get-readme": ("/contents/", "get_file_contents", HERE, "sha"),
    "get-releases": ("/releases$", "list_releases", HERE, "tag_name"),
    "get-releases-latest": ("/latest$", "get_latest_release", HERE, "tag_name"),
    "get-repo": ("/repos$", "create_repository", {"name": "n"}, "full_name"),
    "get-search-code": ("/search/", "search_code", {"query": "q"}, "items.path"),
    "get-search-issues": ("/search/", "search_issues", {"query": "q"}, "items.number"),
    "get-search-repositories": (
        "/search/",
        "search_repositories",
        {"query": "q"},
        "items.full_name",
    ),
    "get-tags": ("/tags$", "list_tags", HERE, "name"),
    "get-user": ("/user$", "get_me", {}, "login"),
    "paginate-issues": ("/issues$", "list_issues", HERE, "title"),
    "patch-issues-n": (
        "PATCH",
        "issue_write",
        AN_ISSUE | {"method": "update", "body": ""},
        "title",
    ),
    "patch-pulls-n": ("PATCH", "update_pull_request", A_PULL | {"body": ""}, "title"),
    "post-issues": ("POST", "issue_write", HERE | {"method": "create", "title": "t"}, "html_url"),
    "post-issues-n-comments": ("POST", "add_issue_comment", AN_ISSUE | {"body": "b"}, "id"),
    "post-issues-n-labels": ("/labels$", "issue_read", AN_ISSUE | {"method": "get_labels"}, "name"),
    "post-pulls": (
        "POST",
        "create_pull_request",
        HERE | {"title": "t", "head": "h", "base": "b"},
        "html_url",
    ),
    "post-pulls-n-reviews": (
        "POST",
        "pull_request_review_write",
        A_PULL | {"method": "create"},
        "id",
    ),
    "post-releases": ("/latest$", "get_latest_release", HERE, "tag_name"),
    "put-pulls-n-merge": ("PUT", "merge_pull_request", A_PULL, "sha"),
}
ERRORS = {401: "Denied", 403: "Denied", 404: "Not found", 409: "Conflict", 422: "Invalid input"}


def recordings(outside_data, name):
    """Those whose names match, also with an ending such as `-large` or `-2`."""
    paths = sorted((outside_data / "github").glob("*/*.json"))
    found = [
        json.loads(path.read_text("utf-8"))
        for path in paths
        if re.fullmatch(rf"{name}(-large|-\d)?", path.stem)
    ]
    assert found
    return found


def answer(recording):
    headers = {name: value for name, value in recording["headers"].items() if name != "link"}
    return Response(recording["status"], recording["body"], headers)


def values_at(value, path):
    if isinstance(value, list):
        return [each for item in value for each in values_at(item, path)]
    name, _, rest = path.partition(".")
    if not isinstance(value, dict) or value.get(name) is None:
        return []
    return values_at(value[name], rest) if rest else [str(value[name]).strip().splitlines()[0]]


@pytest.mark.parametrize("name", CASES)
async def test_each_item_of_a_recording_is_shown(client, hub, outside_data, name):
    request, tool, arguments, field = CASES[name]
    for recording in recordings(outside_data, name):
        body = recording["body"]
        hub.fault(request, answer(recording), times=2 if tool == "compare_refs" else 1)
        shown = await call(client, tool, **arguments)
        if tool == "list_issues":
            body = [item for item in body if "pull_request" not in item]
        assert (expected := values_at(body, field)) or not body
        assert not [value for value in expected if value not in shown]


@pytest.mark.usefixtures("repo")
@pytest.mark.parametrize("name", ["get-pulls-n-files", "get-commits-sha", "get-compare-x"])
async def test_patches_are_exact(connect, hub, outside_data, name):
    async with connect(max_output=1_000_000) as client:
        for recording in recordings(outside_data, name):
            body = recording["body"]
            files = body if isinstance(body, list) else body["files"]
            hub.fault("/files$", Response(200, files))
            diff = await call(client, "pull_request_read", **A_PULL, method="get_diff")
            plain = re.sub(r"^\d+", "", diff, flags=re.MULTILINE)
            assert all(file.get("patch", "") in plain for file in files)


async def test_errors(client, hub, outside_data):
    for recording in recordings(outside_data, "error-[45].*"):
        status, body = recording["status"], recording["body"]
        hub.fault("POST", answer(recording))
        problem = await refused(client, "add_issue_comment", **AN_ISSUE, body="b")
        is_limit = any(words in str(body).lower() for words in ("rate limit", "abuse"))
        assert problem.startswith("Rate limited" if is_limit else ERRORS.get(status, "Unavailable"))
        causes = values_at(body, "errors.message") or values_at(body, "errors.code")
        assert all(cause.rstrip(".") in problem for cause in causes + values_at(body, "message"))


async def test_logs(client, hub, outside_data):
    for recording in recordings(outside_data, "job-log-text"):
        hub.fault("/logs$", answer(recording))
        log = await call(client, "get_job_logs", **HERE, job_id=1)
        assert "\necho Hello from job" in log
        assert "2021-04-05T" not in log


async def test_the_steps_of_a_commit(client, hub, outside_data):
    steps = {
        "GET .*/git/blobs/": "get-git-blobs-sha",
        "POST .*/git/trees": "post-git-trees",
        "POST .*/git/commits": "post-git-commits",
        "PATCH": "patch-git-refs-x",
    }
    bodies = {}
    for request, name in steps.items():
        (recording,) = recordings(outside_data, name)
        bodies[name] = recording["body"]
        hub.fault(request, answer(recording))
    line = base64.b64decode(bodies["get-git-blobs-sha"]["content"]).decode()[:200]
    edit = {"path": "run.sh", "edits": [{"oldText": line, "newText": "x"}]}
    pushed = await call(client, "push_files", **A_PUSH | {"files": [edit]})
    assert bodies["post-git-commits"]["sha"] in pushed


async def test_the_remaining_writes(client, hub, repo, outside_data):
    hub.add_repo("o/empty")
    reply = {"commentId": repo.pulls[PULL]["_comments"][0]["id"], "body": "b"}
    for name, tool, arguments, field in (
        ("put-contents-x", "push_files", A_PUSH | {"repo": "empty"}, "commit.sha"),
        (
            "post-pulls-n-comments-n-replies",
            "add_reply_to_pull_request_comment",
            HERE | reply,
            "in_reply_to_id",
        ),
    ):
        (recording,) = recordings(outside_data, name)
        hub.fault("PUT|POST", answer(recording))
        assert values_at(recording["body"], field)[0] in await call(client, tool, **arguments)


async def test_graphql_failures(client, hub, outside_data):
    for recording in recordings(outside_data, "graphql"):
        hub.fault("graphql", answer(recording))
        causes = values_at(recording["body"], "errors.message")
        check = refused if causes else call
        shown = await check(client, "update_pull_request", **A_PULL, draft=True)
        assert (causes[0] if causes else "(draft)") in shown


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "expected"),
    [
        ("post-git-refs", "create_branch", HERE | {"branch": "b"}, "Made b from main"),
        ("put-pulls-n-update-branch", "update_pull_request_branch", A_PULL, "in the background"),
    ],
)
async def test_answers_that_are_only_a_yes(
    client, hub, outside_data, name, tool, arguments, expected
):
    hub.fault("POST|PUT", answer(*recordings(outside_data, name)))
    assert expected in await call(client, tool, **arguments)


async def test_redirects(client, hub, repo, outside_data):
    """Each recorded target is replaced by the fake's, so that nothing leaves loopback."""
    job, issue = next(iter(repo.logs)), f"{hub.api}/repositories/{repo.id}/issues/1"
    for name, target, tool, arguments, expected in (
        ("error-301", issue, "issue_read", AN_ISSUE, "Crash"),
        ("error-307", f"{issue}/comments", "add_issue_comment", AN_ISSUE | {"body": "b"}, "Added"),
        (
            "get-actions-jobs-n-logs",
            f"{hub.storage_url}/{job}",
            "get_job_logs",
            HERE | {"job_id": 1},
            "AssertionError",
        ),
    ):
        redirect = answer(*recordings(outside_data, name))
        redirect.headers["location"], redirect.body = target, redirect.body or b""
        hub.fault("", redirect)
        assert expected in await call(client, tool, **arguments)
