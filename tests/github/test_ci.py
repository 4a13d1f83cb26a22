import re
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core.testing import read_pages
from handrail_github.operations.ci.error_scanner import ErrorScanner
from handrail_github.render.logs import clean_line
from tests.github.job_logs import TOOLS, around, passing
from tests.github.real_logs import real_logs
from tests.github.world import HERE, PULL, job_log
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio


@pytest.fixture
def job(repo):
    return next(iter(repo.logs))


@pytest.fixture
def run(repo):
    return next(iter(repo.runs))


async def explain(client, **where):
    return await call(client, "explain_ci_failure", **HERE, **where)


async def test_a_pull_request_a_branch_and_a_run_get_the_same_answer(client, hub, job, run):
    why = await explain(client, pullNumber=PULL)
    assert why == await explain(client, branch="fix/words") == await explain(client, run_id=run)
    assert f"# test: failure (job_id={job}; run_id={run})\nfailed step: Run test\n" in why
    assert "failure at src/app.py:10: Not a number" in why
    assert "ok case 99\nAssertionError: ten != 10\nok case 101" in why
    assert why.endswith("##[error]Process completed with exit code 1.")
    assert not re.search(r"\x1b|\r|2027-|lint|case 500\b", why)
    assert [each.request.headers["authorization"] for each in hub.storage_log] == [None] * 3


async def test_a_check_with_no_link_to_its_job_is_one_failure(client, repo):
    linked = await explain(client, pullNumber=PULL)
    for check in repo.checks:
        del check["html_url"]
    assert await explain(client, pullNumber=PULL) == linked


async def test_the_states_of_checks(client, repo):
    async def state():
        return re.search(r"checks: (\w+)", await explain(client))[1]

    assert await state() == "nothing"
    run = repo.add_run("main", "success")
    repo.add_job(run, "build", "skipped")
    assert await state() == "inconclusive"
    repo.add_job(run, "lint", "success")
    assert await state() == "success"
    repo.add_job(run, "test", None)
    assert await state() == "pending"
    status = {"context": "ci/other", "state": "error", "description": "Out of disk"}
    repo.statuses.append(
        status | {"_sha": repo.git.find("main"), "target_url": "https://ci.test/1"}
    )
    assert "# ci/other: error (https://ci.test/1)\nsays: Out of disk" in await explain(client)
    assert "Not found" in await refused(client, "explain_ci_failure", **HERE, branch="nope")


@pytest.mark.parametrize("method", ["get_status", "get_check_runs"])
async def test_no_statuses_and_one_failed_check_is_a_failure(client, method):
    shown = await call(client, "pull_request_read", **HERE, pullNumber=PULL, method=method)
    assert re.match(r"checks: failure .*\nfailure: test; http.*\nsuccess: lint$", shown)


async def test_a_check_that_passed_when_run_again_has_not_failed(client, repo, run):
    repo.add_job(run, "test", "success")
    repo.runs[run]["conclusion"] = "success"
    assert (await explain(client, pullNumber=PULL)).endswith("(2 success)\nNothing has failed.")


@pytest.mark.parametrize(("workflow", "state"), [(1, "success"), (2, "failure")])
async def test_a_later_run_replaces_only_its_own_workflow(client, repo, workflow, state):
    repo.add_job(repo.add_run("fix/words", "success", workflow), "test", "success")
    assert f"checks: {state}" in await explain(client, pullNumber=PULL)
    shown = await call(client, "pull_request_read", **HERE, pullNumber=PULL, method="get_status")
    assert shown.startswith(f"checks: {state}")


@pytest.mark.parametrize("where", [{"pullNumber": PULL}, {"branch": "fix/words"}, {}])
async def test_namesakes_cost_no_second_list_of_runs(client, hub, repo, where):
    branch = "fix/words" if where else "main"
    for _ in range(2):
        repo.add_job(repo.add_run(branch), "test", "failure", around("Error: mine"))
    why = await explain(client, **where)
    assert why.count("\n# test") == why.count("\nError: mine") == 1
    assert hub.requests.count("GET /repos/o/a/actions/runs") == 1


async def test_a_superseded_failure_does_not_take_the_turn_of_another(client, repo):
    repo.add_job(repo.add_run("main", workflow=2), "slow", "cancelled", around("Error: too slow"))
    repo.add_job(repo.add_run("main"), "test", "failure", around("Error: mended since"))
    repo.add_job(repo.add_run("main", "success"), "test", "success")
    why = await explain(client)
    assert "too slow" in why
    assert "mended" not in why


async def test_a_job_that_passed_beside_its_namesake_does_not_hide_it(client, repo, run):
    repo.add_job(run, "test", "success")
    for check in repo.checks:
        check |= {"started_at": "2027-01-02T08:00:00Z", "completed_at": "2027-01-02T08:05:00Z"}
    assert "checks: failure" in await call(client, "pull_request_read", **HERE, pullNumber=PULL)


@pytest.mark.parametrize("tool", TOOLS)
async def test_each_tools_errors_are_shown_and_no_other_steps(client, repo, job, tool):
    output, needed = TOOLS[tool]
    repo.logs[job] = around(output)
    why = await explain(client, pullNumber=PULL)
    assert [part for part in needed if part not in why] == []
    assert not re.search(r"harmless|\[9\] PASSED|case_5 ", why)


async def test_a_step_that_only_passes_on_a_failure_leads_to_its_cause(client, repo, job):
    repo.logs[job] = around("Error: the cause\n##[group]Run exit 1")
    assert "Error: the cause" in await explain(client, pullNumber=PULL)


async def test_nothing_is_said_twice(client, repo):
    def annotation(level, path, message):
        return {"annotation_level": level, "path": path, "start_line": 6, "message": message}

    annotations = [
        annotation("warning", ".github", "Node.js 16 is deprecated."),
        annotation("failure", ".github", "Process completed with exit code 1."),
        annotation("failure", "src/cart.ts", "Type 'string' is not assignable to type 'number'."),
    ]
    run, output = repo.add_run("main"), TOOLS["tsc"][0]
    first, *_ = (
        repo.add_job(run, f"build {number}", "failure", around(f"{output}\n{end}"), annotations)
        for number, end in enumerate(["Done in 1.5s", "Done in 20s", "Error: another"])
    )
    why = await explain(client)
    assert why.count("not assignable") == why.count("exit code") == 2
    assert f"Run build 1\n[Its errors are like those of job_id={first}.]\n# build 2" in why
    assert "deprecated" not in why


async def test_a_run_that_never_started(client, repo):
    repo.add_run("main", "startup_failure")
    why = await explain(client)
    assert "checks: failure" in why
    assert ".github/workflows/ci.yml" in why


@pytest.mark.usefixtures("repo")
async def test_a_token_that_cannot_read_checks_still_gets_the_log(client, hub):
    needs = {"x-accepted-github-permissions": "checks=read"}
    hub.fault("check-runs", Response(403, {"message": "Resource not accessible"}, needs), times=2)
    why = await explain(client, pullNumber=PULL)
    assert "AssertionError" in why
    assert "needs the permission" not in why


async def test_a_matrix_of_failures_fits_one_reply(client, hub, repo, run):
    noisy = job_log(errors={line: f"Error: {'x' * 300} {line}" for line in range(1, 2000, 40)})
    for number in range(30):
        repo.add_job(run, f"cell {number}", "cancelled" if number < 10 else "failure", noisy)
    why = await explain(client, pullNumber=PULL)
    assert (why.count("\n# "), len(hub.storage_log)) == (31, 6)
    assert why.rindex(": failure (job") < why.index(": cancelled (job")
    assert "more lines with errors" in why


async def test_parts_of_a_log(client, job, run):
    async def log(**which):
        return await call(client, "get_job_logs", **HERE, **which)

    usual = await log(job_id=job, return_content=True)
    assert "AssertionError" in usual
    assert "-2000 of 2000.]" in usual
    assert "\nok case 1951\n" in usual
    assert (await log(job_id=job, tail_lines=2)).startswith("[Log lines 1999-2000 of 2000.]\nok")
    assert (await log(job_id=job, start_line=100)).splitlines()[1] == "AssertionError: ten != 10"
    failed = await log(run_id=run, failed_only=True, tail_lines=1)
    assert failed.startswith(f"# test (job_id={job})\n[Log lines 2000-2000")
    assert "has no log" in await log(run_id=run)
    assert "unfinished" in await refused(client, "get_job_logs", **HERE, job_id=1)
    assert "job_id or run_id" in await refused(client, "get_job_logs", **HERE)


async def test_a_long_log_is_paged_with_nothing_lost(client, repo, job):
    repo.logs[job] = job_log(9_000)
    seen = []
    while len(seen) < 9_000:
        page = await call(client, "get_job_logs", **HERE, job_id=job, start_line=len(seen) + 1)
        seen += re.findall(r"^ok case (\d+)$", page, re.MULTILINE)
        assert page.endswith((f"start_line={len(seen) + 1}.]", "case 9000"))
    assert seen == [str(number) for number in range(1, 9_001)]


async def test_a_log_of_one_endless_line(client, repo, job):
    repo.logs[job] = b"x" * 40_000_000
    shown = await call(client, "get_job_logs", **HERE, job_id=job)
    assert shown == f"[Log lines 1-1 of 1.]\n{'x' * 2_000}…"


def test_a_progress_bar_leaves_its_last_state():
    assert clean_line(b"2027-01-02T08:00:00.1Z 10%\r50%\r\x1b[1m100%\x1b[0m\r") == "100%"


@given(st.integers(1, 300), st.integers(1, 120), st.sampled_from([b"##[error]x", b"E: FAILED"]))
def test_an_error_is_found_however_the_log_arrives(at, batch, error):
    lines = [error if number == at else b"%d" % number for number in range(1, 301)]
    scan = ErrorScanner(tail_lines=7)
    for start in range(0, 300, batch):
        scan.feed(lines[start : start + batch])
    (step,) = scan.steps()
    (window,) = (error.lines for error in step.errors)
    assert set(range(max(at - 5, 1), min(at + 3, 300) + 1)) <= set(window)
    assert all(lines[number - 1] == line for number, line in (window | scan.tail()).items())
    assert list(scan.tail()) == list(range(294, 301))


async def test_workflows_runs_and_jobs(client, hub, job, run):
    async def listed(method, **more):
        return await call(client, "actions_list", **HERE, method=f"list_{method}", **more)

    async def got(method, item):
        return await call(client, "actions_get", **HERE, method=method, resource_id=item)

    assert "1|CI|.github/workflows/ci.yml" in await listed("workflows")
    assert f"{run}|CI|failure|fix/words" in await listed("workflow_runs", resource_id="ci.yml")
    assert await listed("workflow_runs", workflow_runs_filter={"branch": "main"}) == "No runs."
    assert f"{job}|test|failure|Run test" in await listed("workflow_jobs", resource_id=run)
    assert "7|dist|512" in await listed("workflow_run_artifacts", resource_id=run, per_page=5)
    assert "state: active" in await got("get_workflow", ".github/workflows/ci.yml")
    assert "result: failure" in await got("get_workflow_run", run)
    assert "step 2, failure: Run test" in await got("get_workflow_job", job)
    usage = {"method": "get_workflow_run_usage", "resource_id": run}
    assert "get_workflow_run" in await refused(client, "actions_get", **HERE, **usage)
    assert (await got("download_workflow_run_artifact", 7)).endswith("/7?signed=yes")
    assert hub.storage_url in await got("get_workflow_run_logs_url", run)
    assert not hub.storage_log


@pytest.mark.parametrize(
    ("method", "sent"),
    [
        ("run_workflow", "POST workflows/ci.yml/dispatches"),
        ("rerun_workflow_run", "POST runs/N/rerun"),
        ("rerun_failed_jobs", "POST runs/N/rerun-failed-jobs"),
        ("cancel_workflow_run", "POST runs/N/cancel"),
        ("delete_workflow_run_logs", "DELETE runs/N/logs"),
    ],
)
async def test_triggers(client, hub, run, method, sent):
    assert "is required" in await refused(client, "actions_run_trigger", **HERE, method=method)
    every = {"run_id": run, "workflow_id": "ci.yml", "ref": "main", "inputs": {"a": "1"}}
    await call(client, "actions_run_trigger", **HERE, method=method, **every)
    assert hub.writes == [sent.replace(" ", " /repos/o/a/actions/").replace("N", str(run))]


async def test_a_started_workflow_names_its_run(client, hub, repo):
    start = HERE | {"method": "run_workflow", "workflow_id": "ci.yml", "ref": "main"}
    assert (await call(client, "actions_run_trigger", **start)).startswith(
        f"Started run_id={max(repo.runs)}."
    )
    older = {"message": 'Invalid request. "return_run_details" is not a permitted key.'}
    hub.fault("dispatches", Response(422, older))
    assert "is queued" in await call(client, "actions_run_trigger", **start)
    assert len(repo.runs) == 3


async def test_a_log_is_searched(connect, repo, job, run):
    async with connect(max_output=3_900) as client:
        found = await call(client, "get_job_logs", **HERE, job_id=job, pattern="^assert|ok case 7$")
        assert found == (
            "[2 matching lines of 2,000 searched.]\n7: ok case 7\n100: AssertionError: ten != 10"
        )
        assert "100: Assert" in await call(client, "get_job_logs", **HERE, run_id=run, pattern="!=")
        assert "not valid" in await refused(client, "get_job_logs", **HERE, job_id=job, pattern="(")

        repo.logs[job] = job_log(1, {1: f"{'x' * 3_000} needle"})
        assert "only the start" in await call(
            client, "get_job_logs", **HERE, job_id=job, pattern="needle"
        )

        repo.logs[job] = job_log(1_000)
        pages = await read_pages(client, "get_job_logs", **HERE, job_id=job, pattern="case")
    assert re.findall(r"(?m)^(\d+): ", "\n".join(pages)) == [str(n) for n in range(1, 1_001)]


async def test_steps_that_may_fail_do_not_hide_the_one_that_did(client, repo, job):
    allowed = "Error: optional {}\n##[error]Process completed with exit code 1."
    repo.logs[job] = around(f"{passing(allowed, 12)}\nError: the cause")
    assert "Error: the cause" in await explain(client, pullNumber=PULL)


@pytest.mark.slow
async def test_real_logs(client, repo, job, outside_data):
    found, wanted, sizes = 0, 0, []
    for log in real_logs(outside_data):
        repo.logs[job] = log.data
        why = await explain(client, pullNumber=PULL)
        found += len([signal for signal in log.signals if signal in why])
        wanted += len(log.signals)
        sizes.append(len(why.encode()))
    assert len(sizes) == 16
    assert found >= 0.95 * wanted
    assert statistics.median(sizes) <= 4_000


@pytest.mark.slow
async def test_small_pages_lose_nothing(connect, repo):
    repo.git.commit("fix/words", {"long": passing("row {}", 2_000)}, f"Long\n\n{'Why. ' * 2_000}")
    run = repo.add_run("fix/words")
    repo.add_job(run, "test", "failure", around("AssertionError"))
    for number in range(6):
        repo.add_job(
            run,
            f"cell {number}",
            "failure",
            around(f"{passing('Wide ' * 99, 9)}\nError: cause {number}"),
        )
    for number in range(9):
        repo.add_comment(PULL, f"Comment {number}. {'Words. ' * 250}", "alice")
        repo.add_line_comment(PULL, f"Thread {number}. {'Words. ' * 250}", "src/app.py", 10, "bob")
    pull = HERE | {"pullNumber": PULL}

    async with connect(max_output=3_900) as client:
        for tool, arguments, expected in (
            ("explain_ci_failure", pull, ["AssertionError", "Error: cause 4"]),
            ("get_job_logs", HERE | {"run_id": run, "failed_only": True}, ["AssertionError"]),
            ("pull_request_read", pull, ["merge: ", "checks: failure", "bob requested changes"]),
            ("pull_request_read", pull | {"method": "get_review_comments"}, ["Thread 8."]),
            ("pull_request_read", pull | {"method": "get_comments"}, ["Comment 8."]),
            (
                "pull_request_read",
                pull | {"method": "get_diff"},
                ["2000+row 1999", "50+line fifty"],
            ),
            (
                "compare_refs",
                HERE | {"base": "main", "head": "fix/words", "detail": "full_patch"},
                ["+row 1999"],
            ),
            ("get_commit", HERE | {"sha": "fix/words", "detail": "full_patch"}, ["+row 1999"]),
        ):
            pages = await read_pages(client, tool, **arguments)
            assert all(len(page.encode()) <= 3_900 for page in pages)
            assert [part for part in expected if part not in "".join(pages)] == [], arguments
