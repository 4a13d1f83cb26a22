"""Choose which tools are offered. The toolsets have the names and members of GitHub's server."""

import logging
import re
from dataclasses import replace
from typing import NamedTuple

from handrail_core import InvalidInputError, Options
from handrail_core.errors import suggest

logger = logging.getLogger(__name__)


class _Toolset(NamedTuple):
    """The tools of one toolset."""

    default: tuple[str, ...] = ()
    """The everyday tools, which are also in the toolset `default`."""
    others: tuple[str, ...] = ()


_NAMED_TOOLSETS = {
    "context": _Toolset(default=("get_me",), others=("get_teams", "get_team_members")),
    "repos": _Toolset(
        default=(
            "get_file_contents",
            "get_commit",
            "list_commits",
            "list_branches",
            "create_branch",
            "push_files",
            "create_or_update_file",
            "delete_file",
            "search_code",
            "search_repositories",
            "list_releases",
            "get_latest_release",
            "get_release_by_tag",
            "compare_refs",
            "release_write",
        ),
        others=(
            "list_tags",
            "get_tag",
            "search_commits",
            "create_repository",
            "fork_repository",
            "list_repository_collaborators",
        ),
    ),
    "git": _Toolset(default=("get_repository_tree",)),
    "issues": _Toolset(
        default=(
            "list_issues",
            "search_issues",
            "issue_read",
            "issue_write",
            "add_issue_comment",
            "update_issue_comment",
        ),
        others=("sub_issue_write", "list_issue_types", "list_issue_fields", "get_label"),
    ),
    "pull_requests": _Toolset(
        default=(
            "list_pull_requests",
            "search_pull_requests",
            "pull_request_read",
            "create_pull_request",
            "update_pull_request",
            "merge_pull_request",
            "pull_request_review_write",
            "add_comment_to_pending_review",
            "add_reply_to_pull_request_comment",
        ),
        others=("update_pull_request_branch",),
    ),
    "actions": _Toolset(
        default=(
            "explain_ci_failure",
            "get_job_logs",
            "actions_list",
            "actions_get",
            "actions_run_trigger",
        )
    ),
    "labels": _Toolset(default=("list_label", "label_write"), others=("get_label",)),
    "code_security": _Toolset(others=("list_code_scanning_alerts", "get_code_scanning_alert")),
    "dependabot": _Toolset(others=("list_dependabot_alerts", "get_dependabot_alert")),
    "secret_protection": _Toolset(
        others=("list_secret_scanning_alerts", "get_secret_scanning_alert")
    ),
    "discussions": _Toolset(
        others=(
            "list_discussions",
            "get_discussion",
            "get_discussion_comments",
            "list_discussion_categories",
            "discussion_comment_write",
        )
    ),
    "users": _Toolset(others=("search_users",)),
    "notifications": _Toolset(
        others=(
            "list_notifications",
            "get_notification_details",
            "dismiss_notification",
            "mark_all_notifications_read",
            "manage_notification_subscription",
            "manage_repository_notification_subscription",
        )
    ),
}

TOOLSETS = {
    **{name: [*toolset.default, *toolset.others] for name, toolset in _NAMED_TOOLSETS.items()},
    "default": [tool for toolset in _NAMED_TOOLSETS.values() for tool in toolset.default],
    "all": ["*"],
}
"""The tool names of every toolset that `--toolsets` accepts."""

# Tools of GitHub's server that this one lacks. A configuration that names one must still start.
_UNSUPPORTED_TOOL = re.compile(
    r"copilot|gist|project|advisor|star_repo|starred"
    r"|^(delete_repository|search_orgs)$"
)
# GitHub's server has merged many tools into these three, and still accepts their former names.
_FORMER_NAMES = {
    "actions_list": r"list_workflow(s|_runs|_jobs|_run_artifacts)",
    "actions_get": r"get_workflow(_run|_job)?(_usage|_logs)?|download_workflow_run_artifact",
    "actions_run_trigger": r"run_workflow|rerun_\w+|(cancel|delete)_workflow_run(_logs)?",
}


def apply_toolsets(options: Options, toolsets: tuple[str, ...]) -> Options:
    """Return the options with the tools of the chosen toolsets added to `options.tools`.

    If neither tools nor toolsets are chosen, the toolset `default` is used.
    """
    if not toolsets and not options.tools:
        toolsets = ("default",)
    tools = _supported_names(options.tools)
    for name in toolsets:
        if name.lower() in TOOLSETS:
            tools += TOOLSETS[name.lower()]
        else:
            logger.warning("There is no toolset %r here. %s", name, suggest(name, TOOLSETS))
    if not tools:
        raise InvalidInputError("no tool is chosen.", f"The toolsets are {', '.join(TOOLSETS)}.")
    excluded = _supported_names(options.exclude_tools)
    return replace(options, tools=tuple(tools), exclude_tools=tuple(excluded))


def _supported_names(tools: tuple[str, ...]) -> list[str]:
    """Return the tools under their current names. Warn about each unsupported one, and drop it."""
    names = []
    for tool in tools:
        if _UNSUPPORTED_TOOL.search(tool):
            logger.warning("There is no tool %r here.", tool)
        else:
            names.append(_current_name(tool))
    return names


def _current_name(tool: str) -> str:
    """Return the name that a tool has today, given that name or a former one."""
    for name, former_names in _FORMER_NAMES.items():
        if re.fullmatch(former_names, tool):
            return name
    return tool
