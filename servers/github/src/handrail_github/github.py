"""GitHub as the tools see it: repositories, behind the guards that every read and write passes."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from handrail_core import DeniedError, InvalidInputError, NotFoundError, path_segment
from handrail_core.http import HttpResponse
from handrail_core.http.client import Query
from handrail_core.output import count
from handrail_github.api import JSON, Api, Result, in_path, together
from handrail_github.exposure import Exposure
from handrail_github.records import Listing, Record
from handrail_github.sightings import Sightings

_NAME = re.compile(r"(?!\.\.?$)[\w.-]{1,100}", re.ASCII)
_FULL_SHA = re.compile(r"[0-9a-f]{40}")
_TRUSTED_BOTS = ("copilot", "github-actions[bot]")


@dataclass
class GitHub:
    """The API, and what guards it."""

    api: Api
    exposure: Exposure | None
    """None if writes in public need no consent."""
    lockdown: bool = False
    sightings: Sightings = field(default_factory=Sightings)

    def repo(self, owner: str, name: str) -> "Repo":
        if not (_NAME.fullmatch(owner) and _NAME.fullmatch(name)):
            raise InvalidInputError(
                "owner and repo should each be one plain name.",
                "For github.com/octo/demo, give owner=octo and repo=demo.",
            )
        self.api.scope.check(f"{owner}/{name}")
        return Repo(self, owner, name)

    def repo_named(self, full_name: str) -> "Repo":
        return self.repo(*full_name.partition("/")[::2])

    def optional_repo(self, owner: str | None, name: str | None) -> "Repo | None":
        if name and not owner:
            raise InvalidInputError("repo needs owner as well.")
        return self.repo(owner, name) if owner and name else None

    def organization(self, name: str) -> str:
        """The path of an organization that has something within the scope."""
        self.api.scope.check_owner(name)
        return f"/orgs/{path_segment(name)}"

    def note_read(self, name: str, *, private: bool | None = None) -> None:
        if self.exposure and name:
            self.exposure.note_read(name, private=private)

    async def risk_of_leak(self, target: "Repo | None") -> str:
        """Why a write needs the user's consent, or nothing. None is a new, public repository."""
        if not self.exposure:
            return ""

        async def is_private(name: str) -> bool:
            return (await self.repo_named(name).details()).get("private") is not False

        risk = await self.exposure.risk(is_private, besides="" if target is None else str(target))
        return "" if risk and target and (await target.details()).get("private") else risk

    def admit(self, listing: Listing) -> Listing:
        """For items from any repository: keep those within the scope, and note them as read."""
        kept = [item for item in listing.items if self.api.scope.allows(item.repository)]
        for item in kept:
            self.note_read(
                item.repository, private=item.get("private", item.at("repository.private"))
            )
        notes = ["Those outside --allow-repo are hidden."] * (len(kept) < len(listing.items))
        return replace(listing, items=kept, notes=listing.notes + notes)

    async def screen(self, listing: Listing, repo: "Repo | None" = None) -> Listing:
        """In lockdown, drop what strangers wrote. With no `repo`, each item names its own."""
        if not self.lockdown:
            return listing
        places = (repo or self.repo_named(item.repository) for item in listing.items)
        verdicts = await together(*map(Repo.trusts, places, listing.items))
        kept = [item for item, trusted in zip(listing.items, verdicts, strict=True) if trusted]
        hidden = count(len(listing.items) - len(kept), "item")
        notes = [f"Lockdown mode hides {hidden} by people without push access."] * (
            not all(verdicts)
        )
        return replace(listing, items=kept, notes=listing.notes + notes)


@dataclass(frozen=True)
class Repo:
    """One repository within the scope. Paths are relative to it."""

    github: GitHub
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def api(self) -> Api:
        return self.github.api

    async def details(self, *, stable: bool = False) -> Record:
        details = await self.api.get(f"/repos/{self}", stable=stable)
        if not self.api.scope.allows(details.repository or str(self)):
            raise self.api.scope.refusal("it has moved to a repository that")
        return details

    async def default_branch(self) -> str:
        return (await self.details()).text("default_branch")

    async def full_sha(self, sha: str | None) -> str | None:
        """Lists show a commit by a short sha, which GitHub does not take in a write."""
        if not sha or _FULL_SHA.fullmatch(sha):
            return sha
        return (await self.get(f"/commits/{in_path(sha)}", {"per_page": 1})).text("sha")

    async def fetch(
        self, path: str, query: Query | None = None, *, accept: str = JSON
    ) -> HttpResponse:
        return self._read(await self.api.fetch(f"/repos/{self}{path}", query, accept=accept))

    async def get(self, path: str, query: Query | None = None, *, stable: bool = False) -> Record:
        found = await self.api.get(f"/repos/{self}{path}", query, stable=stable)
        self.github.note_read(found.repository)  # an issue may have moved to a private one
        return self._read(found)

    async def page(
        self, path: str, page: int, size: int, query: Query | None = None, *, key: str = ""
    ) -> Listing:
        return self._read(await self.api.page(f"/repos/{self}{path}", page, size, query, key=key))

    async def everything(self, path: str, query: Query | None = None, *, key: str = "") -> Listing:
        return self._read(await self.api.everything(f"/repos/{self}{path}", query, key=key))

    @asynccontextmanager
    async def download(
        self, path: str, query: Query | None = None, *, accept: str = JSON
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        async with self.api.download(f"/repos/{self}{path}", query, accept=accept) as chunks:
            yield self._read(chunks)

    async def link(self, path: str) -> str:
        return self._read(await self.api.link(f"/repos/{self}{path}"))

    def _read(self, result: Result) -> Result:
        self.github.note_read(str(self))
        return result

    async def write(self, method: str, path: str, body: Any = None, *, verify: str) -> Record:
        answer = await self.api.write(method, f"/repos/{self}{path}", body, verify=verify)
        # The answer to an update holds what was there already, such as a title.
        return self._read(answer) if method == "PATCH" else answer

    async def screened(self, path: str) -> Listing:
        """All the comments or reviews at `path` that may be shown."""
        return await self.github.screen(await self.everything(path), self)

    async def authored(self, path: str) -> Record:
        """An issue or a pull request, unless lockdown hides it."""
        item = await self.get(path)
        if not await self.trusts(item):
            raise DeniedError(
                f"lockdown mode hides this: its author has no push access to {self}.",
                "The user can read it on GitHub.",
            )
        return item

    async def censored(self, item: Record) -> Record:
        """An issue or a pull request that was written to, without a title that lockdown hides."""
        return item if await self.trusts(item) else Record(item, title="(hidden by lockdown mode)")

    async def trusts(self, item: Record) -> bool:
        """Lockdown trusts private repositories, those who can push, two bots, and the user."""
        login = item.author
        if not self.github.lockdown or login.lower() in _TRUSTED_BOTS:
            return True
        if (await self.details(stable=True)).get("private"):
            return True
        access = await self._if_permitted(
            f"/repos/{self}/collaborators/{path_segment(login)}/permission"
        )
        if access.text("permission") in ("admin", "write"):
            return True
        return login.lower() == (await self._if_permitted("/user")).text("login").lower()

    async def _if_permitted(self, path: str) -> Record:
        try:
            return await self.api.get(path, stable=True)
        except (DeniedError, NotFoundError):
            return Record()
