"""The user's notifications. Changes to them are seen by nobody else, so they need no consent."""

from typing import Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server, path_segment
from handrail_github.github import GitHub
from handrail_github.records import Listing, Record, given
from handrail_github.render import lists
from handrail_github.tools.parameters import MaybeName, Moment, Name, Number, PerPage

Action = Literal["ignore", "watch", "delete"]
_VERIFY = "list_notifications"
_RESULTS = {"ignore": "Ignoring", "watch": "Watching", "delete": "No longer subscribed to"}


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
    api = github.api

    def shown(listing: Listing) -> str:
        listing = github.admit(listing)
        if github.lockdown:  # a notification does not say who wrote its title
            for item in listing.items:
                if not item.at("repository.private"):
                    item["subject"] = Record(item.child("subject"), title="")
            listing.notes.append("Lockdown mode hides titles from public repositories.")
        return lists.listed(listing, lists.notification, "notifications")

    async def thread(thread_id: str) -> str:
        """Its path, once its repository is known to be within the scope."""
        path = f"/notifications/threads/{path_segment(thread_id)}"
        if api.scope.is_limited and not api.scope.allows((await api.get(path)).repository):
            raise api.scope.refusal("the notification's repository")
        return path

    def inbox(owner: str | None, repo: str | None) -> str:
        if owner and not repo:
            raise InvalidInputError("owner needs repo as well.")
        source = github.optional_repo(owner, repo)
        return f"/repos/{source}/notifications" if source else "/notifications"

    @server.tool(annotations=READS_REMOTE)
    async def list_notifications(
        filter: Literal["default", "include_read_notifications", "only_participating"] = "default",  # noqa: A002  (the name is fixed)
        owner: MaybeName = None,
        repo: MaybeName = None,
        since: Moment = None,
        before: Moment = None,
        page: Number = 1,
        perPage: PerPage = 30,
    ) -> str:
        """List your unread notifications: mentions, review requests, assignments."""
        query = {
            "all": filter == "include_read_notifications" or None,
            "participating": filter == "only_participating" or None,
            "since": since,
            "before": before,
        }
        return shown(await api.page(inbox(owner, repo), page, perPage, query))

    @server.tool(annotations=READS_REMOTE)
    async def get_notification_details(notificationID: Name) -> str:
        """One notification."""
        return shown(Listing([await api.get(await thread(notificationID))]))

    @server.tool(annotations=CHANGES_REMOTE)
    async def dismiss_notification(threadID: Name, state: Literal["read", "done"] = "read") -> str:
        """Mark a notification as read, or as done."""
        method = "PATCH" if state == "read" else "DELETE"
        await api.write(method, await thread(threadID), verify=_VERIFY)
        return f"Marked as {state}."

    @server.tool(annotations=CHANGES_REMOTE)
    async def mark_all_notifications_read(
        owner: MaybeName = None, repo: MaybeName = None, lastReadAt: Moment = None
    ) -> str:
        """Mark all notifications as read, or one repository's, up to a time."""
        if api.scope.is_limited and not repo:
            raise api.scope.refusal("the whole inbox")
        await api.write("PUT", inbox(owner, repo), given(last_read_at=lastReadAt), verify=_VERIFY)
        return "Marked as read. With many, GitHub finishes in the background."

    async def subscribe(path: str, action: Action, body: dict[str, bool]) -> None:
        method, sent = ("DELETE", None) if action == "delete" else ("PUT", body)
        await api.write(method, f"{path}/subscription", sent, verify="its page")

    @server.tool(annotations=CHANGES_REMOTE)
    async def manage_notification_subscription(notificationID: Name, action: Action) -> str:
        """Watch or ignore a notification's thread, or delete that choice."""
        await subscribe(await thread(notificationID), action, {"ignored": action == "ignore"})
        return f"{_RESULTS[action]} the thread."

    @server.tool(annotations=CHANGES_REMOTE)
    async def manage_repository_notification_subscription(
        owner: Name, repo: Name, action: Action
    ) -> str:
        """Watch or ignore a repository, or delete that choice."""
        target = github.repo(owner, repo)
        body = {"subscribed": action == "watch", "ignored": action == "ignore"}
        await subscribe(f"/repos/{target}", action, body)
        return f"{_RESULTS[action]} {target}."
