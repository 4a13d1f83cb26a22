"""Tools that list, read, write and comment on issues."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, Resolve
from pydantic import BaseModel, WithJsonSchema

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_core.output import note
from handrail_core.text.editing import Edit
from handrail_github.access import GitHub
from handrail_github.operations import issue_writes, issues
from handrail_github.operations.issue_writes import (
    FieldChange,
    IssueChange,
    find_milestone,
    resolve_logins,
)
from handrail_github.operations.replacing import describe_replaced, new_body
from handrail_github.records import Record, without_none
from handrail_github.render.issues import render_comments, render_issue, render_write_result
from handrail_github.render.tables import definition_row, issue_row, render_table, sub_issue_row
from handrail_github.render.text import join_lines
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    TO_LOWER,
    TO_UPPER,
    Cursor,
    Name,
    Names,
    Number,
    OptionalName,
    PerPage,
    Reaction,
    Timestamp,
    required,
)

StateReason = Literal["completed", "not_planned", "duplicate"]
Milestone = Annotated[int | str, WithJsonSchema({"type": "string", "description": "Title or none"})]


# A filter on one of an organization's custom issue fields. A docstring would be sent in the schema.
class FieldFilter(BaseModel):  # noqa: D101
    field_name: str
    value: str

    def as_query(self) -> str:
        """Return the filter as GitHub takes it: `Due Date` and `today` give `due-date:today`."""
        slug = "-".join(self.field_name.lower().split())
        return f"{slug}:{self.value}"


async def _only_type_is_null(context: Context[GitHub, Any]) -> bool:
    """Return whether the call sets `type` to null, and no other argument.

    That asks to clear the type. Several nulls do not: some hosts send null for all unused ones.
    """
    params = context.request_context.params or {}
    arguments = params.get("arguments") or {}
    null_arguments = [name for name, value in arguments.items() if value is None]
    return null_arguments == ["type"]


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""
    _register_reads(server, github)
    _register_writes(server, github)
    _register_comments(server, github)


def _register_reads(server: Server, github: GitHub) -> None:  # noqa: C901  (a flat list of tools)
    """Add the tools that list and read issues."""

    @server.tool(annotations=READS_REMOTE)
    async def list_issues(
        owner: Name,
        repo: Name,
        state: Annotated[Literal["OPEN", "CLOSED", "ALL"], TO_UPPER] = "ALL",
        labels: Names = (),
        assignee: OptionalName = None,
        milestone: Milestone | None = None,
        since: Timestamp = None,
        orderBy: Annotated[Literal["CREATED_AT", "UPDATED_AT", "COMMENTS"] | None, TO_UPPER] = None,
        direction: Annotated[Literal["ASC", "DESC"] | None, TO_UPPER] = None,
        field_filters: tuple[FieldFilter, ...] = (),
        after: Cursor | None = None,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        """List issues, newest first. With labels, an issue must have at least one of them."""
        repository = github.repo(owner, repo)
        query = {"state": state.lower(), "since": since}
        if assignee:
            (query["assignee"],) = await resolve_logins(repository, [assignee])
        if milestone:
            query["milestone"] = str(await find_milestone(repository, milestone) or "none")
        if orderBy:
            query["sort"] = orderBy.lower().removesuffix("_at")
        if direction:
            query["direction"] = direction.lower()
        if field_filters:
            query["issue_field_values"] = ",".join(each.as_query() for each in field_filters)
        listing = await issues.list_issues(repository, query, labels, after or 0, perPage)
        listing = await github.keep_trusted(listing, repository)
        return render_table(listing, issue_row, "issues", fields)

    @server.tool(annotations=READS_REMOTE)
    async def issue_read(
        owner: Name,
        repo: Name,
        issue_number: Number,
        method: Literal[
            "get", "get_comments", "get_sub_issues", "get_parent", "get_labels"
        ] = "get",
        page: Number = 1,
        perPage: PerPage | None = None,
    ) -> str:
        """Read an issue with its last comments, or its comments, sub-issues, parent or labels."""
        repository = github.repo(owner, repo)
        match method:
            case "get":
                issue, comments = await issues.read_with_comments(repository, issue_number)
                return render_issue(issue, comments)
            case "get_comments":
                comments = await repository.get_all_trusted(f"/issues/{issue_number}/comments")
                return render_comments(comments, page, perPage)
            case "get_labels":
                labels = await repository.get_all(f"/issues/{issue_number}/labels")
                return render_table(labels, definition_row, "labels")
            case "get_sub_issues":
                size = perPage or DEFAULT_PAGE_SIZE
                sub_issues = await issues.read_sub_issues(repository, issue_number, page, size)
                return render_table(sub_issues, sub_issue_row, "sub-issues")
            case "get_parent":
                parent = await issues.read_parent(repository, issue_number)
                return render_table(parent, sub_issue_row, "parent")


def _register_writes(server: Server, github: GitHub) -> None:
    """Add the tool that creates and changes issues."""

    @server.tool(annotations=CHANGES_REMOTE)
    async def issue_write(
        consent: Consent,
        only_type_is_null: Annotated[bool, Resolve(_only_type_is_null)],
        method: Literal["create", "update"],
        owner: Name,
        repo: Name,
        issue_number: Number | None = None,
        title: str | None = None,
        body: str | None = None,
        edits: tuple[Edit, ...] = (),
        add_labels: Names = (),
        remove_labels: Names = (),
        add_assignees: Names = (),
        remove_assignees: Names = (),
        labels: Names | None = None,
        assignees: Names | None = None,
        milestone: Milestone | None = None,
        type: str | None = None,  # noqa: A002  (GitHub's name for it)
        state: Annotated[Literal["open", "closed"] | None, TO_LOWER] = None,
        state_reason: Annotated[StateReason | None, TO_LOWER] = None,
        duplicate_of: Number | None = None,
        issue_fields: tuple[FieldChange, ...] = (),
    ) -> str:
        """Create or update an issue. edits change the body; labels and assignees replace all."""
        repository = writable_repo(github, owner, repo, consent)
        if method == "create":
            required(title, "title", "create")
            before = None
        else:
            number = required(issue_number, "issue_number", "update")
            before = await repository.get(f"/issues/{number}")

        body = await new_body(repository, before or Record(), body, edits)
        fields = without_none(title=title, body=body, labels=labels)
        if assignees is not None:
            fields["assignees"] = await resolve_logins(repository, assignees)
        if milestone:
            fields["milestone"] = await find_milestone(repository, milestone)
        if type:
            fields["type"] = type
        elif method == "update" and (type == "" or only_type_is_null):
            fields["type"] = None
        fields |= await issue_writes.state_fields(repository, state, state_reason, duplicate_of)

        added = {"labels": add_labels, "assignees": await resolve_logins(repository, add_assignees)}
        unassigned = await resolve_logins(repository, remove_assignees)
        removed = {"labels": remove_labels, "assignees": unassigned}
        change = IssueChange(fields, added, removed, issue_fields)
        if change.is_empty:
            raise InvalidInputError("give something to change.", 'To clear type, give "".')
        issue, notes = await issue_writes.write_issue(repository, before, change)
        verb = "Created" if method == "create" else "Updated"
        return render_write_result(verb, await repository.hide_untrusted_title(issue), notes)


def _register_comments(server: Server, github: GitHub) -> None:
    """Add the tools that write comments."""

    @server.tool(annotations=ADDS_REMOTE)
    async def add_issue_comment(
        consent: Consent,
        owner: Name,
        repo: Name,
        issue_number: Number,
        body: str | None = None,
        reaction: Reaction | None = None,
        comment_id: Number | None = None,
    ) -> str:
        """Comment on an issue or pull request. A reaction goes on it, or on comment_id."""
        repository = writable_repo(github, owner, repo, consent)
        if not (body or reaction) or (comment_id and not reaction):
            raise InvalidInputError("give body, reaction or both. comment_id is for a reaction.")
        issue_path = f"/issues/{issue_number}"
        results = []
        # The reaction goes first. If the comment then fails, the whole call is safe to repeat.
        if reaction:
            subject_path = f"/issues/comments/{comment_id}" if comment_id else issue_path
            await issues.add_reaction(repository, subject_path, reaction)
            results.append(f"Reacted with {reaction}.")
        if body:
            comment = await repository.write(
                "POST",
                f"{issue_path}/comments",
                {"body": body},
                check_with="issue_read (get_comments)",
            )
            results.append(f"Added comment {comment.text('id')}. {comment.text('html_url')}")
        return join_lines(*results)

    @server.tool(annotations=CHANGES_REMOTE)
    async def update_issue_comment(
        consent: Consent,
        owner: Name,
        repo: Name,
        comment_id: Number,
        body: str | None = None,
        edits: tuple[Edit, ...] = (),
    ) -> str:
        """Change a comment on an issue or pull request."""
        repository = writable_repo(github, owner, repo, consent)
        path = f"/issues/comments/{comment_id}"
        before = await repository.get(path)
        body = required(
            await new_body(repository, before, body, edits), "body or edits", "a change"
        )
        after = await repository.write("PATCH", path, {"body": body}, check_with="issue_read")
        notes = await describe_replaced(repository, before, after)
        return join_lines(f"Updated comment {comment_id}. {after.text('html_url')}", note(*notes))
