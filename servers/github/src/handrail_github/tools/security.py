"""Tools for a repository's security alerts: code scanning, Dependabot and secret scanning.

Alerts are hidden from the public even in a public repository, so each read counts as private.
"""

from typing import Literal

from handrail_core import READS_REMOTE, Server
from handrail_github.access import GitHub, Repo
from handrail_github.client.api import next_cursor
from handrail_github.records import Listing, Record, to_records
from handrail_github.render import security
from handrail_github.render.actions import render_details
from handrail_github.render.tables import render_table
from handrail_github.tools.parameters import DEFAULT_PAGE_SIZE, Name, Number, OptionalName, PerPage

Severity = Literal["critical", "high", "medium", "low"]
Resolution = Literal[
    "false_positive", "wont_fix", "revoked", "pattern_edited", "pattern_deleted", "used_in_tests"
]

_WITHOUT_SECRET = {"hide_secret": True}


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_code_scanning_alerts(
        owner: Name,
        repo: Name,
        state: Literal["open", "closed", "dismissed", "fixed"] = "open",
        severity: Literal[Severity, "warning", "note", "error"] | None = None,
        ref: OptionalName = None,
        tool_name: OptionalName = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List code scanning alerts, of the default branch unless ref is given."""
        repository = github.repo(owner, repo)
        # GitHub's description has no filter for a severity or for `closed`, so those are ours.
        query = {"state": None if state == "closed" else state, "ref": ref, "tool_name": tool_name}
        listing = await repository.get_all("/code-scanning/alerts", query)
        _record_read(repository)
        alerts = [alert for alert in listing.items if _is_wanted(alert, state, severity)]
        listing.items = alerts[(page - 1) * perPage : page * perPage]
        if len(alerts) > page * perPage:
            listing.next_arguments = {"page": page + 1}
        return render_table(listing, security.code_alert_row, "alerts")

    @server.tool(annotations=READS_REMOTE)
    async def get_code_scanning_alert(owner: Name, repo: Name, alertNumber: Number) -> str:
        """Get a code scanning alert, with its rule's advice."""
        repository = github.repo(owner, repo)
        alert = await repository.get(f"/code-scanning/alerts/{alertNumber}")
        _record_read(repository)
        return security.render_code_alert(alert)

    @server.tool(annotations=READS_REMOTE)
    async def list_dependabot_alerts(
        owner: Name,
        repo: Name,
        state: Literal["open", "fixed", "dismissed", "auto_dismissed"] = "open",
        severity: Severity | None = None,
        after: OptionalName = None,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List vulnerable dependencies, each with the version that fixes it."""
        repository = github.repo(owner, repo)
        query = {"state": state, "severity": severity, "after": after, "per_page": perPage}
        response = await repository.fetch("/dependabot/alerts", query)
        _record_read(repository)
        listing = Listing(to_records(response.json()))
        if cursor := next_cursor(response):
            listing.next_arguments = {"after": f'"{cursor}"'}
        return render_table(listing, security.dependency_alert_row, "alerts")

    @server.tool(annotations=READS_REMOTE)
    async def get_dependabot_alert(owner: Name, repo: Name, alertNumber: Number) -> str:
        """Get a Dependabot alert, with its advisory."""
        repository = github.repo(owner, repo)
        alert = await repository.get(f"/dependabot/alerts/{alertNumber}")
        _record_read(repository)
        return security.render_dependency_alert(alert)

    @server.tool(annotations=READS_REMOTE)
    async def list_secret_scanning_alerts(
        owner: Name,
        repo: Name,
        state: Literal["open", "resolved"] | None = None,
        secret_type: OptionalName = None,
        resolution: Resolution | None = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List leaked secrets: their kinds and places, and never their values."""
        repository = github.repo(owner, repo)
        query = {"state": state, "secret_type": secret_type, "resolution": resolution}
        path = "/secret-scanning/alerts"
        listing = await repository.get_page(path, page, perPage, {**query, **_WITHOUT_SECRET})
        _record_read(repository)
        return render_table(listing, security.secret_alert_row, "alerts")

    @server.tool(annotations=READS_REMOTE)
    async def get_secret_scanning_alert(owner: Name, repo: Name, alertNumber: Number) -> str:
        """Get a secret scanning alert, without the secret's value."""
        repository = github.repo(owner, repo)
        alert = await repository.get(f"/secret-scanning/alerts/{alertNumber}", _WITHOUT_SECRET)
        _record_read(repository)
        return render_details(alert, security.secret_alert_row)


def _record_read(repo: Repo) -> None:
    """Tell the guard against leaks that the repository's alerts were read."""
    repo.github.record_read(f"{repo.full_name}'s security alerts", private=True)


def _is_wanted(alert: Record, state: str, severity: str | None) -> bool:
    """Return whether a code scanning alert passes the filters that GitHub did not apply."""
    if state == "closed" and alert.text("state") not in ("dismissed", "fixed"):
        return False
    severities = (alert.text("rule.security_severity_level"), alert.text("rule.severity"))
    return severity is None or severity in severities
