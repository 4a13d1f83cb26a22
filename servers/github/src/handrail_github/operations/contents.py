"""Read files, folders, trees and commits."""

import base64
from dataclasses import dataclass

from handrail_core import NotFoundError
from handrail_core.http.client import MAX_BODY
from handrail_github.access import Repo
from handrail_github.async_helpers import run_together
from handrail_github.client.api import MAX_PAGE_SIZE, has_next_page, quote_path
from handrail_github.errors import MissingOrHiddenError
from handrail_github.guards.last_seen import ANY_REF, DEFAULT_BRANCH, NO_FILE
from handrail_github.records import Listing, Record, to_record, to_records

# Git's modes for the entries of a tree.
FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
SYMLINK_MODE = "120000"

_RAW_TYPE = "application/vnd.github.raw+json"
_MAX_FOLDER_ENTRIES = 1_000  # The contents endpoint lists no more than this.


@dataclass
class File:
    """A file, a symbolic link or a submodule: GitHub's entry for it, and a file's bytes."""

    entry: Record
    data: bytes


def normalize_path(path: str) -> str:
    """Return a path as GitHub wants it, without `./` or outer slashes. The root is ""."""
    return "" if path == "." else path.removeprefix("./").strip("/")


async def read_path(repo: Repo, path: str, ref: str | None) -> File | Listing:
    """Return the file at `path`, or the entries of the folder. Remember which version was seen."""
    path = normalize_path(path)
    last_seen = repo.github.last_seen
    try:
        response = await repo.fetch(f"/contents/{quote_path(path)}", {"ref": ref})
    except MissingOrHiddenError:
        await repo.details()  # This raises if the 404 was for the repository itself.
        last_seen.record_file(repo.full_name, ref or DEFAULT_BRANCH, path, NO_FILE)
        raise NotFoundError(
            f"{repo.full_name} has no {path[:200]!r} in {ref or 'its default branch'}.",
            "get_repository_tree lists the paths.",
        ) from None

    body = response.json()
    if isinstance(body, list):
        if len(body) < _MAX_FOLDER_ENTRIES:
            return Listing(to_records(body))
        return await read_tree(repo, ref, f"{path}/", recursive=False)

    entry = to_record(body)
    last_seen.record_file(repo.full_name, ref or DEFAULT_BRANCH, path, entry.text("sha"))
    last_seen.record_file(repo.full_name, ANY_REF, path, entry.text("sha"))
    return File(entry, await _read_bytes(repo, entry, path, ref))


async def read_tree(repo: Repo, ref: str | None, prefix: str, *, recursive: bool) -> Listing:
    """Return the entries whose paths start with `prefix`. Only the folder in it is fetched."""
    tree_ref = ref or await repo.default_branch()
    folder, _, name_prefix = prefix.removeprefix("./").lstrip("/").rpartition("/")
    if folder:
        found = await find_entries(repo, tree_ref, [folder], use_cache=False)
        if folder not in found or found[folder].text("type") != "tree":
            raise NotFoundError(f"there is no folder {folder!r}.", "List its parent.")
        tree_ref = found[folder].text("sha")

    query = {"recursive": 1} if recursive else None
    tree = await repo.get(f"/git/trees/{quote_path(tree_ref)}", query)
    listing = Listing([])
    for entry in tree.children("tree"):
        if entry.text("path").startswith(name_prefix):
            full_path = f"{folder}/{entry.text('path')}".lstrip("/")
            listing.items.append(Record(entry, path=full_path))
    if tree.get("truncated"):
        listing.notes.append("GitHub truncated this tree. Give a folder/ as path_filter.")
    return listing


async def find_entries(
    repo: Repo, tree_ref: str, paths: list[str], *, use_cache: bool = True
) -> dict[str, Record]:
    """Return the tree entries of these paths and of their parent folders, as far as they exist.

    This walks down folder by folder, because a whole tree is slow to fetch and may be truncated.
    `use_cache` must be False if `tree_ref` is a branch, which can move.
    """
    # Group the paths by their first part: `src/a.py` and `src/b.py` give {"src": ["a.py", "b.py"]}.
    paths_under: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition("/")
        paths_under.setdefault(name, [])
        if rest:
            paths_under[name].append(rest)

    tree = await repo.get(f"/git/trees/{quote_path(tree_ref)}", use_cache=use_cache)
    entries = {
        entry.text("path"): entry
        for entry in tree.children("tree")
        if entry.text("path") in paths_under
    }
    folders = [
        name for name in entries if paths_under[name] and entries[name].text("type") == "tree"
    ]
    results = await run_together(
        *(find_entries(repo, entries[name].text("sha"), paths_under[name]) for name in folders)
    )
    for folder, inner_entries in zip(folders, results, strict=True):
        for path, entry in inner_entries.items():
            entries[f"{folder}/{path}"] = entry
    return entries


async def read_commit(repo: Repo, ref: str, *, all_files: bool) -> tuple[Record, Listing]:
    """Return a commit and its changed files: all of them, or else only the first page."""
    query = {"per_page": MAX_PAGE_SIZE, "page": 1}
    response = await repo.fetch(f"/commits/{quote_path(ref)}", query)
    commit = to_record(response.json())
    if all_files and has_next_page(response):
        return commit, await repo.get_all(f"/commits/{commit.text('sha')}", key="files")
    return commit, Listing(commit.children("files"))


async def _read_bytes(repo: Repo, entry: Record, path: str, ref: str | None) -> bytes:
    """Return a file's bytes. Up to 1 MB they come in the entry; a larger file is fetched."""
    size = entry.number("size")
    is_left_out = entry.text("type") == "file" and size > 0 and not entry.text("content")
    if not is_left_out:
        return base64.b64decode(entry.text("content"))

    api_path = f"/contents/{quote_path(path)}"
    if size <= MAX_BODY:  # A fetched response is cached, so the file's next page comes quickly.
        response = await repo.fetch(api_path, {"ref": ref}, accept=_RAW_TYPE)
        return response.body
    async with repo.download(api_path, {"ref": ref}, accept=_RAW_TYPE) as chunks:
        return b"".join([chunk async for chunk in chunks])
