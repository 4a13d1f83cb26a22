"""Which tools are offered. The toolsets have the names and members of GitHub's own server."""

import logging
import re
from dataclasses import replace

from handrail_core import InvalidInputError, Options
from handrail_core.errors import suggest

logger = logging.getLogger(__name__)

# Each toolset's everyday tools, which are on by default, and then its others.
_MEMBERS = {
    "context": ("get_me", "get_teams get_team_members"),
    "repos": (
        (
            "get_file_contents get_commit list_commits list_branches create_branch push_files"
            " create_or_update_file delete_file search_code search_repositories list_releases"
            " get_latest_release get_release_by_tag"
        ),
        (
            "list_tags get_tag search_commits create_repository fork_repository"
            " list_repository_collaborators"
        ),
    ),
    "git": ("get_repository_tree", ""),
    "issues": (
        "list_issues search_issues issue_read issue_write add_issue_comment",
        "sub_issue_write list_issue_types list_issue_fields get_label",
    ),
    "pull_requests": (
        (
            "list_pull_requests search_pull_requests pull_request_read create_pull_request"
            " update_pull_request merge_pull_request pull_request_review_write"
            " add_comment_to_pending_review add_reply_to_pull_request_comment"
        ),
        "update_pull_request_branch",
    ),
    "actions": ("explain_ci_failure get_job_logs actions_list actions_get actions_run_trigger", ""),
    "labels": ("", "get_label"),
    "users": ("", "search_users"),
    "notifications": (
        "",
        (
            "list_notifications get_notification_details dismiss_notification"
            " mark_all_notifications_read manage_notification_subscription"
            " manage_repository_notification_subscription"
        ),
    ),
}
TOOLSETS = {name: " ".join(members).split() for name, members in _MEMBERS.items()} | {
    "default": [tool for everyday, _ in _MEMBERS.values() for tool in everyday.split()],
    "all": ["*"],
}
# Tools of GitHub's server that this one lacks. A configuration that names one still starts.
_ABSENT = re.compile(
    r"copilot|gist|discussion|project|_alert|advisor|star_repo|starred"
    r"|^(delete_repository|label_write|list_label|search_orgs)$"
)
# It still takes the names of the tools that it has since merged into three.
_FORMER_NAMES = {
    "actions_list": r"list_workflow(s|_runs|_jobs|_run_artifacts)",
    "actions_get": r"get_workflow(_run|_job)?(_usage|_logs)?|download_workflow_run_artifact",
    "actions_run_trigger": r"run_workflow|rerun_\w+|(cancel|delete)_workflow_run(_logs)?",
}


def choose_tools(options: Options, toolsets: tuple[str, ...]) -> Options:
    """Tools add to toolsets, and either replaces the default. Exclusions win over both."""
    chosen = list(_present(options.tools))
    for name in toolsets or (() if options.tools else ("default",)):
        if name.lower() not in TOOLSETS:
            logger.warning("There is no toolset %r here. %s", name, suggest(name, TOOLSETS))
        chosen += TOOLSETS.get(name.lower(), ())
    if not chosen:
        raise InvalidInputError("no tool is chosen.", f"The toolsets are {', '.join(TOOLSETS)}.")
    return replace(options, tools=tuple(chosen), exclude_tools=_present(options.exclude_tools))


def _present(tools: tuple[str, ...]) -> tuple[str, ...]:
    for tool in filter(_ABSENT.search, tools):
        logger.warning("There is no tool %r here.", tool)
    return tuple(_name_now(tool) for tool in tools if not _ABSENT.search(tool))


def _name_now(tool: str) -> str:
    return next((name for name, old in _FORMER_NAMES.items() if re.fullmatch(old, tool)), tool)
