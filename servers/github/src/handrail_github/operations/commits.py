"""Send a commit whose changes have been checked, and create branches.

GitHub signs a commit that is made through GraphQL, but that way cannot set a file's mode. Other
commits are built from git's own objects, and are not signed. Both move a branch only forwards.
"""

import base64
import hashlib
from dataclasses import dataclass

from handrail_core import ConflictError, HandrailError
from handrail_github.access import Repo
from handrail_github.client.api import quote_path
from handrail_github.errors import AlreadyExistsError, NotFastForwardError, SignatureRequiredError
from handrail_github.guards.last_seen import NO_FILE
from handrail_github.operations.contents import FILE_MODE
from handrail_github.operations.file_change import FileChange
from handrail_github.records import Record, without_none

CHECK_WITH = "list_commits on the branch"

_MAX_SIGNED_BYTES = 20 << 20  # All the files go in one request, and GitHub refuses a large one.
_UNSIGNED_NOTE = (
    "GitHub cannot sign a commit that writes an executable, a link, a mode or over 20 MB."
)
_CREATE_COMMIT = """
mutation($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}"""


@dataclass
class Target:
    """The branch to commit to. `head` is its newest commit, or where it starts if it is new."""

    repo: Repo
    branch: str
    head: str
    is_new: bool


@dataclass
class PreparedChange:
    """A change that has been checked, and is ready to be sent."""

    change: FileChange
    old_entry: Record
    """The file's tree entry before the change. It is empty for a new file."""
    mode: str
    new_bytes: bytes | None
    """None if the file is deleted, or if only its mode changes."""

    @property
    def new_sha(self) -> str:
        """The sha that git gives the file after the change."""
        if self.change.delete:
            return NO_FILE
        if self.new_bytes is None:
            return self.old_entry.text("sha")
        header = f"blob {len(self.new_bytes)}\0".encode()
        return hashlib.sha1(header + self.new_bytes, usedforsecurity=False).hexdigest()

    @property
    def changes_anything(self) -> bool:
        """Whether the file's content or mode will differ."""
        old = self.old_entry
        return self.new_sha != old.text("sha") or self.mode != old.text("mode")

    @property
    def can_be_signed(self) -> bool:
        """Whether it is a deletion, or writes a file that has no special mode before or after."""
        was_plain = self.old_entry.text("mode") in ("", FILE_MODE)
        return self.change.delete or (was_plain and self.mode == FILE_MODE)


async def create_commit(
    target: Target, message: str, changes: list[PreparedChange]
) -> tuple[Record, list[str]]:
    """Commit the changes to the branch. Return the commit, and a note if it is not signed."""
    size = sum(len(change.new_bytes or b"") for change in changes)
    try:
        if size <= _MAX_SIGNED_BYTES and all(change.can_be_signed for change in changes):
            return await _create_signed(target, message, changes), []
        commit = await _create_unsigned(target, message, changes)
    except (AlreadyExistsError, NotFastForwardError):
        raise branch_has_moved(target.branch) from None
    # GitHub does sign it if the author is an App.
    return commit, [] if commit.value("verification.verified") else [_UNSIGNED_NOTE]


async def create_branch(repo: Repo, branch: str, sha: str) -> None:
    """Create a branch that points at a commit."""
    body = {"ref": f"refs/heads/{branch}", "sha": sha}
    await repo.write("POST", "/git/refs", body, check_with="list_branches")


def branch_has_moved(branch: str) -> ConflictError:
    """Return the error for a branch that has a commit which the caller did not expect."""
    return ConflictError(
        f"{branch!r} has a newer commit, which was left as it is. Nothing was committed.",
        "Read the files again, then repeat the call.",
    )


async def _create_signed(target: Target, message: str, changes: list[PreparedChange]) -> Record:
    """Have GitHub make and sign the commit. For that, the branch must exist first."""
    additions = []
    deletions = []
    for prepared in changes:
        path = prepared.change.git_path
        if prepared.new_bytes is None:
            deletions.append({"path": path})
        else:
            contents = base64.b64encode(prepared.new_bytes).decode()
            additions.append({"path": path, "contents": contents})
    headline, _, body = message.strip().partition("\n")
    commit = {
        "branch": {"repositoryNameWithOwner": target.repo.full_name, "branchName": target.branch},
        "expectedHeadOid": target.head,
        "message": without_none(headline=headline.strip(), body=body.strip("\r\n") or None),
        "fileChanges": {"additions": additions, "deletions": deletions},
    }

    if target.is_new:
        await create_branch(target.repo, target.branch, target.head)
    try:
        answer = await target.repo.api.mutate(_CREATE_COMMIT, input=commit, check_with=CHECK_WITH)
    except HandrailError as error:
        if target.is_new:
            error.hint = (
                f"The branch {target.branch!r} was created first, and remains. {error.hint}"
            )
        raise
    return Record(sha=answer.text("createCommitOnBranch.commit.oid"))


async def _create_unsigned(target: Target, message: str, changes: list[PreparedChange]) -> Record:
    """Create a tree and a commit. The branch is moved last, so a failure leaves it as it was."""
    repo = target.repo
    parent = await repo.get(f"/git/commits/{target.head}", use_cache=True)
    entries = [await _tree_entry(repo, change) for change in changes]
    # Without `base_tree`, the commit would delete every other file.
    new_tree = {"base_tree": parent.text("tree.sha"), "tree": entries}
    tree = await repo.write("POST", "/git/trees", new_tree, check_with=CHECK_WITH)
    new_commit = {"message": message, "tree": tree.text("sha"), "parents": [target.head]}
    commit = await repo.write("POST", "/git/commits", new_commit, check_with=CHECK_WITH)

    try:
        if target.is_new:
            await create_branch(repo, target.branch, commit.text("sha"))
        else:
            path = f"/git/refs/heads/{quote_path(target.branch)}"
            body = {"sha": commit.text("sha"), "force": False}
            await repo.write("PATCH", path, body, check_with=CHECK_WITH)
    except SignatureRequiredError as error:
        error.hint = f"{_UNSIGNED_NOTE} Leave those files out, or push them with git."
        raise
    return commit


async def _tree_entry(repo: Repo, prepared: PreparedChange) -> Record:
    """Return a file's new entry in the tree.

    UTF-8 text can go in the entry itself. Other bytes, and an empty file, are uploaded as a blob.
    """
    entry = Record(path=prepared.change.git_path, mode=prepared.mode, type="blob")
    data = prepared.new_bytes
    if data is None:  # A null sha deletes the file. With the old sha, only the mode changes.
        return Record(entry, sha=None if prepared.change.delete else prepared.new_sha)
    text = data.decode(errors="replace")
    if text and text.encode() == data and "\0" not in text:
        return Record(entry, content=text)
    body = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    blob = await repo.write("POST", "/git/blobs", body, check_with=CHECK_WITH)
    return Record(entry, sha=blob.text("sha"))
