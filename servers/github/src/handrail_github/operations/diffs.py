"""Choose, order and complete the changed files of a pull request, a commit or a comparison."""

import base64
import difflib
import io
import itertools
from dataclasses import dataclass

import anyio

from handrail_core import NotFoundError, TooLargeError, current_call
from handrail_core.files.globs import Globs, ignore_file
from handrail_core.text.decoding import detect
from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.operations.contents import find_entries, normalize_path
from handrail_github.records import Record

_MAX_COMPARED_BYTES = 1 << 20
_FILES_PER_BATCH = 10
_MIN_BYTES_PER_FILE = 40  # Even a file with no patch takes this much of a page, for its heading.

# fmt: off
_USUALLY_GENERATED = (
    "*.lock", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lock.hcl", "go.sum",
    "npm-shrinkwrap.json", "Package.resolved", "*.min.js", "*.min.css", "*.js.map", "*.css.map",
    "*.pb.go", "*_pb2.py",
)
_BINARY_ENDINGS = (
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".zip", ".gz", ".jar", ".woff",
    ".woff2", ".ttf", ".mp3", ".mp4",
)
# fmt: on
# The ways in which a `.gitattributes` file says that a file is generated, and that it is not.
_GENERATED = {"linguist-generated", "linguist-generated=true"}
_NOT_GENERATED = {"-linguist-generated", "linguist-generated=false"}


@dataclass
class Diff:
    """Changed files as GitHub lists them.

    The methods add two fields to a file: `is_folded` if it is generated, and `why_no_patch` if
    GitHub gave it no patch and none could be made.
    """

    repo: Repo
    files: list[Record]
    base_sha: str
    """The commit that is compared against. It is empty for a repository's first commit."""
    head_sha: str
    is_merge_base: bool = True
    """False if `base_sha` is the tip of a branch, which may have moved on since the two parted."""

    async def prepare(self, path: str | None, *, pages: int) -> list[Record]:
        """Return the files that `path` selects, with the generated ones last.

        Missing patches are made for the files that can be on the first `pages` pages of the diff.
        """
        files = _select(self.files, path)
        generated = await self._generated_names(files)
        written = [file for file in files if file.text("filename") not in generated]
        folded = []
        if written or not path:  # A path that selects only generated files asks to see them.
            folded = [Record(f, is_folded=True) for f in files if f.text("filename") in generated]
            files = written
        await self.add_missing_patches(files, pages)
        return files + folded

    async def add_missing_patches(self, files: list[Record], pages: int) -> None:
        """Compare the blobs of the first files that have no patch.

        In a large diff, GitHub gives many text files no patch and counts of zero. Each takes two
        requests, so this stops once the files so far fill that many `pages`.
        """
        size = 0
        for start in range(0, len(files), _FILES_PER_BATCH):
            if size >= pages * current_call().max_output:
                return
            batch = files[start : start + _FILES_PER_BATCH]
            await run_together(*(self._add_patch(file) for file in batch if _lacks_patch(file)))
            size += sum(len(file.text("patch")) + _MIN_BYTES_PER_FILE for file in batch)

    async def _generated_names(self, files: list[Record]) -> set[str]:
        """Return the names that are usually generated, or that `.gitattributes` marks so.

        That file is read from the base, so that a change cannot hide its own files.
        """
        globs = list(_USUALLY_GENERATED)
        query = {"ref": self.base_sha or self.head_sha}
        reading = self.repo.get("/contents/.gitattributes", query, use_cache=True)
        entry = await note_if_failed(reading, [], "") or Record()  # Most repositories have none.
        for line in base64.b64decode(entry.text("content")).decode(errors="replace").splitlines():
            glob, *attributes = line.split() or [""]
            if _GENERATED.intersection(attributes):
                globs.append(glob)
            elif _NOT_GENERATED.intersection(attributes):
                globs.append(f"!{glob}")
        return ignore_file("\n".join(globs)).select("", [file.text("filename") for file in files])

    async def _add_patch(self, file: Record) -> None:
        """Give a file its patch and counts, or the reason why it has none."""
        notes: list[str] = []
        await note_if_failed(
            self._compare(file), notes, "GitHub gives no patch, and making one failed"
        )
        if notes:
            file["why_no_patch"] = notes[0]

    async def _compare(self, file: Record) -> None:
        """Fetch both versions of a file, and store their difference in it."""
        name = file.text("filename")
        old_name = file.text("previous_filename") or name
        old_entry, new_entry = await run_together(
            self._entry(await self._old_commit(), old_name), self._entry(self.head_sha, name)
        )
        if old_entry.text("sha") == new_entry.text("sha"):
            file["why_no_patch"] = "Its content is unchanged."
            return
        old, new = await run_together(self._text(old_entry), self._text(new_entry))
        if old is None or new is None:
            file["why_no_patch"] = "It is binary."
            return
        lines = await anyio.to_thread.run_sync(_diff_lines, old, new, abandon_on_cancel=True)
        file["patch"] = "\n".join(lines)
        file["additions"] = len([line for line in lines if line.startswith("+")])
        file["deletions"] = len([line for line in lines if line.startswith("-")])
        file["why_no_patch"] = "" if lines else "No text changed."

    async def _old_commit(self) -> str:
        """Return the commit that has the old versions of the files."""
        if self.is_merge_base:
            return self.base_sha
        path = f"/compare/{self.base_sha}...{self.head_sha}"
        comparison = await self.repo.get(path, {"per_page": 1}, use_cache=True)
        return comparison.text("merge_base_commit.sha")

    async def _entry(self, commit_sha: str, path: str) -> Record:
        """Return a file's tree entry in a commit, or an empty one if it is not there."""
        entries = await find_entries(self.repo, commit_sha, [path]) if commit_sha else {}
        return entries.get(path, Record())

    async def _text(self, entry: Record) -> str | None:
        """Return the text of a tree entry, or None if it is binary. A missing file is empty."""
        if entry.text("type") != "blob":
            return ""
        if entry.number("size") > _MAX_COMPARED_BYTES:
            raise TooLargeError("it is over 1 MB.", "get_file_contents reads each version.")
        blob = await self.repo.get(f"/git/blobs/{entry.text('sha')}", use_cache=True)
        data = base64.b64decode(blob.text("content"))
        encoding = detect(data)
        return data.decode(encoding.codec, "replace") if encoding else None


def commit_diff(repo: Repo, commit: Record, files: list[Record]) -> Diff:
    """Return the diff of a commit against its first parent."""
    first_parent, *_ = commit.texts("parents", "sha") or [""]
    return Diff(repo, files, first_parent, commit.text("sha"))


def _select(files: list[Record], path: str | None) -> list[Record]:
    """Return the file at `path`, or those in that folder, or else those that match it as a glob."""
    path = normalize_path(path or "")
    if not path:
        return files
    names = [file.text("filename") for file in files]
    # A real name comes first, since one such as `app/[id]/page.tsx` also reads as a glob.
    chosen = {name for name in names if f"{name}/".startswith(f"{path}/")}
    chosen = chosen or Globs.typed([path]).select("", names)
    if not chosen:
        raise NotFoundError(f"{path[:200]!r} matches none of the changed files.", "Leave path out.")
    return [file for file in files if file.text("filename") in chosen]


def _lacks_patch(file: Record) -> bool:
    """Return whether a file has no patch, although its name does not say that it is binary."""
    return not file.text("patch") and not file.text("filename").lower().endswith(_BINARY_ENDINGS)


def _diff_lines(old: str, new: str) -> list[str]:
    """Return the hunks of a unified diff, as GitHub's `patch` field has them."""
    lines = []
    # Only LF ends a line in git, so `splitlines` would give other line numbers.
    old_lines, new_lines = (list(io.StringIO(text, newline="\n")) for text in (old, new))
    file_names = 2  # The diff starts with a line for each file's name.
    for line in itertools.islice(difflib.unified_diff(old_lines, new_lines), file_names, None):
        lines.append(line.removesuffix("\n"))
        if not line.endswith("\n"):
            lines.append("\\ No newline at end of file")
    return lines
