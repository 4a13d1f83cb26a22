"""Tools for sub-issues, and for the labels, types and custom fields that issues can have."""

from typing import Annotated, Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server, path_segment
from handrail_github.access import GitHub
from handrail_github.operations import labels
from handrail_github.records import Listing, without_none
from handrail_github.render.tables import definition_row, render_table
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import TO_LOWER, Name, Number, OptionalName


def register(server: Server, github: GitHub) -> None:  # noqa: C901  (a flat list of tools)
    """Add this module's tools to the server."""

    @server.tool(annotations=CHANGES_REMOTE)
    async def sub_issue_write(
        consent: Consent,
        method: Annotated[Literal["add", "remove", "reprioritize"], TO_LOWER],
        owner: Name,
        repo: Name,
        issue_number: Number,
        sub_issue_id: Number,
        replace_parent: bool | None = None,
        after_id: Number | None = None,
        before_id: Number | None = None,
    ) -> str:
        """Add, remove or reorder a sub-issue. The ids are issue_read's ids, not issue numbers."""
        repository = writable_repo(github, owner, repo, consent)
        body = without_none(sub_issue_id=sub_issue_id)
        if method == "add":
            http_method, endpoint = "POST", "sub_issues"
            body |= without_none(replace_parent=replace_parent)
        elif method == "remove":
            http_method, endpoint = "DELETE", "sub_issue"
        else:
            http_method, endpoint = "PATCH", "sub_issues/priority"
            position = without_none(after_id=after_id, before_id=before_id)
            if len(position) != 1:
                raise InvalidInputError("give one of after_id and before_id.")
            body |= position
        path = f"/issues/{issue_number}/{endpoint}"
        await repository.write(http_method, path, body, check_with="issue_read (get_sub_issues)")
        return f"Changed the sub-issues of #{issue_number}."

    @server.tool(annotations=READS_REMOTE)
    async def get_label(owner: Name, repo: Name, name: Name) -> str:
        """Get a label's colour and description."""
        label = await github.repo(owner, repo).get(f"/labels/{path_segment(name)}")
        return render_table(Listing([label]), definition_row, "label")

    @server.tool(annotations=READS_REMOTE)
    async def list_label(owner: Name, repo: Name) -> str:
        """List a repository's labels."""
        listing = await github.repo(owner, repo).get_all("/labels")
        return render_table(listing, definition_row, "labels")

    @server.tool(annotations=CHANGES_REMOTE)
    async def label_write(
        consent: Consent,
        method: Literal["create", "update", "delete"],
        owner: Name,
        repo: Name,
        name: Name,
        new_name: OptionalName = None,
        color: OptionalName = None,
        description: str | None = None,
    ) -> str:
        """Define a repository's label. To label an issue, use issue_write."""
        repository = writable_repo(github, owner, repo, consent)
        fields = without_none(color=color and color.removeprefix("#"), description=description)
        match method:
            case "create":
                label, notes = await labels.create(repository, name, fields)
            case "update":
                fields |= without_none(new_name=new_name)
                label, notes = await labels.update(repository, name, fields)
            case "delete":
                label, notes = await labels.delete(repository, name)
        table = render_table(Listing([label], notes=notes), definition_row, "label")
        return f"{method.capitalize()}d this label:\n{table}"

    @server.tool(annotations=READS_REMOTE)
    async def list_issue_types(owner: Name, repo: OptionalName = None) -> str:
        """List the issue types of an organization, or of one of its repositories."""
        repository = github.optional_repo(owner, repo)
        base_path = repository.path if repository else github.organization_path(owner)
        types = await github.api.get_list(f"{base_path}/issue-types")
        return render_table(types, definition_row, "issue types")

    @server.tool(annotations=READS_REMOTE)
    async def list_issue_fields(owner: Name, repo: OptionalName = None) -> str:
        """List the custom fields of an organization's issues, with their options."""
        github.optional_repo(owner, repo)  # Only a check: the fields belong to the organization.
        fields = await github.api.get_list(f"{github.organization_path(owner)}/issue-fields")
        return render_table(fields, definition_row, "issue fields")
