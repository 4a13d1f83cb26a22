"""Make one commit from changes to many files, and create branches.

Every change is checked before anything is sent. The branch is moved last, and only forwards, so a
failure on the way leaves the branch as it was.
"""

import base64
import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, run_together
from handrail_github.client.api import quote_path
from handrail_github.errors import (
    AlreadyExistsError,
    EmptyRepositoryError,
    ForbiddenError,
    MissingOrHiddenError,
    NotFastForwardError,
)
from handrail_github.operations.contents import FILE_MODE, SYMLINK_MODE, find_entries
from handrail_github.operations.file_change import FileChange
from handrail_github.operations.overwrite_check import BaseCommit
from handrail_github.records import Record

_CHECK_WITH = "list_commits on the branch"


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
    notes: list[str] = field(default_factory=list)


class _PreparedChange(NamedTuple):
    """A change that has been checked, and is ready to be sent."""

    change: FileChange
    tree_entry: Record
    new_bytes: bytes | None
    """None if the file is deleted, or if only its mode changes."""


async def push(repo: Repo, request: PushRequest) -> PushResult:
    """Commit the requested changes to the branch, creating the branch if that is allowed."""
    paths = [change.git_path for change in request.changes]
    _check_paths_do_not_overlap(paths)
    try:
        try:
            return await _commit(repo, request)
        except EmptyRepositoryError:
            return await _commit_to_empty_repository(repo, request)
    except (ForbiddenError, MissingOrHiddenError) as error:
        # GitHub's own answer does not mention this common cause.
        if any(path.startswith(".github/workflows/") for path in paths):
            error.hint = (
                f"To change .github/workflows, a token needs the workflow scope. {error.hint}"
            )
        raise


async def resolve_start(repo: Repo, ref: str | None) -> tuple[str, str]:
    """Return the name and commit sha of a branch, tag or sha. None means the default branch."""
    name = ref or await repo.default_branch()
    sha = await _branch_head(repo, name) or await repo.commit_sha(name)
    return name, sha


async def create_branch(repo: Repo, branch: str, sha: str) -> None:
    """Create a branch that points at a commit."""
    body = {"ref": f"refs/heads/{branch}", "sha": sha}
    await repo.write("POST", "/git/refs", body, check_with="list_branches")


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
    """Check the changes, then create a tree and a commit, and move the branch to that commit."""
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
        raise _branch_has_moved(request.branch)

    head_commit, entries = await run_together(
        repo.get(f"/git/commits/{head}", use_cache=True),
        find_entries(repo, head, [change.git_path for change in request.changes]),
    )
    base_branch = created_from or request.branch
    base = BaseCommit(repo, base_branch, base_branch == default_branch, head, entries)
    await run_together(*(base.check_nothing_is_undone(change) for change in request.changes))
    prepared = await run_together(*(_prepare(base, request, change) for change in request.changes))

    old_tree_sha = head_commit.text("tree.sha")
    new_tree_sha = await _create_tree(repo, old_tree_sha, prepared)
    if new_tree_sha == old_tree_sha:
        return PushResult(commit=None)
    body = {"message": request.message, "tree": new_tree_sha, "parents": [head]}
    commit = await repo.write("POST", "/git/commits", body, check_with=_CHECK_WITH)
    await _move_branch(repo, request.branch, commit.text("sha"), is_new=created_from is not None)

    repo.github.last_seen.record_own_commit(commit.text("sha"), head)
    _record_new_versions(base, request.branch, prepared)
    return PushResult(commit, created_from)


async def _prepare(base: BaseCommit, request: PushRequest, change: FileChange) -> _PreparedChange:
    """Check one change against the base commit, and work out the file's new entry and bytes."""
    path = change.git_path
    for folder in _parent_folders(path):
        if folder in base.entries and base.entries[folder].text("type") != "tree":
            raise ConflictError(f"{folder!r} is not a folder, so it cannot hold {path!r}.")
    old_entry = base.entries.get(path, Record())
    _check_change_fits(request, change, old_entry)

    mode = change.mode or old_entry.text("mode") or FILE_MODE
    entry = Record(path=path, mode=mode, type="blob")
    if change.content is not None:
        return _PreparedChange(change, entry, change.content_bytes())
    if change.edits:
        blob = await base.repo.get(f"/git/blobs/{old_entry.text('sha')}", use_cache=True)
        old_bytes = base64.b64decode(blob.text("content"))
        return _PreparedChange(change, entry, change.apply_edits_to(old_bytes))
    # A null sha deletes the file. With the old sha, only the mode changes.
    entry["sha"] = None if change.delete else old_entry.text("sha")
    return _PreparedChange(change, entry, new_bytes=None)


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


async def _create_tree(repo: Repo, base_tree_sha: str, changes: list[_PreparedChange]) -> str:
    """Create a tree that is the base tree with these changes, and return its sha."""
    entries = [await _entry_with_content(repo, change) for change in changes]
    # Without `base_tree`, the commit would delete every other file.
    body = {"base_tree": base_tree_sha, "tree": entries}
    tree = await repo.write("POST", "/git/trees", body, check_with=_CHECK_WITH)
    return tree.text("sha")


async def _entry_with_content(repo: Repo, prepared: _PreparedChange) -> Record:
    """Return the tree entry together with its new content.

    UTF-8 text can go in the entry itself. Other bytes, and an empty file, are uploaded as a blob.
    """
    data = prepared.new_bytes
    if data is None:
        return prepared.tree_entry
    text = data.decode(errors="replace")
    if text and text.encode() == data and "\0" not in text:
        return Record(prepared.tree_entry, content=text)
    body = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    blob = await repo.write("POST", "/git/blobs", body, check_with=_CHECK_WITH)
    return Record(prepared.tree_entry, sha=blob.text("sha"))


async def _move_branch(repo: Repo, branch: str, sha: str, *, is_new: bool) -> None:
    """Point the branch at the new commit, unless someone else has pushed in the meantime."""
    try:
        if is_new:
            await create_branch(repo, branch, sha)
        else:
            path = f"/git/refs/heads/{quote_path(branch)}"
            await repo.write("PATCH", path, {"sha": sha, "force": False}, check_with=_CHECK_WITH)
    except (AlreadyExistsError, NotFastForwardError):
        raise _branch_has_moved(branch) from None


def _branch_has_moved(branch: str) -> ConflictError:
    """Return the error for a branch that has a commit which the caller did not expect."""
    return ConflictError(
        f"{branch!r} has a newer commit, which was left as it is. Nothing was committed.",
        "Read the files again, then repeat the call.",
    )


def _record_new_versions(base: BaseCommit, branch: str, changes: list[_PreparedChange]) -> None:
    """Record the committed files as seen, so that the caller can change them again."""
    for change, entry, new_bytes in changes:
        # An edit can succeed on a newer version, whose other changes the caller has not seen.
        if not change.replaces_whole_file and base.has_changed_since_read(change.git_path):
            continue
        sha = entry.text("sha") if new_bytes is None else _blob_sha(new_bytes)
        base.repo.github.last_seen.record_file(base.repo.full_name, branch, change.git_path, sha)


def _blob_sha(data: bytes) -> str:
    """Return the sha that git gives a file with these bytes."""
    header = f"blob {len(data)}\0".encode()
    return hashlib.sha1(header + data, usedforsecurity=False).hexdigest()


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
    answer = await repo.write("PUT", path, body, check_with=_CHECK_WITH)
    first = PushResult(answer.child("commit"))
    if len(request.changes) == 1 and not first_change.mode:
        return first

    second = await _commit(repo, PushRequest(request.branch, request.message, request.changes))
    second.notes.append("The repository was empty, so its first file took a commit of its own.")
    return second if second.commit else first
