"""Whether a pull request can merge, in every state that GitHub describes, and the merge itself."""

import itertools
import json
import re

import pytest

from handrail_github.operations.pull_requests import merging
from tests.github.world import HERE, PULL
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio

ONE = HERE | {"pullNumber": PULL}
PASSING = ("success", "neutral", "skipped")
NO_CHECKS = Response(
    403,
    {"message": "Resource not accessible by personal access token"},
    {"x-accepted-github-permissions": "checks=read"},
)


@pytest.fixture
def green(repo):
    """The pull request with no CI but a CLA status that has passed."""
    repo.runs.clear()
    repo.checks.clear()
    repo.statuses.append({"context": "cla", "state": "success", "_sha": repo.head_of(PULL)})
    repo.pulls[PULL]["_detail"]["mergeable_state"] = "clean"
    return repo


@pytest.fixture
def described(description):
    if not description:
        pytest.skip("HANDRAIL_TOOLS does not name the folder with GitHub's descriptions")
    return description


async def line(client, label):
    picture = await call(client, "pull_request_read", **ONE)
    return re.search(rf"^{label}: (.*)", picture, re.MULTILINE)[1]


async def is_green(client):
    shown = await call(client, "pull_request_read", **ONE, method="get_status")
    return shown.startswith("checks: success")


def rule(kind, **parameters):
    return {"type": kind} | ({"parameters": parameters} if parameters else {})


@pytest.mark.parametrize(
    ("conclusion", "expected"),
    [
        ("action_required", "awaits approval (1 awaits approval, 1 success); awaits approval: CI"),
        ("startup_failure", "failure (1 startup_failure, 1 success); failed: CI"),
        (None, "pending (1 in_progress, 1 success); unfinished: CI"),
        ("invented_next_year", "unknown (1 invented_next_year, 1 success); unknown: CI"),
    ],
)
async def test_a_run_with_no_checks_counts(client, green, conclusion, expected):
    green.add_run("fix/words", conclusion)
    assert (await line(client, "checks")).startswith(expected)
    why = await call(client, "explain_ci_failure", **ONE)
    assert f"checks: {expected.partition(';')[0]}" in why
    assert "Nothing has failed." not in why


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["check-run", "workflow-run"])
async def test_no_described_state_is_wrongly_a_success(client, green, described, kind):
    run = green.add_run("fix/words", "success")
    green.add_job(run, "test", "success")
    if kind == "check-run":
        item = green.checks[0]
        statuses = described.enum(kind, "status")
        conclusions = [*described.enum(kind, "conclusion"), None]
    else:  # A run's fields are described as any string. Its suite has the same states.
        item = green.runs[run]
        statuses = [*described.graphql_enum("CheckStatusState"), "action_required", "new", None]
        conclusions = [*described.graphql_enum("CheckConclusionState"), "new", None]

    for status, conclusion in itertools.product(statuses, conclusions):
        item.update(status=status, conclusion=conclusion)
        has_passed = status in ("completed", None) and conclusion in PASSING
        assert await is_green(client) == has_passed, (status, conclusion)


async def test_no_state_of_a_status_is_wrongly_a_success(client, green, described):
    green.statuses.append(status := green.statuses[0] | {"context": "ci", "description": None})
    for status["state"] in [*described.graphql_enum("StatusState"), "new", ""]:
        assert await is_green(client) == (status["state"] == "success")


async def test_every_state_of_a_merge(client, repo, described):
    detail = repo.pulls[PULL]["_detail"]
    for state in [*described.graphql_enum("MergeStateStatus"), "new"]:
        for mergeable in (True, False, None):
            detail.update(mergeable=mergeable, mergeable_state=state)
            is_possible = mergeable is True and state in ("clean", "has_hooks", "unstable")
            assert (await line(client, "merge")).startswith("possible") == is_possible
    detail.update(mergeable=True, mergeable_state="clean", draft=True)
    assert await line(client, "merge") == "not while it is a draft"


async def test_fields_that_may_be_null(client, hub, green):
    run = green.add_run("fix/words", "startup_failure")
    green.runs[run].update(name=None, head_branch=None, status=None)
    green.add_job(green.add_run("fix/words", workflow=2), "test", "failure")
    green.checks[0].update(check_suite=None, html_url=None, details_url=None, app=None)
    green.pulls[PULL]["_reviews"][0].update(user=None, commit_id=None)
    green.add_comment(PULL, "Gone.")["user"] = None
    picture = await call(client, "pull_request_read", **ONE)
    assert "failed: test, .github/workflows/ci.yml" in picture
    assert "ghost approved 2027-01-02 (on an earlier commit)" in picture
    assert "# test: failure" in await call(client, "explain_ci_failure", **ONE)

    for fork, expected in ((None, "a deleted fork"), ({"full_name": "c/b"}, "the fork c/b")):
        pull = {"number": PULL, "head": {"ref": "x", "sha": green.head_of(PULL), "repo": fork}}
        hub.fault("pulls/2$", Response(200, pull))
        assert f"\nx of {expected} -> " in await call(client, "pull_request_read", **ONE)


async def test_just_after_a_push(client, repo):
    repo.git.commit("fix/words", {"new": "x"})
    assert await line(client, "checks") == "nothing has reported yet"
    assert "has failed" not in await call(client, "explain_ci_failure", **ONE)


async def test_each_branch_of_one_commit_has_its_own_result(client, repo):
    repo.git.run("branch", "copy", "main")
    repo.add_job(repo.add_run("main"), "deploy", "failure")
    repo.add_job(repo.add_run("copy", "success"), "deploy", "success")
    assert "# deploy: failure" in await call(client, "explain_ci_failure", **HERE)
    assert "checks: success" in await call(client, "explain_ci_failure", **HERE, branch="copy")
    by_sha = await call(client, "explain_ci_failure", **HERE, branch=repo.git.find("main"))
    assert "checks: failure" in by_sha


async def test_a_skipped_run_does_not_replace_a_failed_one(client, repo):
    repo.add_job(repo.add_run("fix/words", "skipped"), "test", "skipped")
    assert (await line(client, "checks")).startswith("failure")


async def test_a_fine_grained_token_gets_its_answer_from_the_runs(client, hub, green):
    hub.fault("check-runs", NO_CHECKS, times=9)
    assert (await line(client, "checks")).startswith("unknown")
    green.add_job(green.add_run("fix/words", "success"), "test", "success")
    green.protection = {"contexts": ["test"]}
    picture = await call(client, "pull_request_read", **ONE)
    assert "checks: success (2 success)\n[This is from the workflow runs" in picture
    assert "permission" not in picture
    green.pulls[PULL]["_detail"]["mergeable_state"] = "unstable"  # another app's check has failed
    assert not await is_green(client)


@pytest.mark.parametrize("unread", ["/status$", "actions/runs$", "check-runs$", "a/branches/"])
async def test_what_was_not_read_has_not_passed(client, hub, green, unread):
    green.add_job(green.add_run("fix/words", "success"), "test", "success")
    assert await is_green(client)
    hub.fault(unread, Response(400, {"message": "No"}))
    assert not await is_green(client)


async def test_required_checks_that_have_not_reported(client, green):
    green.pulls[PULL]["_detail"]["mergeable_state"] = "blocked"
    green.protection = {"enforcement_level": "everyone", "contexts": ["cla", "build"]}
    green.add_job(green.add_run("fix/words", "success"), "scan", "success")
    green.checks[0]["app"] = {"id": 1}
    from_another_app = {"context": "scan", "integration_id": 2}
    green.rules = [rule("required_status_checks", required_status_checks=[from_another_app])]
    checks = await line(client, "checks")
    assert checks == "pending (2 success, 2 not reported); required, and not reported: scan, build"
    assert await line(client, "merge") == (
        "blocked; required check scan (not reported); required check build (not reported)"
    )


@pytest.mark.parametrize(
    ("rules", "decision", "expected"),
    [
        ([rule("pull_request", required_approving_review_count=2)], None, "it needs 2 approvals"),
        ([rule("pull_request", require_code_owner_review=True)], "REVIEW_REQUIRED", "code owners"),
        ([], "CHANGES_REQUESTED", "a reviewer has requested changes"),
        ([rule("pull_request", required_review_thread_resolution=True)], None, "1 thread must be"),
        ([rule("required_signatures")], "APPROVED", "blocked; 1 commit must be signed"),
        ([rule("required_deployments")], None, "may not be met: required_deployments"),
        ([rule("deletion")], None, "does not show this token which rule"),
    ],
)
async def test_the_rule_that_blocks_is_named(client, green, rules, decision, expected):
    green.pulls[PULL]["_detail"]["mergeable_state"] = "blocked"
    green.pulls[PULL]["_facts"]["reviewDecision"] = decision
    green.rules = rules
    assert expected in await line(client, "merge")


async def test_branch_protection_and_the_queue(client, green):
    pull = green.pulls[PULL]
    pull["_detail"]["mergeable_state"] = "blocked"
    protection = {
        "requiredApprovingReviewCount": None,
        "requiresCodeOwnerReviews": False,
        "requiresConversationResolution": True,
        "requiresSignatures": False,
        "viewerCanPush": True,
    }
    pull["_facts"]["baseRef"] = {"refUpdateRule": protection}
    assert await line(client, "merge") == "blocked; 1 thread must be resolved"
    pull["_facts"]["mergeQueueEntry"] = {"position": 2, "state": "AWAITING_CHECKS"}
    assert await line(client, "merge") == "in the merge queue, at position 2 (awaiting_checks)"


async def test_a_merge_state_that_is_being_worked_out_is_waited_for(client, hub, green):
    detail = green.pulls[PULL]["_detail"]
    detail["mergeable"] = None
    hub.fault("pulls/2$", lambda: None)
    hub.fault("pulls/2$", lambda: detail.update(mergeable=True))
    assert await line(client, "merge") == "possible"


async def test_a_merge_in_the_background_is_followed(client, repo):
    repo.has_merge_queue = True
    queued = await call(client, "merge_pull_request", **ONE, merge_method="squash")
    assert queued.startswith("#2 is in the merge queue")
    assert "Not used: merge_method" in queued

    failed = {"status": "failed", "details": {"message": "Required check is failing."}}
    repo.merge_outcomes = [{"status": "pending"}, {"status": "pending"}, failed]
    assert "Required check is failing" in await refused(client, "merge_pull_request", **ONE)


async def test_a_merge_that_does_not_end_is_no_success(connect, hub, repo, monkeypatch):
    repo.has_merge_queue, repo.merge_outcomes = True, [{"status": "pending"}] * 2 + [{}]
    async with connect() as client:
        # This comes first, since the other call's last poll may arrive late and take the fault.
        hub.fault("u-1", Response(404, {"message": "Not Found"}))
        assert "progress was not read" in await call(client, "merge_pull_request", **ONE)
        monkeypatch.setattr(merging, "_SECONDS_TO_REPLY", 59)
        assert "outcome is not known" in await call(client, "merge_pull_request", **ONE)


async def test_a_stack_is_merged_only_from_the_bottom(client, hub, repo):
    top = repo.add_pull("On top", "fix/words")["number"]
    repo.stack = [PULL, top]
    problem = await refused(client, "merge_pull_request", **ONE)
    assert "part of a stack" in problem
    assert "token" not in problem

    hub.log.clear()
    for position, number in enumerate(repo.stack, 1):
        repo.pulls[number]["_detail"]["stack"] = {"number": 1, "size": 2, "position": position}
    assert "also merge #2" in await refused(client, "merge_pull_request", **HERE, pullNumber=top)
    assert not hub.writes

    repo.merge_outcomes = [{"status": "merged", "details": {"sha": "abc"}}]
    merged = await call(client, "merge_pull_request", **ONE, merge_method="squash")
    assert merged == "Merged #2 as abc."
    sent = json.loads(hub.log[-2].request.body)
    assert sent == {"merge_method": "squash", "sha": repo.head_of(PULL)}
