"""Files, folders, commits and diffs. Code is passed on exactly as it is."""

from handrail_core import InvalidInputError, NotFoundError, inert
from handrail_core.output import NOTE_ROOM, count, table_row, take_lines
from handrail_core.text.decoding import UTF8, detect, line_end
from handrail_github.contents import LINK_MODE, File, clean
from handrail_github.pushing import Pushed
from handrail_github.records import Listing, Record
from handrail_github.render import lists
from handrail_github.render.text import (
    SHORT_SHA,
    day,
    labelled,
    lines,
    noted,
    paged,
    phrases,
    said,
    title,
)

_KINDS = {"100755": "executable", LINK_MODE: "symlink"}


def file(found: File, start: int, end: int | None, room: int) -> str:
    entry, data = found.entry, found.data
    about = f"sha {entry.text('sha')}"
    if entry.text("type") == "symlink":
        return f"[A symbolic link to {inert(entry.text('target'))}; {about}.]"
    if entry.text("type") == "submodule":
        return f"[A submodule: {inert(entry.text('submodule_git_url'))}; {about}.]"
    if not (encoding := detect(data)):
        return f"[A binary file of {count(len(data), 'byte')}; {about}.]"
    text = data.removeprefix(encoding.bom).decode(encoding.codec, "replace")
    if not text:
        return f"[An empty file; {about}.]"

    whole = text.removesuffix("\n").split("\n")
    if start > len(whole) or (end is not None and end < start):
        raise InvalidInputError(f"there are no such lines: the file has {len(whole):,}.")
    end = min(end or len(whole), len(whole))
    shown = take_lines(whole[start - 1 : end], room - NOTE_ROOM)
    last = start + len(shown) - 1
    span = (
        count(last, "line")
        if len(shown) == len(whole)
        else f"Lines {start}-{last} of {len(whole):,}"
    )
    unusual = [str(encoding)] * (encoding != UTF8) + ["CRLF"] * (line_end(text) == "\r\n")
    saved = f"saved as {', '.join(unusual)}" if unusual else ""
    rest = f"[{count(end - last, 'more line')}. Continue with start_line={last + 1}.]"
    body = "\n".join([f"[{phrases(span, saved, about)}.]", *shown])
    return f"{body}\n{rest}" if last < end else body


def entries(listing: Listing, page: int, room: int) -> str:
    """Of a folder or a tree: a path each, with `/` after a folder and the size after a file."""
    return lines(paged([*map(_entry, listing.items)], "file", page, room), lists.ending(listing))


def _entry(entry: Record) -> str:
    path, kind = inert(entry.text("path")), entry.text("type")
    if kind in ("dir", "tree"):
        return f"{path}/"
    # A folder's list calls a submodule a file, but has no link to download it by.
    if kind in ("commit", "submodule") or entry.get("download_url", "") is None:
        return f"{path} (submodule)"
    special = "symlink" if kind == "symlink" else _KINDS.get(entry.text("mode"))
    return f"{path} {entry.text('size')}" + (f" ({special})" if special else "")


def changed(file: Record) -> str:
    """`modified src/a.py +3 -1`."""
    name, before = inert(file.text("filename")), file.text("previous_filename")
    moved = f"{inert(before)} -> {name}" if before else name
    return f"{file.text('status')} {moved} +{file.number('additions')} -{file.number('deletions')}"


def within(files: list[Record], path: str | None) -> list[Record]:
    """One changed file, or those in a folder."""
    if not (path := clean(path or "")):
        return files
    if kept := [file for file in files if f"{file.text('filename')}/".startswith(f"{path}/")]:
        return kept
    raise NotFoundError(f"{path[:200]!r} is not among the changed files.", "See get_files.")


def changes(files: list[Record], page: int, room: int, most: int | None) -> str:
    return paged([*map(changed, files)], "file", page, room, most)


def diff(files: list[Record], page: int, room: int, most: int | None) -> str:
    return paged([*map(_patch, files)], "file", page, room, most)


def _patch(file: Record) -> str:
    name, status = file.text("filename"), file.text("status")
    header = (
        f"diff --git {inert('a/' + (file.text('previous_filename') or name))} {inert('b/' + name)}"
    )
    absent = "No text changed, or it is binary."
    if size := file.number("changes"):
        absent = f"GitHub gives no patch for {count(size, 'changed line')}: read the file."
    kind = {"added": "new file", "removed": "deleted file"}.get(status, "")
    return lines(header, kind, file.text("patch") or noted(absent))


def commit_line(item: Record) -> str:
    return table_row(filter(None, lists.commit(item).values()))


def commit(item: Record) -> str:
    cells = lists.commit(item)
    stats = f"+{item.number('stats.additions')} -{item.number('stats.deletions')}"
    return lines(
        phrases(
            f"commit {item.text('sha')} by {title(cells['author'])}",
            item.text("commit.author.date"),
            stats if item.get("stats") else "",
            labelled("parents", (sha[:SHORT_SHA] for sha in item.names("parents", "sha"))),
        ),
        said("message", item.text("commit.message")),
    )


def pushed(result: Pushed, branch: str, files: int) -> str:
    if not result.commit:
        return "Nothing was done: the files are already as given."
    where = inert(branch) + (
        f", a new branch from {inert(result.made_from)}" if result.made_from else ""
    )
    return lines(
        f"Committed {count(files, 'file')} to {where}: {result.commit.text('sha')}",
        noted(*result.notes),
    )


def release(item: Record) -> str:
    cells = lists.release(item)
    assets = (f"{a.text('name')} ({a.number('size'):,} bytes)" for a in item.children("assets"))
    return lines(
        phrases(*map(title, cells.values()), labelled("by", [item.text("author.login")])),
        item.text("html_url"),
        labelled("assets", assets),
        said("notes", item.text("body")) if item.get("body") else "",
    )


def tag(name: str, target: Record, annotated: Record) -> str:
    target = annotated.child("object") or target
    line = f"{inert(name)}: {target.text('type')} {target.text('sha')}"
    by = f"tagged by {title(annotated.text('tagger.name'))} on {day(annotated, 'tagger.date')}"
    return lines(line, said(by, annotated.text("message")) if annotated else "")
