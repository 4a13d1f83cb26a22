"""GitHub Actions' workflows, runs, jobs and artifacts."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server, path_segment
from handrail_github.github import GitHub
from handrail_github.records import given
from handrail_github.render import lists, runs
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import MaybeName, Name, Number, PerPage, needed

_RUN_CHANGES = {
    "rerun_workflow_run": ("POST", "rerun", "is queued to run again"),
    "rerun_failed_jobs": ("POST", "rerun-failed-jobs", "is queued to run its failed jobs again"),
    "cancel_workflow_run": ("POST", "cancel", "is being cancelled"),
    "delete_workflow_run_logs": ("DELETE", "logs", "has had its logs deleted"),
}


class RunsFilter(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    actor: str | None = None
    branch: str | None = None
    event: str | None = None
    status: str | None = None


class JobsFilter(BaseModel):  # noqa: D101
    filter: Literal["latest", "all"] | None = None


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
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
            MaybeName, Field(description="For runs, a workflow's id or file; else a run's id.")
        ] = None,
        workflow_runs_filter: RunsFilter | None = None,
        workflow_jobs_filter: JobsFilter | None = None,
        page: Number = 1,
        perPage: PerPage = 30,
        per_page: PerPage | None = None,
    ) -> str:
        """List workflows, runs, jobs or artifacts."""
        source, size = github.repo(owner, repo), per_page or perPage
        if method == "list_workflows":
            listing = await source.page("/actions/workflows", page, size, key="workflows")
            return lists.listed(listing, runs.workflow_row, "workflows")
        if method == "list_workflow_runs":
            path = f"{_workflow(resource_id)}/runs" if resource_id else "/actions/runs"
            query = (workflow_runs_filter or RunsFilter()).model_dump()
            listing = await source.page(path, page, size, query, key="workflow_runs")
            return lists.listed(await github.screen(listing, source), runs.run_row, "runs")
        run = f"/actions/runs/{path_segment(needed(resource_id, 'resource_id', method))}"
        if method == "list_workflow_jobs":
            query = (workflow_jobs_filter or JobsFilter()).model_dump()
            listing = await source.page(f"{run}/jobs", page, size, query, key="jobs")
            return lists.listed(listing, runs.job_row, "jobs")
        listing = await source.page(f"{run}/artifacts", page, size, key="artifacts")
        return lists.listed(listing, runs.artifact_row, "artifacts")

    @server.tool(annotations=READS_REMOTE)
    async def actions_get(
        method: Literal[
            "get_workflow",
            "get_workflow_run",
            "get_workflow_job",
            "get_workflow_run_usage",
            "get_workflow_run_logs_url",
            "download_workflow_run_artifact",
        ],
        owner: Name,
        repo: Name,
        resource_id: Name,
    ) -> str:
        """One workflow, run or job, or a link to download."""
        source, item = github.repo(owner, repo), path_segment(resource_id)
        match method:
            case "get_workflow":
                return runs.details(await source.get(_workflow(resource_id)), runs.workflow_row)
            case "get_workflow_run":
                return runs.details(await source.authored(f"/actions/runs/{item}"), runs.run_row)
            case "get_workflow_job":
                return runs.details(await source.get(f"/actions/jobs/{item}"), runs.job_row)
            case "get_workflow_run_usage":
                return runs.usage(await source.get(f"/actions/runs/{item}/timing"))
            case "get_workflow_run_logs_url":
                return runs.link(await source.link(f"/actions/runs/{item}/logs"))
            case "download_workflow_run_artifact":
                return runs.link(await source.link(f"/actions/artifacts/{item}/zip"))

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
        workflow_id: MaybeName = None,
        ref: MaybeName = None,
        inputs: dict[str, Any] | None = None,
    ) -> str:
        """Start a workflow (workflow_id, ref), or re-run or cancel a run (run_id)."""
        target, verify = writable(github, owner, repo, consent), "actions_list"
        if method == "run_workflow":
            path = f"{_workflow(needed(workflow_id, 'workflow_id', method))}/dispatches"
            body = given(ref=needed(ref, "ref", method), inputs=inputs)
            await target.write("POST", path, body, verify=verify)
            return "The workflow is queued. actions_list will show its run."
        verb, part, result = _RUN_CHANGES[method]
        path = f"/actions/runs/{needed(run_id, 'run_id', method)}/{part}"
        await target.write(verb, path, verify=verify)
        return f"Run {run_id} {result}."


def _workflow(id_or_file: str) -> str:
    return f"/actions/workflows/{path_segment(id_or_file.removeprefix('.github/workflows/'))}"
