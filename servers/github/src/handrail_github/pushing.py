"""One commit from many changes. The branch moves last, and only forwards."""

import base64
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from handrail_core import ConflictError, DeniedError, InvalidInputError, NotFoundError
from handrail_github.api import if_found, in_path, together
from handrail_github.changes import Change
from handrail_github.contents import LINK_MODE, find_entries
from handrail_github.failures import EmptyRepositoryError
from handrail_github.github import Repo
from handrail_github.overwrites import Base
from handrail_github.records import Record
from handrail_github.sightings import blob_sha

_VERIFY = "list_commits on the branch"


@dataclass
class Push:
    """What to commit, and on what terms."""

    branch: str
    message: str
    changes: list[Change]
    from_branch: str | None = None
    expected_head: str | None = None
    makes_branch: bool = True
    needs_sha: bool = False
    """Whether replacing a file takes the sha that it was read with."""
    writes_links: bool = False


@dataclass
class Pushed:
    """The commit, which is empty if the files were already as asked."""

    commit: Record
    made_from: str | None = None
    """The branch that a new one was started from."""
    notes: list[str] = field(default_factory=list)


async def head_of(repo: Repo, branch: str) -> str | None:
    ref = await if_found(repo.get(f"/git/ref/heads/{in_path(branch)}"))
    return ref.text("object.sha") if ref else None


async def starting_point(repo: Repo, start: str | None) -> tuple[str, str]:
    """The name and the commit of a branch, a tag or a sha; by default, of the default branch."""
    name = start or await repo.default_branch()
    if sha := await head_of(repo, name):
        return name, sha
    return name, (await repo.get(f"/commits/{in_path(name)}", {"per_page": 1})).text("sha")


async def create_branch(repo: Repo, branch: str, sha: str) -> None:
    body = {"ref": f"refs/heads/{branch}", "sha": sha}
    await repo.write("POST", "/git/refs", body, verify="list_branches")


async def push(repo: Repo, order: Push) -> Pushed:
    _check_paths([change.clean_path for change in order.changes])
    try:
        try:
            return await _commit(repo, order)
        except EmptyRepositoryError:
            return await _start_repository(repo, order)
    except (DeniedError, NotFoundError) as error:
        if error.problem.startswith("GitHub answered") and any(
            change.clean_path.startswith(".github/workflows/") for change in order.changes
        ):
            error.hint = (
                f"To change .github/workflows, a token needs the workflow scope. {error.hint}"
            )
        raise


def _check_paths(paths: list[str]) -> None:
    times = Counter(paths)
    for path in paths:
        if times[path] > 1 or any(str(parent) in times for parent in PurePosixPath(path).parents):
            raise InvalidInputError(f"{path!r}, or a folder of it, is given twice.")


async def _commit(repo: Repo, order: Push) -> Pushed:
    head, default = await together(head_of(repo, order.branch), repo.default_branch())
    made_from = None
    if head is None:
        if not order.makes_branch:
            problem = f"{repo} has no branch {order.branch!r}."
            raise NotFoundError(problem, "push_files makes a branch as it commits.")
        made_from, head = await starting_point(repo, order.from_branch or default)
    if order.expected_head and not head.startswith(order.expected_head.lower()):
        raise _overtaken(order.branch)

    parent, existing = await together(
        repo.get(f"/git/commits/{head}", stable=True),
        find_entries(repo, head, [change.clean_path for change in order.changes]),
    )
    branch = made_from or order.branch
    base = Base(repo, branch, branch == default, head, existing)
    # Every change is checked, and every edit made, before anything is sent.
    await together(*map(base.check_nothing_is_undone, order.changes))
    prepared = await together(*(_prepare(repo, order, each, existing) for each in order.changes))
    entries = [await _with_content(repo, entry, data) for entry, data in prepared]
    # With no base_tree, the commit would delete every other file.
    layout = {"base_tree": parent.text("tree.sha"), "tree": entries}
    tree = await repo.write("POST", "/git/trees", layout, verify=_VERIFY)
    if tree.text("sha") == parent.text("tree.sha"):
        return Pushed(Record())
    body = {"message": order.message, "tree": tree.text("sha"), "parents": [head]}
    commit = await repo.write("POST", "/git/commits", body, verify=_VERIFY)
    await _advance(repo, order.branch, commit.text("sha"), is_new=made_from is not None)

    repo.github.sightings.note_own_commit(commit.text("sha"), head)
    for change, (entry, data) in zip(order.changes, prepared, strict=True):
        # An edit can succeed on a newer version, whose other changes the caller has yet to see.
        if change.replaces_all or base.was_seen(change.clean_path):
            sha = entry.text("sha") if data is None else blob_sha(data)
            repo.github.sightings.note_file(str(repo), order.branch, change.clean_path, sha)
    return Pushed(commit, made_from)


async def _advance(repo: Repo, branch: str, sha: str, *, is_new: bool) -> None:
    try:
        if is_new:
            await create_branch(repo, branch, sha)
        else:
            path, body = f"/git/refs/heads/{in_path(branch)}", {"sha": sha, "force": False}
            await repo.write("PATCH", path, body, verify=_VERIFY)
    except (InvalidInputError, ConflictError) as error:
        if re.search("fast.forward|already exists", error.problem):
            raise _overtaken(branch) from None
        raise


def _overtaken(branch: str) -> ConflictError:
    return ConflictError(
        f"{branch!r} has a newer commit, which was left as it is. Nothing was committed.",
        "Read the files again, then repeat the call.",
    )


async def _prepare(
    repo: Repo, order: Push, change: Change, existing: dict[str, Record]
) -> tuple[Record, bytes | None]:
    """A tree's entry, and the file's bytes if they are new."""
    path = change.clean_path
    for parent in map(str, PurePosixPath(path).parents):
        if parent in existing and existing[parent].text("type") != "tree":
            raise ConflictError(f"{parent!r} is not a folder, so it cannot hold {path!r}.")
    old = existing.get(path, Record())
    _check_target(order, change, old)
    entry = Record(path=path, mode=change.mode or old.text("mode") or "100644", type="blob")
    if change.content is not None:
        return entry, change.new_bytes()
    if change.edits:
        blob = await repo.get(f"/git/blobs/{old.text('sha')}", stable=True)
        return entry, change.edited(base64.b64decode(blob.text("content")))
    return Record(entry, sha=None if change.delete else old.text("sha")), None


def _check_target(order: Push, change: Change, old: Record) -> None:
    path = change.clean_path
    if not old and change.content is None:
        raise NotFoundError(f"there is no file {path!r}. Nothing was committed.", "Check the path.")
    if old and old.text("type") != "blob":
        raise ConflictError(f"{path!r} is a folder or a submodule.", "Name each file.")
    if old and order.needs_sha and not change.sha:
        raise ConflictError(f"{path!r} exists.", "To replace it, read it and pass its sha.")
    if old.text("mode") == LINK_MODE and not (change.delete or change.mode or order.writes_links):
        raise ConflictError(
            f"{path!r} is a symbolic link, so new content would only point it elsewhere.",
            "Change the file that it points to, or give push_files a mode for it.",
        )


async def _with_content(repo: Repo, entry: Record, data: bytes | None) -> Record:
    """UTF-8 travels in the tree itself. Other bytes, or none at all, need a blob of their own."""
    if data is None:
        return entry
    text = data.decode(errors="replace")
    if text and text.encode() == data and "\0" not in text:
        return Record(entry, content=text)
    body = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    blob = await repo.write("POST", "/git/blobs", body, verify=_VERIFY)
    return Record(entry, sha=blob.text("sha"))


async def _start_repository(repo: Repo, order: Push) -> Pushed:
    """Only the contents endpoint can make a first commit, and it takes one plain file."""
    if any(change.content is None for change in order.changes):
        raise InvalidInputError("the repository is empty, so each file needs its content.")
    first, *_ = (change.new_bytes() for change in order.changes)
    body = {
        "message": order.message,
        "branch": order.branch,
        "content": base64.b64encode(first).decode(),
    }
    path = f"/contents/{in_path(order.changes[0].clean_path)}"
    started = Pushed((await repo.write("PUT", path, body, verify=_VERIFY)).child("commit"))
    if len(order.changes) == 1 and not order.changes[0].mode:
        return started
    rest = await _commit(repo, Push(order.branch, order.message, order.changes))
    rest.notes.append("The repository was empty, so its first file took a commit of its own.")
    return rest if rest.commit else started
