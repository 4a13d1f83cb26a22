"""Render commits, tags and releases."""

from handrail_core import ReplyBuilder, current_call, inert
from handrail_core.output import byte_size, count, note, table_row
from handrail_github.operations.push import PushResult
from handrail_github.operations.releases import Comparison
from handrail_github.records import Listing, Record
from handrail_github.render.diffs import changed_file_line, file_diff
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
    render_file = file_diff if with_diffs else changed_file_line
    blocks = [render_file(file) for file in files.items]
    text = _page_below(render_commit(commit), blocks, "file", page, per_page)
    return join_lines(text, listing_notes(files))


def render_comparison(
    comparison: Comparison, files: list[Record], page: int, *, with_diffs: bool
) -> str:
    """Return one page of a comparison: its commits and then its files, or else its diffs."""
    summary = comparison.summary
    header = (
        f"{inert(comparison.head)} is {count(summary.number('ahead_by'), 'commit')} ahead of"
        f" {inert(comparison.base)}, and {summary.number('behind_by'):,} behind;"
        f" {count(len(comparison.diff.files), 'file')} changed"
    )
    header = join_lines(header, note(*comparison.notes))
    if with_diffs:
        return _page_below(header, [file_diff(file) for file in files], "file", page)
    lines = [commit_line(commit) for commit in comparison.commits]
    lines += [changed_file_line(file) for file in files]
    return _page_below(header, lines, "change", page)


def render_push(result: PushResult, branch: str) -> str:
    """Say what a push committed to which branch, with the lines that each file gained and lost."""
    if result.commit is None:
        return "Nothing was done: the files are already as given."
    target = inert(branch)
    if result.created_from:
        target += f", a new branch from {inert(result.created_from)}"
    files = count(len(result.files), "file") if result.files else "the changes"
    sha = result.commit.text("sha")

    reply = ReplyBuilder()
    reply.add(f"Committed {files} to {target}: {sha}")
    reply.add_note(*result.notes)
    # If not all fit, the reader most needs those that lost the most lines.
    ordered = sorted(result.files, key=lambda file: -file.number("deletions"))
    shown = reply.add_rows(changed_file_line(file) for file in ordered)
    if shown < len(ordered):
        reply.add_continuation(count(len(ordered) - shown, "more file"), "get_commit", sha=sha)
    return reply.text()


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
        f"target: {inert(release.text('target_commitish'))}" if release.get("draft") else "",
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


def _page_below(
    header: str, blocks: list[str], noun: str, page: int, per_page: int | None = None
) -> str:
    """Return one page of blocks. The first page starts with the header."""
    # The blocks get at least half of a reply, however long the header is.
    max_output = current_call().max_output
    max_bytes = max(max_output - byte_size(header), max_output // 2)
    text = render_page(blocks, noun, page, per_page, max_bytes=max_bytes)
    return join_lines(header if page == 1 else "", text)
