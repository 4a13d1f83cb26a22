"""Checks, statuses and GitHub Actions."""

from tests.github.fake.code import commit_of
from tests.github.fake.hub import found, route
from tests.support.web import Response

WORKFLOW = {"id": 1, "name": "CI", "path": ".github/workflows/ci.yml", "state": "active"}


@route("GET", "~/commits/**/check-runs")
def check_runs(call, ref):
    sha = commit_of(call, ref)
    return call.page([run for run in call.repo.checks if run["head_sha"] == sha], "check_runs")


@route("GET", "~/commits/**/status")
def status(call, ref):
    sha = commit_of(call, ref)
    posted = [each for each in call.repo.statuses if each["_sha"] == sha]
    states = {each["state"] for each in posted}
    state = (
        "failure"
        if states & {"failure", "error"}
        else "success"
        if states == {"success"}
        else "pending"
    )
    return call.page(posted, "statuses", state=state, sha=sha, total_count=len(posted))


@route("GET", "~/check-runs/#/annotations")
def annotations(call, check):
    return call.page(call.repo.annotations.get(int(check), []))


@route("GET", "~/actions/workflows")
def workflows(call):
    return call.page([WORKFLOW], "workflows")


@route("GET", r"~/actions/workflows/(?:1|ci\.yml)")
def workflow(_call):
    return WORKFLOW


@route("GET", r"~/actions(?:/workflows/(?:1|ci\.yml))?/runs")
def runs(call):
    filters = {"head_sha": call.query.get("head_sha"), "head_branch": call.query.get("branch")}
    listed = reversed(call.repo.runs.values())
    kept = [run for run in listed if all(value in (None, run[k]) for k, value in filters.items())]
    return call.page(kept, "workflow_runs")


@route("GET", "~/actions/(runs|jobs)/#")
def run_or_job(call, kind, number):
    return found(getattr(call.repo, kind).get(int(number)))


@route("GET", "~/actions/runs/#/jobs")
def jobs(call, number):
    run = run_or_job(call, "runs", number)
    return call.page([job for job in call.repo.jobs.values() if job["run_id"] == run["id"]], "jobs")


@route("GET", "~/actions/runs/#/artifacts")
def artifacts(call, _):
    return call.page([{"id": 7, "name": "dist", "size_in_bytes": 512}], "artifacts")


@route("GET", "~/actions/jobs/#/logs")
def log(call, number):
    found(call.repo.logs.get(int(number)))
    return archive(call, number)


@route("GET", "~/actions/runs/#/logs")
@route("GET", "~/actions/artifacts/#/zip")
def archive(call, number):
    return Response(302, b"", {"location": f"{call.hub.storage_url}/{number}?signed=yes"})


@route("POST", "~/actions/runs/#/(rerun|rerun-failed-jobs|cancel)")
def change_run(call, number, change):
    run_or_job(call, "runs", number).update(status="queued", conclusion=None)
    return Response(202 if change == "cancel" else 201, {})


@route("POST", r"~/actions/workflows/(?:1|ci\.yml)/dispatches")
def dispatch(call):
    run = call.repo.add_run(call.body["ref"], None)
    return {"workflow_run_id": run} if call.body.get("return_run_details") else Response(204)


@route("DELETE", "~/actions/runs/#/logs")
def delete_logs(call, _):
    call.repo.logs.clear()
    return Response(204)
