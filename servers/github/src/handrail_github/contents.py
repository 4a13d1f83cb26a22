"""Reading files, folders, trees and commits."""

import base64
from dataclasses import dataclass

from handrail_core import NotFoundError
from handrail_core.http.client import MAX_BODY
from handrail_github.api import FULL_PAGE, has_next, in_path, together
from handrail_github.github import Repo
from handrail_github.records import Listing, Record, record, records
from handrail_github.sightings import ABSENT, ANY_REF, DEFAULT_BRANCH

LINK_MODE = "120000"
_RAW = "application/vnd.github.raw+json"
_LARGEST_FOLDER = 1_000


@dataclass
class File:
    """GitHub's entry for a file, a link or a submodule, and a file's bytes."""

    entry: Record
    data: bytes


def clean(path: str) -> str:
    return "" if path == "." else path.removeprefix("./").strip("/")


async def read(repo: Repo, path: str, ref: str | None) -> File | Listing:
    path = clean(path)
    url, query = f"/contents/{in_path(path)}", {"ref": ref}
    sightings = repo.github.sightings
    try:
        found = (await repo.fetch(url, query)).json()
    except NotFoundError as error:
        sightings.note_file(str(repo), ref or DEFAULT_BRANCH, path, ABSENT)
        error.hint = f"get_repository_tree lists the paths. {error.hint}"
        raise
    if isinstance(found, list):
        if len(found) < _LARGEST_FOLDER:
            return Listing(records(found))
        return await tree(repo, ref, f"{path}/", recursive=False)

    entry = record(found)
    for place in (ref or DEFAULT_BRANCH, ANY_REF):
        sightings.note_file(str(repo), place, path, entry.text("sha"))
    if entry.text("content") or not entry.number("size") or entry.text("type") != "file":
        return File(entry, base64.b64decode(entry.text("content")))
    # Past 1 MB the entry comes with no content.
    if entry.number("size") <= MAX_BODY:
        return File(entry, (await repo.fetch(url, query, accept=_RAW)).body)
    async with repo.download(url, query, accept=_RAW) as chunks:
        return File(entry, b"".join([chunk async for chunk in chunks]))


async def tree(repo: Repo, ref: str | None, prefix: str, *, recursive: bool) -> Listing:
    """The entries whose paths start with `prefix`. Only the folder that it names is fetched."""
    start = ref or await repo.default_branch()
    folder, _, begins = prefix.removeprefix("./").lstrip("/").rpartition("/")
    if folder:
        entry = (await find_entries(repo, start, [folder], stable=False)).get(folder)
        if not entry or entry.text("type") != "tree":
            raise NotFoundError(f"there is no folder {folder!r}.", "List its parent.")
        start = entry.text("sha")
    found = await repo.get(f"/git/trees/{in_path(start)}", {"recursive": 1 if recursive else None})
    listing = Listing(
        [
            Record(entry, path=f"{folder}/{entry.text('path')}".lstrip("/"))
            for entry in found.children("tree")
            if entry.text("path").startswith(begins)
        ]
    )
    if found.get("truncated"):
        listing.notes.append("GitHub truncated this tree. Give a folder/ as path_filter.")
    return listing


async def find_entries(
    repo: Repo, root: str, paths: list[str], *, stable: bool = True
) -> dict[str, Record]:
    """The entries of these paths and of their parents, as far as they exist.

    It goes folder by folder: a whole tree is slow to fetch, and may come truncated.
    """
    below: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition("/")
        below.setdefault(name, []).extend([rest] if rest else [])
    listed = (await repo.get(f"/git/trees/{in_path(root)}", stable=stable)).children("tree")
    found = {entry.text("path"): entry for entry in listed if entry.text("path") in below}
    folders = [name for name in found if below[name] and found[name].text("type") == "tree"]
    inner = await together(*(find_entries(repo, found[f].text("sha"), below[f]) for f in folders))
    for folder, entries in zip(folders, inner, strict=True):
        found |= {f"{folder}/{path}": entry for path, entry in entries.items()}
    return found


async def commit(repo: Repo, ref: str, *, files: bool) -> tuple[Record, Listing]:
    """A commit and, if asked for, all its files. GitHub pages those within the commit."""
    reply = await repo.fetch(f"/commits/{in_path(ref)}", {"per_page": FULL_PAGE, "page": 1})
    found = record(reply.json())
    if files and has_next(reply):
        return found, await repo.everything(f"/commits/{found.text('sha')}", key="files")
    return found, Listing(found.children("files"))
