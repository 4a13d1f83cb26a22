"""Job logs of any size, read once as they arrive, in flat memory."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from handrail_core import NotFoundError
from handrail_github.github import Repo
from handrail_github.log_scan import LONGEST_LINE, MOST_TAIL, Lines, Scan


async def scan(repo: Repo, job_id: int, tail: int) -> Scan:
    found = Scan(tail)
    async with aclosing(_batches(repo, job_id)) as batches:
        async for lines in batches:
            found.feed(lines)
    return found


async def read_from(repo: Repo, job_id: int, start: int) -> tuple[Lines, int]:
    """More lines than a page holds, from line `start`; and the length of the log."""
    kept: Lines = {}
    length = 0
    async with aclosing(_batches(repo, job_id)) as batches:
        async for lines in batches:
            first = max(start - 1 - length, 0)
            kept.update(enumerate(lines[first : first + MOST_TAIL - len(kept)], length + first + 1))
            length += len(lines)
    return kept, length


async def _batches(repo: Repo, job_id: int) -> AsyncGenerator[list[bytes], None]:
    kept = LONGEST_LINE + 1  # one more, to show that a line was cut
    rest = b""
    try:
        async with repo.download(f"/actions/jobs/{job_id}/logs") as chunks:
            async for chunk in chunks:
                *lines, rest = (line[:kept] for line in (rest + chunk).split(b"\n"))
                yield lines
    except NotFoundError:
        raise NotFoundError(
            f"job {job_id} has no log: it is unfinished, its log has expired, or the id is wrong.",
            "actions_get (get_workflow_job) shows its state.",
        ) from None
    if rest:
        yield [rest]
