"""Takes back recorded jobs. An undo is a job too, so nothing that it replaces is lost."""

import contextvars
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from handrail_core import ConflictError, DeniedError, HandrailError, Jail, NotFoundError
from handrail_core.calls import stop_if_cancelled
from handrail_core.sandbox.rules import Access, lies_in
from handrail_filesystem.write import reversing, subtrees
from handrail_filesystem.write.operations import Claim, Writer
from handrail_filesystem.write.records import Change, Job, Step, Summary
from handrail_filesystem.write.reversing import State
from handrail_filesystem.write.subtrees import Entry


class Undone(NamedTuple):
    """What an undo or a redo took back."""

    summary: Summary
    was_redo: bool
    changed_anything: bool


def list_jobs(writer: Writer, path: str | None = None) -> list[Job]:
    """Return the caller's jobs in this jail, or only those that affect `path`, latest first."""
    jobs = [job for job in writer.journal.history() if is_visible(writer.jail, job)]
    if not path:
        return jobs
    places = _Places(writer.jail, path)
    return [job for job in jobs if places.steps_inside(job) or places.change_of_folder(job)]


def is_visible(jail: Jail, job: Job) -> bool:
    """Return whether a jail may see all the paths of a job."""
    return all(jail.root_of(path) and not jail.rule_against(path, Access.SEE) for path in job.paths)


class _Places:
    """Where a typed path leads. For a link, that is both the link and its target."""

    def __init__(self, jail: Jail, path: str) -> None:
        self._jail = jail
        with jail.locate(path, Access.SEE, follow=False) as itself:
            self.paths = [itself.path]
        with suppress(DeniedError), jail.locate(path, Access.SEE) as target:
            self.paths.append(target.path)

    def steps_inside(self, job: Job) -> list[Step]:
        """Return the steps of a job that changed one of these places, or something inside one."""
        return [step for step in job.steps if self._any_lies_in(step.change.paths, self.paths)]

    def change_of_folder(self, job: Job) -> Change | None:
        """Return a job's delete, move or copy of a folder that holds one of these places."""
        changes = (step.change for step in job.steps if step.change.action != "mkdir")
        return next((one for one in changes if self._any_lies_in(self.paths, one.paths)), None)

    def _any_lies_in(self, paths: Sequence[str], folders: Sequence[str]) -> bool:
        comparable = self._jail.comparable
        return any(
            lies_in(comparable(path), comparable(folder)) for path in paths for folder in folders
        )


def _can_go_alone(job: Job, steps: Sequence[Step]) -> bool:
    """Return False if some steps share a path with the rest of their job, as in a swap of names."""
    own_paths = set(Job(steps=list(steps)).paths)
    others = set(job.steps).difference(steps)
    return all(own_paths.isdisjoint(step.change.paths) for step in others)


def undo(
    writer: Writer,
    path: str | None = None,
    job_id: int | None = None,
    *,
    redo: bool = False,
    force: bool = False,
) -> Undone:
    """Take back this process's latest job, the latest at `path`, or the one with this id.

    With `redo`, the job is an undo. With `force`, a file that has changed since is replaced.
    """
    places = _Places(writer.jail, path) if path else None
    while True:
        chosen = _choose(writer, path, job_id, redo=redo)
        with writer.journal.locked(str(chosen.id), kind="job"):
            if writer.journal.job(chosen.id) != chosen:
                continue  # another server went on with it, or undid it, while we waited
            steps = places.steps_inside(chosen) if places else chosen.steps
            change = places.change_of_folder(chosen) if places and not steps else None
            if places and change and job_id is None:
                raise _folder_was_changed(writer.jail, chosen, change, places.paths[0])
            if not steps or not _can_go_alone(chosen, steps):
                steps = chosen.steps
            summary = (chosen if steps == chosen.steps else Job(steps=steps)).summary
            writer.job.is_undo = not chosen.is_undo
            writer.job.reverses = summary
            if len(steps) > 1 and not force:
                _check_none_has_changed(writer, chosen, steps)
            with all_or_none(writer, instead_of=chosen):
                _reverse_steps(writer, chosen, steps, force=force)
            return Undone(summary, chosen.is_undo, changed_anything=bool(writer.job.steps))


def _choose(writer: Writer, path: str | None, job_id: int | None, *, redo: bool) -> Job:
    """Return the job to take back, or raise if there is none."""
    jobs = list_jobs(writer, path)
    if job_id is None:
        jobs = [job for job in jobs if job.is_undo == redo]
    else:
        jobs = [job for job in jobs if job.id == job_id]
    verb = "redo" if redo else "undo"
    if path or job_id is not None:
        if jobs:
            return jobs[0]
        raise NotFoundError(f"there is no such change to {verb}.", "history=true lists them.")
    if own := [job for job in jobs if writer.journal.is_own(job)]:
        # Calls on different paths run side by side, so the time of arrival says which is latest.
        return max(own, key=lambda job: (job.time, job.id))
    if not jobs:
        raise NotFoundError(f"there is nothing to {verb}.")
    raise NotFoundError(
        f"there is nothing to {verb} from this session.",
        "history=true lists the changes of other sessions. Give an id or a path for one of those.",
    )


def _folder_was_changed(jail: Jail, job: Job, change: Change, path: str) -> ConflictError:
    """Build the error for a path whose latest change was made to a whole folder around it."""
    folder = jail.display(change.origin or change.path)
    return ConflictError(
        f"the latest change of {jail.display(path)!r} is the {change.action} of the whole"
        f" directory {folder!r}.",
        f"undo with id={job.id} takes that back.",
    )


def _claims(step: Step) -> list[Claim]:
    """Return the claims on the paths of a step."""
    return [Claim(path, Access.WRITE, follow=False) for path in step.change.paths]


def _check_none_has_changed(writer: Writer, job: Job, steps: Sequence[Step]) -> None:
    """Raise before anything is touched, if a step of a large job plainly cannot be taken back."""
    for step in steps:
        if step.change.action in ("edit", "write"):  # a move may depend on the moves after it
            with writer.claim(*_claims(step)) as locations:
                if reversing.state_of(writer.journal, step, *locations) is State.CHANGED:
                    raise _changed_since(job, step)


def _reverse_steps(writer: Writer, job: Job, steps: Sequence[Step], *, force: bool) -> None:
    """Take back some steps of a job, the last first, and forget each when that is done."""
    for step in reversed(steps):
        stop_if_cancelled()
        with writer.claim(*_claims(step)) as locations:
            state = reversing.state_of(writer.journal, step, *locations)
            if state is State.CHANGED and not force:
                raise _changed_since(job, step)
            if state is not State.BEFORE:
                reversing.reverse(writer, step, state, *locations)
            writer.journal.forget(step)


def _changed_since(job: Job, step: Step) -> ConflictError:
    """Build the error for a step whose file is no longer as the step left it."""
    change = step.change
    return ConflictError(
        f"{change.path!r} has changed since that {change.action}, so it was left alone.",
        f"To go back anyway, set id={job.id} and force=true; a redo then brings back what is there"
        " now. history=true lists the other changes.",
    )


@contextmanager
def all_or_none(writer: Writer, instead_of: Job | None = None) -> Iterator[None]:
    """Take back the steps of the writer's job if the block fails or is cancelled.

    If the block was reversing the job `instead_of`, that job gets its steps back.
    """
    try:
        yield
    except BaseException as error:
        if writer.job.steps:
            # A thread that the event loop did not start is not cancelled along with the call.
            with ThreadPoolExecutor(1, "roll-back") as pool:
                rolling_back = pool.submit(
                    contextvars.copy_context().run, _roll_back, writer, instead_of
                )
            if isinstance(failure := rolling_back.exception(), HandrailError):
                raise ConflictError(
                    f"the job stopped part-way ({error}), and could not be taken back: "
                    + failure.problem,
                    f"undo with id={writer.job.id} takes back what is left of it.",
                ) from error
            rolling_back.result()
        raise


def _roll_back(writer: Writer, instead_of: Job | None) -> None:
    """Take back all the steps of the writer's job."""
    failed = writer.job
    if instead_of:
        back = replace(instead_of, steps=[], reverses=instead_of.summary)
    else:
        back = Job(is_undo=True, reverses=failed.summary)
    _reverse_steps(replace(writer, job=back), failed, failed.steps, force=False)
    failed.steps = []
    if not instead_of:
        writer.journal.forget_job(back)


def sweep(writer: Writer) -> None:
    """Clean up after servers that died in mid-change.

    Their temporary files are removed, and a step that never took effect is forgotten. A step that
    is still running holds its locks, and so is passed over.
    """
    with writer.journal.sweeping:
        for step in writer.journal.running_steps():
            with suppress(HandrailError):
                _sweep_step(writer, step)


def _sweep_step(writer: Writer, step: Step) -> None:
    """Clean up after one step. If its locks are held, raise at once."""
    journal = writer.journal
    claims = [claim._replace(access=Access.SEE) for claim in _claims(step)]
    with writer.claim(*claims, wait=False) as locations:
        if step not in journal.running_steps():
            return
        for folder in (journal.vault(step).folder, *(each.folder for each in locations)):
            subtrees.discard(Entry(folder, step.temporary))
        if reversing.state_of(journal, step, *locations) is State.BEFORE:
            journal.forget(step)
        else:
            journal.mark_interrupted(step)
