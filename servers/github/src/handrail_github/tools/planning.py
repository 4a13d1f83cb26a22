"""Sub-issues, and the labels, types and fields that issues can have."""

from typing import Annotated, Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server, path_segment
from handrail_github.github import GitHub
from handrail_github.records import Listing, given
from handrail_github.render import lists
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import LOWER, MaybeName, Name, Number


def add_tools(server: Server, github: GitHub) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    async def sub_issue_write(
        consent: Consent,
        method: Annotated[Literal["add", "remove", "reprioritize"], LOWER],
        owner: Name,
        repo: Name,
        issue_number: Number,
        sub_issue_id: Number,
        replace_parent: bool | None = None,
        after_id: Number | None = None,
        before_id: Number | None = None,
    ) -> str:
        """Add, remove or reorder a sub-issue. The ids are issue_read's ids, not issue numbers."""
        target = writable(github, owner, repo, consent)
        if method == "reprioritize" and (after_id is None) == (before_id is None):
            raise InvalidInputError("give one of after_id and before_id.")
        verb, part, body = {
            "add": ("POST", "sub_issues", given(replace_parent=replace_parent)),
            "remove": ("DELETE", "sub_issue", {}),
            "reprioritize": (
                "PATCH",
                "sub_issues/priority",
                given(after_id=after_id, before_id=before_id),
            ),
        }[method]
        path, body = f"/issues/{issue_number}/{part}", {"sub_issue_id": sub_issue_id, **body}
        await target.write(verb, path, body, verify="issue_read (get_sub_issues)")
        return f"Changed the sub-issues of #{issue_number}."

    @server.tool(annotations=READS_REMOTE)
    async def get_label(owner: Name, repo: Name, name: Name) -> str:
        """A label's colour and description."""
        label = await github.repo(owner, repo).get(f"/labels/{path_segment(name)}")
        return lists.listed(Listing([label]), lists.described, "label")

    @server.tool(annotations=READS_REMOTE)
    async def list_issue_types(owner: Name, repo: MaybeName = None) -> str:
        """List the issue types of an organization, or of one of its repositories."""
        source = github.optional_repo(owner, repo)
        base = f"/repos/{source}" if source else github.organization(owner)
        types = await github.api.unpaged(f"{base}/issue-types")
        return lists.listed(types, lists.described, "issue types")

    @server.tool(annotations=READS_REMOTE)
    async def list_issue_fields(owner: Name, repo: MaybeName = None) -> str:
        """List the custom fields of an organization's issues, with their options."""
        github.optional_repo(owner, repo)
        fields = await github.api.unpaged(f"{github.organization(owner)}/issue-fields")
        return lists.listed(fields, lists.described, "issue fields")
