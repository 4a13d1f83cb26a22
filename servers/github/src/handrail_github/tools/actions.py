"""Tools for the workflows, runs, jobs and artifacts of GitHub Actions."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server, path_segment
from handrail_github.access import GitHub, Repo
from handrail_github.errors import UnknownFieldError
from handrail_github.records import without_none
from handrail_github.render.actions import (
    artifact_row,
    job_row,
    render_details,
    render_download_url,
    run_row,
    workflow_row,
)
from handrail_github.render.tables import render_table
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    Name,
    Number,
    OptionalName,
    PerPage,
    required,
)


class _RunChange(NamedTuple):
    """The request that makes one kind of change to a run, and the words that report it."""

    http_method: str
    endpoint: str
    result: str


_RUN_CHANGES = {
    "rerun_workflow_run": _RunChange("POST", "rerun", "is queued to run again"),
    "rerun_failed_jobs": _RunChange(
        "POST", "rerun-failed-jobs", "is queued to run its failed jobs again"
    ),
    "cancel_workflow_run": _RunChange("POST", "cancel", "is being cancelled"),
    "delete_workflow_run_logs": _RunChange("DELETE", "logs", "has had its logs deleted"),
}


# Which runs to list. A docstring here would be sent in the tool's schema.
class RunsFilter(BaseModel):  # noqa: D101
    actor: str | None = None
    branch: str | None = None
    event: str | None = None
    status: str | None = None


# Whether to list the jobs of a run's latest attempt, or of all its attempts.
class JobsFilter(BaseModel):  # noqa: D101
    filter: Literal["latest", "all"] | None = None


def register(server: Server, github: GitHub) -> None:  # noqa: C901  (a flat list of tools)
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def actions_list(
        method: Literal[
            "list_workflows",
            "list_workflow_runs",
            "list_workflow_jobs",
            "list_workflow_run_artifacts",
        ],
        owner: Name,
        repo: Name,
        resource_id: Annotated[
            OptionalName,
            Field(description="For runs: a workflow's id or file. Otherwise: a run's id."),
        ] = None,
        workflow_runs_filter: RunsFilter | None = None,
        workflow_jobs_filter: JobsFilter | None = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        per_page: PerPage | None = None,
    ) -> str:
        """List workflows, runs, jobs or artifacts."""
        repository = github.repo(owner, repo)
        size = per_page or perPage
        if method == "list_workflows":
            listing = await repository.get_page("/actions/workflows", page, size, key="workflows")
            return render_table(listing, workflow_row, "workflows")

        if method == "list_workflow_runs":
            path = f"{_workflow_path(resource_id)}/runs" if resource_id else "/actions/runs"
            query = (workflow_runs_filter or RunsFilter()).model_dump()
            listing = await repository.get_page(path, page, size, query, key="workflow_runs")
            return render_table(await github.keep_trusted(listing, repository), run_row, "runs")

        run_id = required(resource_id, "resource_id", method)
        run_path = f"/actions/runs/{path_segment(run_id)}"
        if method == "list_workflow_jobs":
            query = (workflow_jobs_filter or JobsFilter()).model_dump()
            listing = await repository.get_page(f"{run_path}/jobs", page, size, query, key="jobs")
            return render_table(listing, job_row, "jobs")

        listing = await repository.get_page(f"{run_path}/artifacts", page, size, key="artifacts")
        return render_table(listing, artifact_row, "artifacts")

    @server.tool(annotations=READS_REMOTE)
    async def actions_get(
        method: Literal[
            "get_workflow",
            "get_workflow_run",
            "get_workflow_job",
            "get_workflow_run_logs_url",
            "download_workflow_run_artifact",
        ],
        owner: Name,
        repo: Name,
        resource_id: Name,
    ) -> str:
        """Get one workflow, run or job, or a download link."""
        repository = github.repo(owner, repo)
        item_id = path_segment(resource_id)
        match method:
            case "get_workflow":
                workflow = await repository.get(_workflow_path(resource_id))
                return render_details(workflow, workflow_row)
            case "get_workflow_run":
                run = await repository.get_trusted(f"/actions/runs/{item_id}")
                return render_details(run, run_row)
            case "get_workflow_job":
                job = await repository.get(f"/actions/jobs/{item_id}")
                return render_details(job, job_row)
            case "get_workflow_run_logs_url":
                url = await repository.download_url(f"/actions/runs/{item_id}/logs")
                return render_download_url(url)
            case "download_workflow_run_artifact":
                url = await repository.download_url(f"/actions/artifacts/{item_id}/zip")
                return render_download_url(url)

    @server.tool(annotations=CHANGES_REMOTE)
    async def actions_run_trigger(
        consent: Consent,
        method: Literal[
            "run_workflow",
            "rerun_workflow_run",
            "rerun_failed_jobs",
            "cancel_workflow_run",
            "delete_workflow_run_logs",
        ],
        owner: Name,
        repo: Name,
        run_id: Number | None = None,
        workflow_id: OptionalName = None,
        ref: OptionalName = None,
        inputs: dict[str, Any] | None = None,
    ) -> str:
        """Start a workflow (workflow_id, ref), or re-run or cancel a run (run_id)."""
        repository = writable_repo(github, owner, repo, consent)
        if method == "run_workflow":
            workflow_path = _workflow_path(required(workflow_id, "workflow_id", method))
            body = without_none(ref=required(ref, "ref", method), inputs=inputs)
            path = f"{workflow_path}/dispatches"
            return await _start_workflow(repository, path, body)

        run_id = required(run_id, "run_id", method)
        change = _RUN_CHANGES[method]
        path = f"/actions/runs/{run_id}/{change.endpoint}"
        await repository.write(change.http_method, path, check_with="actions_list")
        return f"Run {run_id} {change.result}."


def _workflow_path(id_or_file: str) -> str:
    """Return the API path of a workflow, given its id or the name or path of its file."""
    name = id_or_file.removeprefix(".github/workflows/")
    return f"/actions/workflows/{path_segment(name)}"


async def _start_workflow(repo: Repo, path: str, body: dict[str, Any]) -> str:
    """Start a workflow, and return the reply that names its run."""
    try:
        with_details = {**body, "return_run_details": True}
        run = await repo.write("POST", path, with_details, check_with="actions_list")
    except UnknownFieldError:  # An older Enterprise Server refused it, and so started nothing.
        run = await repo.write("POST", path, body, check_with="actions_list")
    if run_id := run.text("workflow_run_id"):
        return f"Started run_id={run_id}. {run.text('html_url')}"
    return "The workflow is queued. actions_list will show its run."
