"""Tools that explain why CI fails, and read its logs."""

from typing import NamedTuple

from handrail_core import READS_REMOTE, InvalidInputError, Server, current_call
from handrail_core.output import note
from handrail_github.access import GitHub, Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.operations.ci import diagnosis, job_logs
from handrail_github.operations.ci.checks import read_checks, read_jobs, read_run_as_checks
from handrail_github.operations.ci.outcomes import has_failed, is_cancelled, outcome
from handrail_github.operations.pull_requests.overview import read_pull_checks
from handrail_github.records import Record
from handrail_github.render.checks import render_diagnosis
from handrail_github.render.logs import (
    MIN_BYTES_PER_LOG,
    render_errors,
    render_lines,
    render_matches,
    render_tail,
)
from handrail_github.render.text import inline, join_lines
from handrail_github.tools.parameters import Name, Number, OptionalName, required

_DEFAULT_TAIL_LINES = 50


class _Part(NamedTuple):
    """The part of a log that the caller asked for."""

    tail_lines: int | None
    start_line: int | None
    pattern: str


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def explain_ci_failure(
        owner: Name,
        repo: Name,
        pullNumber: Number | None = None,
        branch: OptionalName = None,
        run_id: Number | None = None,
    ) -> str:
        """Explain why CI fails: failed jobs and steps, annotations, and the log around each error.

        Give a pull request, a branch (or commit) or a run. With none, it uses the default branch.
        """
        repository = github.repo(owner, repo)
        if run_id:
            checks = await read_run_as_checks(repository, run_id)
        elif pullNumber:
            checks = await read_pull_checks(repository, pullNumber)
        else:
            ref = branch or await repository.default_branch()
            sha = await repository.commit_sha(ref)
            checks = await read_checks(repository, sha, ref.removeprefix("refs/heads/"))
        return render_diagnosis(await diagnosis.diagnose(repository, checks))

    @server.tool(annotations=READS_REMOTE)
    async def get_job_logs(
        owner: Name,
        repo: Name,
        job_id: Number | None = None,
        run_id: Number | None = None,
        failed_only: bool = False,
        pattern: str = "",
        tail_lines: Number | None = None,
        start_line: Number | None = None,
        return_content: bool = False,  # noqa: ARG001  (accepted, but the content is always returned)
    ) -> str:
        """Read a job's log, or a run's: errors and end, given lines, or regex matches."""
        repository = github.repo(owner, repo)
        if tail_lines and (start_line or pattern):
            raise InvalidInputError("tail_lines goes with neither start_line nor pattern.")
        part = _Part(tail_lines, start_line, pattern)
        if job_id:
            max_bytes = current_call().max_output
            return await _read_job_log(repository, job_id, part, max_bytes)

        jobs = await read_jobs(repository, required(run_id, "job_id or run_id", "a log"))
        if failed_only:
            jobs = [job for job in jobs if has_failed(job)]
        else:
            jobs = [job for job in jobs if outcome(job) != "skipped"]
        if not jobs:
            return "The run has no failed jobs." if failed_only else "The run has no jobs."
        return await _read_several_logs(repository, jobs, part)


async def _read_several_logs(repo: Repo, jobs: list[Record], part: _Part) -> str:
    """Return a section with the log of each of the first few jobs, failed ones first."""
    jobs = sorted(jobs, key=lambda job: (not has_failed(job), is_cancelled(job)))
    shown = jobs[: diagnosis.MAX_INVESTIGATED]
    others = jobs[diagnosis.MAX_INVESTIGATED :]
    # A tenth of the reply is kept for the headings and notes.
    bytes_per_log = max(current_call().max_output * 9 // 10 // len(shown), MIN_BYTES_PER_LOG)

    async def section(job: Record) -> str:
        """Return a job's log under its name, or the reason why there is no log."""
        job_id = job.number("id")
        notes: list[str] = []
        reading = _read_job_log(repo, job_id, part, bytes_per_log)
        log = await note_if_failed(reading, notes, "No log")
        return join_lines(f"# {inline(job.text('name'))} (job_id={job_id})", log or note(*notes))

    sections = await run_together(*(section(job) for job in shown))
    if others:
        other_ids = ", ".join(job.text("id") for job in others)
        sections.append(note(f"Ask for the others by job_id: {other_ids}."))
    return join_lines(*sections)


async def _read_job_log(repo: Repo, job_id: int, part: _Part, max_bytes: int) -> str:
    """Return the requested part of a log, or else its errors and its end."""
    tail_lines, start_line, pattern = part
    if pattern:
        matches = await job_logs.find_lines(repo, job_id, pattern, start_line or 1)
        return render_matches(matches, max_bytes)
    if start_line:
        lines, line_count = await job_logs.read_lines(repo, job_id, start_line)
        return render_lines(lines, line_count, max_bytes)
    if tail_lines:
        return render_tail(await job_logs.scan_log(repo, job_id, tail_lines), max_bytes)
    log = await job_logs.scan_log(repo, job_id, _DEFAULT_TAIL_LINES)
    return render_errors(log, max_bytes // 2, with_tail=True)  # The other half is for the tail.
