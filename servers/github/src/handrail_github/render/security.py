"""Render security alerts."""

from handrail_core.text.lines import one_line
from handrail_github.records import Record
from handrail_github.render.actions import render_details
from handrail_github.render.tables import Row
from handrail_github.render.text import date_of, first_line, join_lines, quote, short_sha


def code_alert_row(alert: Record) -> Row:
    """Return the cells of a code scanning alert."""
    return {
        "number": alert.text("number"),
        "state": _state(alert, "dismissed_reason"),
        "severity": alert.text("rule.security_severity_level") or alert.text("rule.severity"),
        "rule": one_line(alert.text("rule.id") or alert.text("rule.name")),
        "where": _place(alert.child("most_recent_instance.location")),
        "tool": one_line(alert.text("tool.name")),
        "description": first_line(alert.text("rule.description")),
    }


def render_code_alert(alert: Record) -> str:
    """Return a code scanning alert with its message, and its rule's advice."""
    advice = alert.text("rule.help") or alert.text("rule.full_description")
    return join_lines(
        render_details(alert, code_alert_row),
        _quote_if_any("message", alert.text("most_recent_instance.message.text")),
        _quote_if_any("dismissed because", alert.text("dismissed_comment")),
        _quote_if_any("advice", advice),
    )


def dependency_alert_row(alert: Record) -> Row:
    """Return the cells of a Dependabot alert."""
    package = alert.child("dependency.package")
    vulnerability = alert.child("security_vulnerability")
    advisory = alert.child("security_advisory")
    return {
        "number": alert.text("number"),
        "state": _state(alert, "dismissed_reason"),
        "severity": vulnerability.text("severity") or advisory.text("severity"),
        "package": f"{package.text('name')} ({package.text('ecosystem')})",
        "affected": vulnerability.text("vulnerable_version_range"),
        "fixed in": vulnerability.text("first_patched_version.identifier") or "no fix yet",
        "manifest": alert.text("dependency.manifest_path"),
        "scope": alert.text("dependency.scope"),
        "advisory": advisory.text("cve_id") or advisory.text("ghsa_id"),
        "summary": first_line(advisory.text("summary")),
    }


def render_dependency_alert(alert: Record) -> str:
    """Return a Dependabot alert with the text of its advisory."""
    return join_lines(
        render_details(alert, dependency_alert_row),
        _quote_if_any("dismissed because", alert.text("dismissed_comment")),
        _quote_if_any("advisory", alert.text("security_advisory.description")),
    )


def secret_alert_row(alert: Record) -> Row:
    """Return the cells of a secret scanning alert.

    An older GitHub sends the secret even when asked not to, and people paste it into comments. So
    only these fields are ever shown.
    """
    location = alert.child("first_location_detected")
    return {
        "number": alert.text("number"),
        "state": _state(alert, "resolution"),
        "type": one_line(alert.text("secret_type")),
        "validity": alert.text("validity"),
        "where": _place(location) or location.text("html_url"),
        "commit": short_sha(location.text("commit_sha")),
        "more places": "yes" if alert.get("has_more_locations") else "",
        "publicly leaked": "yes" if alert.get("publicly_leaked") else "",
        "found": date_of(alert, "created_at"),
    }


def _state(alert: Record, reason_field: str) -> str:
    """Return an alert's state, with the reason why it was closed if it has one."""
    state = alert.text("state") or "unknown"
    reason = alert.text(reason_field)
    return f"{state} ({reason})" if reason else state


def _place(location: Record) -> str:
    """Return `path:line`, or "" if the location is not in a file."""
    return f"{location.text('path')}:{location.text('start_line')}" if location.get("path") else ""


def _quote_if_any(label: str, text: str) -> str:
    """Quote a text after its label, or return "" if there is none."""
    return quote(label, text) if text else ""
