"""Check changes to many files, and have them made into one commit.

Every change is checked before anything is sent.
"""

import base64
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, note_if_failed, run_together
from handrail_github.client.api import quote_path
from handrail_github.errors import (
    EmptyRepositoryError,
    ForbiddenError,
    MissingOrHiddenError,
)
from handrail_github.operations.commits import (
    CHECK_WITH,
    PreparedChange,
    Target,
    branch_has_moved,
    create_commit,
)
from handrail_github.operations.contents import FILE_MODE, SYMLINK_MODE, find_entries, read_commit
from handrail_github.operations.diffs import commit_diff
from handrail_github.operations.file_change import FileChange
from handrail_github.operations.overwrite_check import BaseCommit
from handrail_github.records import Record


@dataclass
class PushRequest:
    """What to commit, and under which conditions."""

    branch: str
    message: str
    changes: list[FileChange]
    from_branch: str | None = None
    """Where to start the branch if it does not exist. None means the default branch."""
    expected_head: str | None = None
    may_create_branch: bool = True
    require_sha: bool = False
    """Whether a change to an existing file must give the sha that the file was read with."""
    may_write_symlinks: bool = False


@dataclass
class PushResult:
    """What a push did."""

    commit: Record | None
    """The new commit, or None if the files were already as requested."""
    created_from: str | None = None
    """The branch that the new branch was started from, if one was created."""
    files: list[Record] = field(default_factory=list)
    """The changed files, with the lines added and removed."""
    notes: list[str] = field(default_factory=list)


async def push(repo: Repo, request: PushRequest) -> PushResult:
    """Commit the requested changes to the branch, creating the branch if that is allowed."""
    paths = [change.git_path for change in request.changes]
    _check_paths_do_not_overlap(paths)
    try:
        try:
            result = await _commit(repo, request)
        except EmptyRepositoryError:
            result = await _commit_to_empty_repository(repo, request)
    except (ForbiddenError, MissingOrHiddenError) as error:
        # GitHub's own answer does not mention this common cause.
        if any(path.startswith(".github/workflows/") for path in paths):
            error.hint = (
                f"To change .github/workflows, a token needs the workflow scope. {error.hint}"
            )
        raise

    if result.commit:
        reading = _read_changed_files(repo, result.commit.text("sha"))
        result.files = await note_if_failed(reading, result.notes, "Its files were not read") or []
    return result


async def _read_changed_files(repo: Repo, sha: str) -> list[Record]:
    """Return the files that a commit changed, each with the lines added and removed."""
    commit, files = await read_commit(repo, sha, all_files=True)
    uncounted = [file for file in files.items if not file.number("changes")]
    await commit_diff(repo, commit, files.items).add_missing_patches(uncounted, pages=1)
    return files.items


async def resolve_start(repo: Repo, ref: str | None) -> tuple[str, str]:
    """Return the name and commit sha of a branch, tag or sha. None means the default branch."""
    name = ref or await repo.default_branch()
    sha = await _branch_head(repo, name) or await repo.commit_sha(name)
    return name, sha


async def _branch_head(repo: Repo, branch: str) -> str | None:
    """Return the sha of a branch's newest commit, or None if there is no such branch."""
    ref = await none_if_not_found(repo.get(f"/git/ref/heads/{quote_path(branch)}"))
    return ref.text("object.sha") if ref else None


def _check_paths_do_not_overlap(paths: list[str]) -> None:
    """Raise InvalidInputError if a path is given twice, or is inside another given path."""
    counts = Counter(paths)
    for path in paths:
        if counts[path] > 1 or any(folder in counts for folder in _parent_folders(path)):
            raise InvalidInputError(f"{path!r}, or a folder of it, is given twice.")


def _parent_folders(path: str) -> list[str]:
    """Return the folders that contain a path: `a/b/c` gives `a/b`, `a` and `.`."""
    return [str(parent) for parent in PurePosixPath(path).parents]


async def _commit(repo: Repo, request: PushRequest) -> PushResult:
    """Check the changes, then commit those that change anything."""
    head, default_branch = await run_together(
        _branch_head(repo, request.branch), repo.default_branch()
    )
    created_from = None
    if head is None:
        if not request.may_create_branch:
            raise NotFoundError(
                f"{repo.full_name} has no branch {request.branch!r}.",
                "push_files makes a branch as it commits.",
            )
        created_from, head = await resolve_start(repo, request.from_branch or default_branch)
    if request.expected_head and not head.startswith(request.expected_head.lower()):
        raise branch_has_moved(request.branch)

    entries = await find_entries(repo, head, [change.git_path for change in request.changes])
    base_branch = created_from or request.branch
    base = BaseCommit(repo, base_branch, base_branch == default_branch, head, entries)
    await run_together(*(base.check_nothing_is_lost(change) for change in request.changes))
    prepared = await run_together(*(_prepare(base, request, change) for change in request.changes))

    prepared = [change for change in prepared if change.changes_anything]
    if not prepared:
        return PushResult(commit=None)

    target = Target(repo, request.branch, head, is_new=created_from is not None)
    commit, notes = await create_commit(target, request.message, prepared)
    repo.github.last_seen.record_own_commit(commit.text("sha"), head)
    _record_new_versions(base, request.branch, prepared)
    return PushResult(commit, created_from, notes=notes)


async def _prepare(base: BaseCommit, request: PushRequest, change: FileChange) -> PreparedChange:
    """Check one change against the base commit, and work out the file's new entry and bytes."""
    path = change.git_path
    for folder in _parent_folders(path):
        if folder in base.entries and base.entries[folder].text("type") != "tree":
            raise ConflictError(f"{folder!r} is not a folder, so it cannot hold {path!r}.")
    old_entry = base.entries.get(path, Record())
    _check_change_fits(request, change, old_entry)

    mode = change.mode or old_entry.text("mode") or FILE_MODE
    new_bytes = None
    if change.content is not None:
        new_bytes = change.content_bytes()
    elif change.edits:
        blob = await base.repo.get(f"/git/blobs/{old_entry.text('sha')}", use_cache=True)
        new_bytes = change.apply_edits_to(base64.b64decode(blob.text("content")))
    return PreparedChange(change, old_entry, mode, new_bytes)


def _check_change_fits(request: PushRequest, change: FileChange, old_entry: Record) -> None:
    """Raise an error if the change cannot be applied to what is now at its path."""
    path = change.git_path
    if not old_entry:
        if change.content is None:
            raise NotFoundError(
                f"there is no file {path!r}. Nothing was committed.", "Check the path."
            )
        return
    if old_entry.text("type") != "blob":
        raise ConflictError(f"{path!r} is a folder or a submodule.", "Name each file.")
    if request.require_sha and not change.sha:
        raise ConflictError(f"{path!r} exists.", "To replace it, read it and pass its sha.")
    may_change_symlink = change.delete or change.mode or request.may_write_symlinks
    if old_entry.text("mode") == SYMLINK_MODE and not may_change_symlink:
        raise ConflictError(
            f"{path!r} is a symbolic link, so new content would only point it elsewhere.",
            "Change the file that it points to, or give push_files a mode for it.",
        )


def _record_new_versions(base: BaseCommit, branch: str, changes: list[PreparedChange]) -> None:
    """Record the committed files as seen, so that the caller can change them again."""
    last_seen = base.repo.github.last_seen
    for prepared in changes:
        path = prepared.change.git_path
        if not prepared.change.replaces_whole_file:
            last_seen.record_edit(base.file_sha(path), prepared.new_sha)
            # An edit can succeed on a newer version, whose other changes the caller has not seen.
            if base.has_changed_since_read(path):
                continue
        last_seen.record_file(base.repo.full_name, branch, path, prepared.new_sha)


async def _commit_to_empty_repository(repo: Repo, request: PushRequest) -> PushResult:
    """Make a repository's first commit, and a second one for any further files.

    Only the contents endpoint can make a first commit, and it takes one file with no mode.
    """
    if any(change.content is None for change in request.changes):
        raise InvalidInputError("the repository is empty, so each file needs its content.")
    # Decode every file now, so that bad content is refused before the first commit is made.
    contents = [change.content_bytes() for change in request.changes]
    first_change = request.changes[0]
    body = {
        "message": request.message,
        "branch": request.branch,
        "content": base64.b64encode(contents[0]).decode(),
    }
    path = f"/contents/{quote_path(first_change.git_path)}"
    answer = await repo.write("PUT", path, body, check_with=CHECK_WITH)
    first = PushResult(answer.child("commit"))
    if len(request.changes) == 1 and not first_change.mode:
        return first

    second = await _commit(repo, PushRequest(request.branch, request.message, request.changes))
    second.notes.append(
        f"The repository was empty, so {first_change.git_path!r} took a commit of its own."
    )
    return second if second.commit else first
