"""Find the rules of a pull request's base branch, and which of them stop the merge.

GitHub has two systems: rulesets, and the older branch protection. Both are read, and branch
protection is rewritten in the form of a ruleset's rules.
"""

from handrail_core import inert
from handrail_core.output import count
from handrail_github.access import Repo
from handrail_github.async_helpers import run_together
from handrail_github.client.api import quote_path
from handrail_github.errors import ForbiddenError, MissingOrHiddenError
from handrail_github.operations.ci.checks import Checks
from handrail_github.operations.ci.outcomes import NOT_REPORTED, has_passed, outcome
from handrail_github.records import Record

# REST shows the rest of a branch's protection only to administrators.
_MERGE_FACTS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewDecision
      mergeQueueEntry { position state }
      baseRef {
        refUpdateRule {
          requiredApprovingReviewCount requiresCodeOwnerReviews requiresConversationResolution
          requiresSignatures viewerCanPush
        }
      }
    }
  }
}"""
# These are judged below, or cannot stop a merge. Any other rule is named as a possible cause.
_UNDERSTOOD_RULES = (
    "copilot_code_review",
    "creation",
    "deletion",
    "non_fast_forward",
    "pull_request",
    "required_linear_history",
    "required_signatures",
    "required_status_checks",
)
_MAX_NAMED_CHECKS = 10


async def read_rules(repo: Repo, pull: Record) -> list[Record]:
    """Return the rulesets' rules for the base branch, and the checks that its protection needs."""
    name = quote_path(pull.text("stack.base.ref") or pull.text("base.ref"))
    rules, branch = await run_together(_read_rulesets(repo, name), repo.get(f"/branches/{name}"))
    protection = branch.child("protection.required_status_checks")
    if protection.text("enforcement_level") == "off":
        return list(rules)
    app_ids = {
        check.text("context"): check.get("app_id") for check in protection.children("checks")
    }
    required = [
        {"context": context, "integration_id": app_ids.get(context)}
        for context in protection.get("contexts") or app_ids
    ]
    return [*rules, _rule("required_status_checks", required_status_checks=required)]


async def read_merge_facts(repo: Repo, number: int) -> Record:
    """Return GraphQL's facts: the review decision, the place in the queue and the protection."""
    found = await repo.query(_MERGE_FACTS, number=number)
    return found.child("pullRequest")


def mark_required_checks(checks: Checks, rules: list[Record]) -> None:
    """Set `is_required` on the required checks, and add an item for each one that is missing."""
    for rule in rules:
        for required in rule.children("parameters.required_status_checks"):
            matching = [item for item in checks.items if _satisfies(item, required)]
            for item in matching:
                item["is_required"] = True
            if not matching:
                state = NOT_REPORTED if checks.sees_other_apps else "not visible"
                name = required.text("context")
                checks.items.append(Record(name=name, state=state, is_required=True))


async def find_blockers(
    repo: Repo,
    number: int,
    rules: list[Record],
    facts: Record,
    checks: Checks,
    *,
    approvals: int,
    unresolved_threads: int,
) -> list[str]:
    """Return a phrase for each rule that the pull request does not meet."""
    rules = rules + _protection_as_rules(facts.child("baseRef.refUpdateRule"))
    types = {rule.text("type") for rule in rules}
    blockers = _check_blockers(checks) + _review_blockers(rules, facts, approvals)

    if unresolved_threads and _any_rule_sets(rules, "required_review_thread_resolution"):
        blockers.append(f"{count(unresolved_threads, 'thread')} must be resolved")
    if "required_signatures" in types:
        commits = await repo.get_all(f"/pulls/{number}/commits")
        unsigned = [
            each for each in commits.items if not each.value("commit.verification.verified")
        ]
        if unsigned:
            blockers.append(f"{count(len(unsigned), 'commit')} must be signed")
    if others := sorted(types.difference(_UNDERSTOOD_RULES)):
        blockers.append(f"these rules apply, and may not be met: {', '.join(others)}")
    return blockers


async def _read_rulesets(repo: Repo, quoted_branch: str) -> list[Record]:
    """Return the active rules. GitHub refuses to list them where the plan has no rulesets."""
    try:
        listing = await repo.get_all(f"/rules/branches/{quoted_branch}")
    except (ForbiddenError, MissingOrHiddenError):
        return []
    return listing.items


def _rule(kind: str, **parameters: object) -> Record:
    """Return a rule in the form that a ruleset has."""
    return Record(type=kind, parameters=parameters)


def _protection_as_rules(protection: Record) -> list[Record]:
    """Rewrite GraphQL's view of branch protection as rules."""
    rules = [
        _rule(
            "pull_request",
            required_approving_review_count=protection.get("requiredApprovingReviewCount"),
            require_code_owner_review=protection.get("requiresCodeOwnerReviews"),
            required_review_thread_resolution=protection.get("requiresConversationResolution"),
        )
    ]
    if protection.get("requiresSignatures"):
        rules.append(_rule("required_signatures"))
    if protection.get("viewerCanPush") is False:
        rules.append(_rule("restricted_pushes"))
    return rules


def _any_rule_sets(rules: list[Record], parameter: str) -> bool:
    """Return whether a parameter is turned on in any of the rules."""
    return any(rule.value(f"parameters.{parameter}") for rule in rules)


def _satisfies(check: Record, required: Record) -> bool:
    """Return whether a check has the required name, and is from the app that the rule names."""
    required_app = required.number("integration_id")
    app = check.number("app.id")
    is_from_other_app = required_app and app and app != required_app
    return check.text("name") == required.text("context") and not is_from_other_app


def _check_blockers(checks: Checks) -> list[str]:
    """Name the required checks that have not passed."""
    unmet = [item for item in checks.items if item.get("is_required") and not has_passed(item)]
    phrases = [
        f"required check {inert(item.text('name'))} ({outcome(item)})"
        for item in unmet[:_MAX_NAMED_CHECKS]
    ]
    if left_out := len(unmet) - len(phrases):
        phrases.append(count(left_out, "more required check"))
    return phrases


def _review_blockers(rules: list[Record], facts: Record, approvals: int) -> list[str]:
    """Say which reviews are missing. GitHub's own decision is used where it gives one."""
    decision = facts.text("reviewDecision")
    if decision == "CHANGES_REQUESTED":
        return ["a reviewer has requested changes"]
    needed = max(rule.number("parameters.required_approving_review_count") for rule in rules)
    if decision == "APPROVED" or (not decision and approvals >= needed):
        return []

    phrase = f"it needs {count(max(needed, 1), 'approval')} from people who can push"
    if _any_rule_sets(rules, "require_code_owner_review"):
        phrase += ", including the code owners"
    if _any_rule_sets(rules, "require_last_push_approval"):
        phrase += ", given after the last push"
    return [phrase]
