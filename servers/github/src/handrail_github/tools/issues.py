"""Listing, reading, writing and commenting on issues."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, Resolve
from pydantic import BaseModel

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_github import issues
from handrail_github.github import GitHub, Repo
from handrail_github.issues import FieldChange
from handrail_github.records import given
from handrail_github.render import issues as render
from handrail_github.render import lists
from handrail_github.render.text import lines
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import (
    LOWER,
    UPPER,
    Cursor,
    Moment,
    Name,
    Names,
    Number,
    PerPage,
    Reaction,
    needed,
)

Reason = Literal["completed", "not_planned", "duplicate"]


class FieldFilter(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    field_name: str
    value: str


async def _type_alone_is_null(context: Context[GitHub, Any]) -> bool:
    """Null clears the type, but not from a host that sends null for all that it leaves out."""
    arguments = (context.request_context.params or {}).get("arguments") or {}
    return [name for name, value in arguments.items() if value is None] == ["type"]


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
    room = server.options.max_output

    @server.tool(annotations=READS_REMOTE)
    async def list_issues(
        owner: Name,
        repo: Name,
        state: Annotated[Literal["OPEN", "CLOSED", "ALL"], UPPER] = "ALL",
        labels: Names = (),
        since: Moment = None,
        orderBy: Annotated[Literal["CREATED_AT", "UPDATED_AT", "COMMENTS"] | None, UPPER] = None,
        direction: Annotated[Literal["ASC", "DESC"] | None, UPPER] = None,
        field_filters: tuple[FieldFilter, ...] = (),
        after: Cursor | None = None,
        perPage: PerPage = 30,
        fields: Names = (),
    ) -> str:
        """List issues, newest first, with any of the labels."""
        source = github.repo(owner, repo)
        values = (f"{'-'.join(f.field_name.lower().split())}:{f.value}" for f in field_filters)
        query = {
            "state": state.lower(),
            "since": since,
            "sort": orderBy and orderBy.lower().removesuffix("_at"),
            "direction": direction and direction.lower(),
            "issue_field_values": ",".join(values) or None,
        }
        listing = await issues.list_issues(source, query, labels, after or 0, perPage)
        return lists.listed(await github.screen(listing, source), lists.issue, "issues", fields)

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
        """Read an issue with its last comments, or all its comments, or its relatives."""
        source, path = github.repo(owner, repo), f"/issues/{issue_number}"
        match method:
            case "get":
                return render.issue(*await issues.with_comments(source, issue_number))
            case "get_comments":
                comments = await source.screened(f"{path}/comments")
                return render.comments(comments, page, room, perPage)
            case "get_labels":
                labels = await source.everything(f"{path}/labels")
                return lists.listed(labels, lists.described, "labels")
            case "get_sub_issues":
                children = await issues.sub_issues(source, issue_number, page, perPage or 30)
                return lists.listed(children, lists.sub_issue, "sub-issues")
            case "get_parent":
                parent = await issues.parent(source, issue_number)
                return lists.listed(parent, lists.sub_issue, "parent")

    @server.tool(annotations=CHANGES_REMOTE)
    async def issue_write(
        consent: Consent,
        clears_type: Annotated[bool, Resolve(_type_alone_is_null)],
        method: Literal["create", "update"],
        owner: Name,
        repo: Name,
        issue_number: Number | None = None,
        title: str | None = None,
        body: str | None = None,
        labels: Names | None = None,
        assignees: Names | None = None,
        milestone: Number | None = None,
        type: str | None = None,  # noqa: A002  (GitHub's name for it)
        state: Annotated[Literal["open", "closed"] | None, LOWER] = None,
        state_reason: Annotated[Reason | None, LOWER] = None,
        duplicate_of: Number | None = None,
        issue_fields: tuple[FieldChange, ...] = (),
    ) -> str:
        """Create or update an issue. labels and assignees replace those that it has."""
        target = writable(github, owner, repo, consent)
        fields = given(title=title, body=body, labels=labels, milestone=milestone)
        if assignees is not None:
            fields["assignees"] = await issues.logins(target, assignees)
        if type or (method == "update" and (clears_type or type == "")):
            fields["type"] = type or None
        fields |= await issues.closing(target, state, state_reason, duplicate_of)
        if method == "create":
            needed(title, "title", "create")
            issue_number = None
        else:
            needed(issue_number, "issue_number", "update")
            if not (fields or issue_fields):
                raise InvalidInputError("give something to change.", 'To clear type, give "".')
        issue, notes = await issues.write_issue(target, issue_number, fields, issue_fields)
        return render.written(f"{method.capitalize()}d", await target.censored(issue), notes)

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
        """Comment on an issue or pull request, or react to it or to its comment_id."""
        target, path = writable(github, owner, repo, consent), f"/issues/{issue_number}"
        if not (body or reaction) or (comment_id and not reaction):
            raise InvalidInputError("give body, reaction or both. comment_id is for a reaction.")
        reacted = ""
        if reaction:
            subject = f"/issues/comments/{comment_id}" if comment_id else path
            reacted = await react(target, subject, reaction)
        if not body:
            return reacted
        verify = "issue_read (get_comments)"
        comment = await target.write("POST", f"{path}/comments", {"body": body}, verify=verify)
        return lines(reacted, f"Added comment {comment.text('id')}. {comment.text('html_url')}")


async def react(repo: Repo, subject: str, reaction: str) -> str:
    """Safe to repeat, unlike a comment, and so sent before one."""
    await repo.write("POST", f"{subject}/reactions", {"content": reaction}, verify="its page")
    return f"Reacted with {reaction}."
