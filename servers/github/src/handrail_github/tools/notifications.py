"""Tools for the user's notifications.

Nobody else sees a change to them, so these writes cannot leak anything and need no consent.
"""

from typing import Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server, path_segment
from handrail_github.access import GitHub
from handrail_github.records import Listing, Record, without_none
from handrail_github.render.tables import notification_row, render_table
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    Name,
    Number,
    OptionalName,
    PerPage,
    Timestamp,
)

Action = Literal["ignore", "watch", "delete"]
_CHECK_WITH = "list_notifications"
_ACTION_RESULTS = {"ignore": "Ignoring", "watch": "Watching", "delete": "No longer subscribed to"}


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_notifications(
        filter: Literal["default", "include_read_notifications", "only_participating"] = "default",  # noqa: A002  (GitHub's name for it)
        owner: OptionalName = None,
        repo: OptionalName = None,
        since: Timestamp = None,
        before: Timestamp = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List your unread notifications: mentions, review requests, assignments."""
        query: dict[str, str | bool | None] = {"since": since, "before": before}
        if filter == "include_read_notifications":
            query["all"] = True
        elif filter == "only_participating":
            query["participating"] = True
        listing = await github.api.get_page(_inbox_path(github, owner, repo), page, perPage, query)
        return _render_notifications(github, listing)

    @server.tool(annotations=READS_REMOTE)
    async def get_notification_details(notificationID: Name) -> str:
        """Get one notification."""
        notification = await github.api.get(await _thread_path(github, notificationID))
        return _render_notifications(github, Listing([notification]))

    @server.tool(annotations=CHANGES_REMOTE)
    async def dismiss_notification(threadID: Name, state: Literal["read", "done"] = "read") -> str:
        """Mark a notification as read, or as done."""
        method = "PATCH" if state == "read" else "DELETE"
        path = await _thread_path(github, threadID)
        await github.api.write(method, path, check_with=_CHECK_WITH)
        return f"Marked as {state}."

    @server.tool(annotations=CHANGES_REMOTE)
    async def mark_all_notifications_read(
        owner: OptionalName = None, repo: OptionalName = None, lastReadAt: Timestamp = None
    ) -> str:
        """Mark all notifications as read, or one repository's, up to a time."""
        if github.allowed_repos.is_limited and not repo:
            raise github.allowed_repos.denial("the whole inbox")
        path = _inbox_path(github, owner, repo)
        body = without_none(last_read_at=lastReadAt)
        await github.api.write("PUT", path, body, check_with=_CHECK_WITH)
        return "Marked as read. With many, GitHub finishes in the background."

    @server.tool(annotations=CHANGES_REMOTE)
    async def manage_notification_subscription(notificationID: Name, action: Action) -> str:
        """Watch or ignore a notification's thread, or delete that choice."""
        path = await _thread_path(github, notificationID)
        await _set_subscription(github, path, action, {"ignored": action == "ignore"})
        return f"{_ACTION_RESULTS[action]} the thread."

    @server.tool(annotations=CHANGES_REMOTE)
    async def manage_repository_notification_subscription(
        owner: Name, repo: Name, action: Action
    ) -> str:
        """Watch or ignore a repository, or delete that choice."""
        repository = github.repo(owner, repo)
        body = {"subscribed": action == "watch", "ignored": action == "ignore"}
        await _set_subscription(github, repository.path, action, body)
        return f"{_ACTION_RESULTS[action]} {repository.full_name}."


def _render_notifications(github: GitHub, listing: Listing) -> str:
    """Apply the guards to a list of notifications, and return it as a table."""
    listing = github.keep_allowed(listing)
    # A notification does not say who wrote its title, so lockdown cannot trust any public one.
    if github.lockdown:
        for item in listing.items:
            if not item.value("repository.private"):
                item["subject"] = Record(item.child("subject"), title="")
        listing.notes.append("Lockdown mode hides titles from public repositories.")
    return render_table(listing, notification_row, "notifications")


def _inbox_path(github: GitHub, owner: str | None, repo: str | None) -> str:
    """Return the API path of one repository's notifications, or of all of them."""
    if owner and not repo:
        raise InvalidInputError("owner needs repo as well.")
    repository = github.optional_repo(owner, repo)
    return f"{repository.path}/notifications" if repository else "/notifications"


async def _thread_path(github: GitHub, thread_id: str) -> str:
    """Return the API path of a notification, after checking that its repository is allowed."""
    path = f"/notifications/threads/{path_segment(thread_id)}"
    if github.allowed_repos.is_limited:
        notification = await github.api.get(path)
        if not github.allowed_repos.allows(notification.repository):
            raise github.allowed_repos.denial("the notification's repository")
    return path


async def _set_subscription(
    github: GitHub, path: str, action: Action, body: dict[str, bool]
) -> None:
    """Set the subscription to the thread or repository at `path` to `body`, or delete it."""
    if action == "delete":
        await github.api.write("DELETE", f"{path}/subscription", check_with="its page")
    else:
        await github.api.write("PUT", f"{path}/subscription", body, check_with="its page")
