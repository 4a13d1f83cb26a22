"""Compare two refs, and find, create and change releases."""

from dataclasses import dataclass
from typing import Any

from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, run_together
from handrail_github.client.api import MAX_PAGE_SIZE, quote_path
from handrail_github.operations.diffs import Diff
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Record, without_none

_CHECK_WITH = "list_releases"
_MAX_COMPARED_FILES = 300  # GitHub lists no more than this.


@dataclass
class Comparison:
    """What `head` has that `base` does not."""

    base: str
    head: str
    summary: Record
    """GitHub's own answer, which has the counts."""
    commits: list[Record]
    diff: Diff
    notes: list[str]


async def compare(repo: Repo, base: str | None, head: str | None) -> Comparison:
    """Compare two refs. By default they are the latest release's tag and the default branch."""
    base = base or await _latest_tag(repo)
    head = head or await repo.default_branch()
    for ref in (base, head):
        _check_fork_is_allowed(repo, ref)

    path = f"/compare/{quote_path(base)}...{quote_path(head)}"
    # Both ask for the first page, which alone has the files. The client sends that request once.
    summary, commits = await run_together(
        repo.get(path, {"per_page": MAX_PAGE_SIZE, "page": 1}), repo.get_all(path, key="commits")
    )
    files = summary.children("files")
    notes = commits.notes
    if len(files) >= _MAX_COMPARED_FILES:
        notes.append(f"GitHub lists only the first {_MAX_COMPARED_FILES} files.")
    # The commits are listed oldest first. If the list was cut, its last one is not the head.
    is_whole = commits.items and len(commits.items) == summary.number("total_commits")
    head_ref = commits.items[-1].text("sha") if is_whole else head
    diff = Diff(repo, files, summary.text("merge_base_commit.sha"), head_ref)
    return Comparison(base, head, summary, commits.items, diff, notes)


async def find(repo: Repo, tag: str) -> Record:
    """Return the release with this tag, even if it is a draft. Raise NotFoundError if none is."""
    if release := await none_if_not_found(repo.get(f"/releases/tags/{quote_path(tag)}")):
        return release
    releases = await repo.get_all("/releases")  # Only the list has the drafts.
    for release in releases.items:
        if release.text("tag_name") == tag:
            return release
    raise NotFoundError(f"{repo.full_name} has no release {tag[:200]!r}.", f"See {_CHECK_WITH}.")


async def create(
    repo: Repo, tag: str, target: str | None, previous_tag: str | None, fields: dict[str, Any]
) -> Record:
    """Create a release. It is a draft, with notes that GitHub writes, unless `fields` say else."""
    if await none_if_not_found(find(repo, tag)):  # GitHub would accept a second draft.
        raise ConflictError(f"the release {tag!r} exists.", "To change it, use method=update.")
    release = {"tag_name": tag, "draft": True, **fields}
    # A draft's tag is made when it is published. A sha keeps it at the commit that the notes cover.
    release["target_commitish"] = await _target_sha(repo, tag, target)

    if not fields.get("body") or previous_tag:
        request = without_none(
            tag_name=tag,
            target_commitish=release["target_commitish"],
            previous_tag_name=previous_tag,
        )
        notes = await repo.write(
            "POST", "/releases/generate-notes", request, check_with=_CHECK_WITH
        )
        release["body"] = f"{fields.get('body', '')}\n\n{notes.text('body')}".strip()
        release.setdefault("name", notes.text("name"))
    return await repo.write("POST", "/releases", release, check_with=_CHECK_WITH)


async def update(
    repo: Repo, before: Record, target: str | None, fields: dict[str, Any]
) -> tuple[Record, list[str]]:
    """Change or publish a release. Return it, with notes about what was replaced."""
    if not fields and not target:
        raise InvalidInputError("give something to change.", "draft=false publishes it.")
    tag = before.text("tag_name")
    changes = {"tag_name": tag, **fields}  # A draft loses its tag if an update leaves that out.
    if target:
        changes["target_commitish"] = await _target_sha(repo, tag, target)
    path = f"/releases/{before.number('id')}"
    release = await repo.write("PATCH", path, changes, check_with=_CHECK_WITH)
    if await hide_unreviewed_notes(repo, before) is not before:
        return release, ["Lockdown mode hides what was replaced."]
    return release, await describe_replaced(repo, before, release)


async def hide_unreviewed_notes(repo: Repo, release: Record) -> Record:
    """In lockdown mode, hide a public draft's notes. Generated ones quote anyone's titles."""
    if repo.github.lockdown and release.get("draft") and not (await repo.details()).get("private"):
        return Record(release, body="(hidden by lockdown mode until it is published)")
    return release


async def _latest_tag(repo: Repo) -> str:
    """Return the tag of the latest release."""
    release = await none_if_not_found(repo.get("/releases/latest"))
    if release is None:
        await repo.details()  # This raises if the 404 was for the repository itself.
        raise InvalidInputError("there is no release to compare with.", "Give base.")
    return release.text("tag_name")


def _check_fork_is_allowed(repo: Repo, ref: str) -> None:
    """Apply the guards to the fork that a ref such as `owner:ref` or `owner:name:ref` is in."""
    match ref.split(":"):
        case [owner, _]:
            fork = repo.github.repo(owner, repo.name)
        case [owner, name, _, *_]:
            fork = repo.github.repo(owner, name)
        case _:
            return
    repo.github.record_read(fork.full_name)


async def _target_sha(repo: Repo, tag: str, target: str | None) -> str:
    """Return the commit to release. Raise ConflictError if the tag is already on another one."""
    if not await none_if_not_found(repo.get(f"/git/ref/tags/{quote_path(tag)}")):
        return await repo.commit_sha(target or await repo.default_branch())
    tagged_sha = await repo.commit_sha(f"tags/{tag}")
    if target and await repo.commit_sha(target) != tagged_sha:
        raise ConflictError(
            f"the tag {tag!r} exists at {tagged_sha}, and GitHub would ignore the target.",
            "Nothing was sent. Leave target out, or choose a new tag.",
        )
    return tagged_sha
