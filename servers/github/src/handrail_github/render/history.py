"""Render commits, tags and releases."""

from handrail_core import current_call, inert
from handrail_core.output import byte_size, count, note, table_row
from handrail_github.operations.push import PushResult
from handrail_github.records import Listing, Record
from handrail_github.render.files import changed_file_line, file_diff
from handrail_github.render.pages import listing_notes, render_page
from handrail_github.render.tables import commit_row, release_row
from handrail_github.render.text import (
    date_of,
    inline,
    join_lines,
    join_phrases,
    labelled_list,
    quote,
    short_sha,
)


def commit_line(commit: Record) -> str:
    """Summarize a commit on one line: its sha, date, author and subject."""
    return table_row(cell for cell in commit_row(commit).values() if cell)


def render_commit(commit: Record) -> str:
    """Return a commit's author, date, size, parents and message."""
    author = inline(commit_row(commit)["author"])
    facts = [f"commit {commit.text('sha')} by {author}", commit.text("commit.author.date")]
    if commit.get("stats"):
        facts.append(f"+{commit.number('stats.additions')} -{commit.number('stats.deletions')}")
    parents = [short_sha(sha) for sha in commit.texts("parents", "sha")]
    facts.append(labelled_list("parents", parents))
    return join_lines(join_phrases(*facts), quote("message", commit.text("commit.message")))


def render_commit_with_files(
    commit: Record, files: Listing, page: int, per_page: int | None, *, with_diffs: bool
) -> str:
    """Return one page of a commit's changed files. The first page starts with the commit."""
    header = render_commit(commit)
    # The files get at least half of a reply, however long the commit's message is.
    max_output = current_call().max_output
    max_bytes = max(max_output - byte_size(header), max_output // 2)
    render_file = file_diff if with_diffs else changed_file_line
    blocks = [render_file(file) for file in files.items]
    return join_lines(
        header if page == 1 else "",
        render_page(blocks, "file", page, per_page, max_bytes=max_bytes),
        listing_notes(files),
    )


def render_push(result: PushResult, branch: str, file_count: int) -> str:
    """Say what a push committed, and to which branch."""
    if result.commit is None:
        return "Nothing was done: the files are already as given."
    target = inert(branch)
    if result.created_from:
        target += f", a new branch from {inert(result.created_from)}"
    summary = f"Committed {count(file_count, 'file')} to {target}: {result.commit.text('sha')}"
    return join_lines(summary, note(*result.notes))


def render_release(release: Record) -> str:
    """Return a release's tag, author, link, assets and notes."""
    facts = [inline(cell) for cell in release_row(release).values()]
    assets = [
        f"{asset.text('name')} ({asset.number('size'):,} bytes)"
        for asset in release.children("assets")
    ]
    return join_lines(
        join_phrases(*facts, labelled_list("by", [release.text("author.login")])),
        release.text("html_url"),
        labelled_list("assets", assets),
        quote("notes", release.text("body")) if release.get("body") else "",
    )


def render_tag(name: str, target: Record, annotation: Record | None) -> str:
    """Say what a tag points at. For an annotated tag, add its author and message."""
    line = f"{inert(name)}: {target.text('type')} {target.text('sha')}"
    if annotation is None:
        return line
    tagger = inline(annotation.text("tagger.name"))
    label = f"tagged by {tagger} on {date_of(annotation, 'tagger.date')}"
    return join_lines(line, quote(label, annotation.text("message")))
