"""Why CI fails, and its logs."""

from handrail_core import READS_REMOTE, InvalidInputError, Server
from handrail_github import ci, logs
from handrail_github.api import or_note, together
from handrail_github.checks import has_failed, outcome
from handrail_github.github import GitHub, Repo
from handrail_github.render import logs as render
from handrail_github.render.ci import diagnosis
from handrail_github.render.text import lines, noted, title
from handrail_github.tools.parameters import MaybeName, Name, Number, needed

_USUAL_TAIL = 50


def add_tools(server: Server, github: GitHub) -> None:
    room = server.options.max_output

    @server.tool(annotations=READS_REMOTE)
    async def explain_ci_failure(
        owner: Name,
        repo: Name,
        pullNumber: Number | None = None,
        branch: MaybeName = None,
        run_id: Number | None = None,
    ) -> str:
        """Why CI is red: the failed jobs and steps, annotations, and the log around each error.

        Give a pull request, a branch (or commit) or a run. With none, the default branch.
        """
        source = github.repo(owner, repo)
        if run_id:
            return diagnosis(await ci.of_run(source, run_id), room)
        if pullNumber:
            branch = (await source.get(f"/pulls/{pullNumber}")).text("head.sha")
        found = await ci.of_commit(source, branch or await source.default_branch())
        return diagnosis(found, room)

    @server.tool(annotations=READS_REMOTE)
    async def get_job_logs(
        owner: Name,
        repo: Name,
        job_id: Number | None = None,
        run_id: Number | None = None,
        failed_only: bool = False,
        tail_lines: Number | None = None,
        start_line: Number | None = None,
        return_content: bool = False,  # noqa: ARG001  (the content always comes)
    ) -> str:
        """A job's log, or those of a run's jobs: errors and the end, or the lines asked for."""
        source = github.repo(owner, repo)
        if job_id:
            return await _log(source, job_id, tail_lines, start_line, room)
        jobs = await ci.jobs_of(source, needed(run_id, "job_id or run_id", "a log"))
        jobs = [
            job for job in jobs if (has_failed(job) if failed_only else outcome(job) != "skipped")
        ]
        jobs.sort(key=lambda job: (not has_failed(job), outcome(job) == "cancelled"))
        shown, others = jobs[: ci.MOST_EXPLAINED], jobs[ci.MOST_EXPLAINED :]

        async def section(name: str, job: int) -> str:
            notes: list[str] = []
            reading = _log(source, job, tail_lines, start_line, room * 9 // 10 // len(shown))
            log = await or_note(reading, notes, "No log")
            return lines(f"# {title(name)} (job_id={job})", log or noted(*notes))

        sections = await together(*(section(job.text("name"), job.number("id")) for job in shown))
        rest = ", ".join(job.text("id") for job in others)
        return lines(*sections, noted(rest and f"Ask for the others by job_id: {rest}.")) or (
            "The run has no failed jobs." if failed_only else "The run has no jobs."
        )


async def _log(repo: Repo, job: int, tail: int | None, start: int | None, room: int) -> str:
    if start and tail:
        raise InvalidInputError("give tail_lines or start_line, not both.")
    if start:
        return render.log_page(*await logs.read_from(repo, job, start), room)
    scan = await logs.scan(repo, job, tail or _USUAL_TAIL)
    return render.tail(scan, room) if tail else render.excerpt(scan, room // 2, with_tail=True)
