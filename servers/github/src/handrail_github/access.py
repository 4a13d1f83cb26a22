"""Access to GitHub with the guards applied. Tools and operations start from here.

`GitHub` holds the API client and the guards. `GitHub.repo` returns a `Repo` if the repository is
allowed, and every read through a `Repo` is recorded for the guard against leaks.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from handrail_core import DeniedError, InvalidInputError, path_segment
from handrail_core.http import HttpResponse
from handrail_core.http.client import Query
from handrail_core.output import count
from handrail_github.async_helpers import run_together
from handrail_github.client.api import JSON_TYPE, Api, quote_path
from handrail_github.client.credentials import TokenSource
from handrail_github.client.hosts import Host
from handrail_github.guards.allowed_repos import AllowedRepos
from handrail_github.guards.last_seen import LastSeen
from handrail_github.guards.lockdown import Lockdown
from handrail_github.guards.private_reads import PrivateReads
from handrail_github.records import Listing, Record

# An owner's or a repository's name. `.` and `..` are refused, because they would change the URL.
_VALID_NAME = re.compile(r"(?!\.\.?$)[\w.-]{1,100}", re.ASCII)
_FULL_SHA = re.compile(r"[0-9a-f]{40}")


class GitHub:
    """The API client together with its guards.

    `private_reads` is None if writes to public repositories never need the user's consent.
    """

    def __init__(
        self,
        host: Host,
        get_token: TokenSource,
        *,
        allowed_repos: AllowedRepos,
        private_reads: PrivateReads | None,
        lockdown: bool = False,
        version: str = "0",
    ) -> None:
        check_repository = allowed_repos.check_after_move if allowed_repos.is_limited else None
        self.api = Api(host, get_token, version, check_repository)
        self.allowed_repos = allowed_repos
        self.lockdown = Lockdown(self.api, allowed_repos) if lockdown else None
        self.last_seen = LastSeen()
        self._private_reads = private_reads

    def repo(self, owner: str, name: str) -> "Repo":
        """Return a repository. Raise an error if its name is not valid, or if it is not allowed."""
        if not _VALID_NAME.fullmatch(owner) or not _VALID_NAME.fullmatch(name):
            raise InvalidInputError(
                "owner and repo should each be one plain name.",
                "For github.com/octo/demo, give owner=octo and repo=demo.",
            )
        self.allowed_repos.check(f"{owner}/{name}")
        return Repo(self, owner, name)

    def repo_by_full_name(self, full_name: str) -> "Repo":
        """Like `repo`, for a name in the form `owner/name`."""
        owner, _, name = full_name.partition("/")
        return self.repo(owner, name)

    def optional_repo(self, owner: str | None, name: str | None) -> "Repo | None":
        """Like `repo`, but return None if no repository is named."""
        if not name:
            return None
        if not owner:
            raise InvalidInputError("repo needs owner as well.")
        return self.repo(owner, name)

    def organization_path(self, name: str) -> str:
        """Return an organization's API path. Raise an error if it has no allowed repository."""
        self.allowed_repos.check_owner(name)
        return f"/orgs/{path_segment(name)}"

    def record_read(self, name: str, *, private: bool | None = None) -> None:
        """Tell the guard against leaks that something was read from `name`."""
        if self._private_reads and name:
            self._private_reads.record(name, private=private)

    async def leak_risk(self, target: "Repo | None") -> str:
        """Return why a write to `target` needs the user's consent, or "" if it does not.

        `target` is None for a public repository that is about to be created.
        """
        if self._private_reads is None:
            return ""
        target_name = target.full_name if target else ""
        risk = await self._private_reads.leak_risk(target_name, self._may_be_private)
        if risk and target and (await target.details()).get("private"):
            return ""  # A write to a private repository publishes nothing.
        return risk

    def keep_allowed(self, listing: Listing) -> Listing:
        """Drop the items of repositories that are not allowed, and record the others as read.

        Use this for lists that can span repositories, such as search results.
        """
        kept = [item for item in listing.items if self.allowed_repos.allows(item.repository)]
        for item in kept:
            private = item.get("private", item.value("repository.private"))
            self.record_read(item.repository, private=private)
        notes = list(listing.notes)
        if len(kept) < len(listing.items):
            notes.append("Those outside --allow-repo are hidden.")
        return replace(listing, items=kept, notes=notes)

    async def keep_trusted(self, listing: Listing, repo: "Repo | None" = None) -> Listing:
        """In lockdown mode, drop the items whose author is not trusted, and add a note.

        If `repo` is not given, each item must name its own repository.
        """
        if self.lockdown is None:
            return listing

        async def is_trusted(item: Record) -> bool:
            """Return whether the item's author is trusted in the item's repository."""
            item_repo = repo or self.repo_by_full_name(item.repository)
            return await item_repo.trusts_author(item)

        verdicts = await run_together(*(is_trusted(item) for item in listing.items))
        kept = [item for item, trusted in zip(listing.items, verdicts, strict=True) if trusted]
        notes = list(listing.notes)
        if len(kept) < len(listing.items):
            hidden = count(len(listing.items) - len(kept), "item")
            notes.append(f"Lockdown mode hides {hidden} by people without push access.")
        return replace(listing, items=kept, notes=notes)

    async def _may_be_private(self, full_name: str) -> bool:
        """Return True unless GitHub says that the repository is public."""
        details = await self.repo_by_full_name(full_name).details()
        return details.get("private") is not False


@dataclass(frozen=True)
class Repo:
    """One allowed repository. Its methods take API paths relative to it, such as `/issues/1`."""

    github: GitHub
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        """The name in the form `owner/name`."""
        return f"{self.owner}/{self.name}"

    @property
    def path(self) -> str:
        """The repository's own API path."""
        return f"/repos/{self.full_name}"

    @property
    def api(self) -> Api:
        """The API client, for requests that are not under the repository's path."""
        return self.github.api

    async def details(self) -> Record:
        """Return the repository's settings, such as its visibility and default branch."""
        details = await self.api.get(self.path)
        self.github.allowed_repos.check_after_move(details.repository or self.full_name)
        return details

    async def default_branch(self) -> str:
        """Return the name of the default branch."""
        details = await self.details()
        return details.text("default_branch")

    async def commit_sha(self, ref: str) -> str:
        """Return the full sha of the commit that a branch, a tag or a short sha names."""
        # The response also lists the commit's files, so ask for as few as possible.
        commit = await self.get(f"/commits/{quote_path(ref)}", {"per_page": 1})
        return commit.text("sha")

    async def expand_sha(self, sha: str | None) -> str | None:
        """Expand a short sha, as our lists show it, to the full one that GitHub needs in writes."""
        if not sha or _FULL_SHA.fullmatch(sha):
            return sha
        return await self.commit_sha(sha)

    async def fetch(
        self, path: str, query: Query | None = None, *, accept: str = JSON_TYPE
    ) -> HttpResponse:
        """GET a path, and return the successful response."""
        response = await self.api.fetch(self.path + path, query, accept=accept)
        self._record_read()
        return response

    async def get(
        self, path: str, query: Query | None = None, *, use_cache: bool = False
    ) -> Record:
        """GET one JSON object."""
        item = await self.api.get(self.path + path, query, use_cache=use_cache)
        self.github.record_read(item.repository)  # An issue may have moved to a private repository.
        self._record_read()
        return item

    async def get_page(
        self, path: str, page: int, size: int, query: Query | None = None, *, key: str = ""
    ) -> Listing:
        """GET one page of a list. If the list is inside an object, `key` names its field."""
        listing = await self.api.get_page(self.path + path, page, size, query, key=key)
        self._record_read()
        return listing

    async def get_all(self, path: str, query: Query | None = None, *, key: str = "") -> Listing:
        """GET every page of a list."""
        listing = await self.api.get_all(self.path + path, query, key=key)
        self._record_read()
        return listing

    async def get_all_trusted(self, path: str) -> Listing:
        """GET every page of a list of comments or reviews, without those that lockdown hides."""
        return await self.github.keep_trusted(await self.get_all(path), self)

    async def get_trusted(self, path: str) -> Record:
        """GET an issue, a pull request or a run. Raise DeniedError if lockdown hides it."""
        item = await self.get(path)
        await self.check_author(item)
        return item

    async def query(self, document: str, **variables: Any) -> Record:
        """Run a GraphQL query that takes `$owner` and `$name`, and return its `repository`."""
        if self.github.allowed_repos.is_limited:
            await self.details()  # GraphQL follows a rename without saying so.
        data = await self.api.query(document, owner=self.owner, name=self.name, **variables)
        self._record_read()
        return data.child("repository")

    async def check_author(self, item: Record) -> None:
        """Raise DeniedError if lockdown hides the item."""
        if not await self.trusts_author(item):
            raise DeniedError(
                f"lockdown mode hides this: its author has no push access to {self.full_name}.",
                "The user can read it on GitHub.",
            )

    @asynccontextmanager
    async def download(
        self, path: str, query: Query | None = None, *, accept: str = JSON_TYPE
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Open a download of any size. The context manager gives its bytes in chunks."""
        async with self.api.download(self.path + path, query, accept=accept) as chunks:
            self._record_read()
            yield chunks

    async def download_url(self, path: str) -> str:
        """Return the short-lived, signed URL of a download."""
        url = await self.api.download_url(self.path + path)
        self._record_read()
        return url

    async def write(self, method: str, path: str, body: Any = None, *, check_with: str) -> Record:
        """Send a change exactly once, and return GitHub's answer. See `Api.write`."""
        answer = await self.api.write(method, self.path + path, body, check_with=check_with)
        if method == "PATCH":  # The answer to an update also holds what was there, such as a title.
            self._record_read()
        return answer

    async def trusts_author(self, item: Record) -> bool:
        """Return whether the item's text may be shown. Outside lockdown mode, it always may."""
        lockdown = self.github.lockdown
        return lockdown is None or await lockdown.trusts(self.full_name, item.author)

    async def hide_untrusted_title(self, item: Record) -> Record:
        """Return an issue or pull request with its title replaced, if lockdown hides it."""
        if await self.trusts_author(item):
            return item
        return Record(item, title="(hidden by lockdown mode)")

    def _record_read(self) -> None:
        """Tell the guard against leaks that this repository was read."""
        self.github.record_read(self.full_name)
