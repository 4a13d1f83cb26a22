import json
import re

import pytest

from tests.github.world import HERE, ISSUE
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio
ONE = HERE | {"issue_number": ISSUE}


def numbers(listing):
    return [int(number) for number in re.findall(r"^#(\d+)\|", listing, re.MULTILINE)]


async def test_pages_are_full_and_hold_no_pull_request(client, repo):
    for number in range(240):
        if number % 3:
            repo.add_pull("A change", "fix/words")
        else:
            repo.add_issue("A problem")
    seen, after = [], None
    for expected in (30, 30, 21):
        listing = await call(client, "list_issues", **HERE, after=after)
        assert len(numbers(listing)) == expected
        seen += numbers(listing)
        after = (re.findall(r'after="(\d+)"', listing) or [None])[0]
    assert after is None
    assert seen == [number for number in reversed(repo.issues) if number not in repo.pulls]


async def test_filters_and_fields(client, repo):
    repo.add_issue("Slow", labels=["perf"], state="closed", state_reason="not_planned")
    assert numbers(await call(client, "list_issues", **HERE, labels=["BUG", "perf"])) == [3, 1]
    assert numbers(await call(client, "list_issues", **HERE, labels="bug")) == [1]
    assert "#3|closed (not_planned)" in await call(client, "list_issues", **HERE, state="closed")
    oldest = {"orderBy": "UPDATED_AT", "direction": "ASC", "perPage": 1}
    oldest["field_filters"] = [{"field_name": "Due date", "value": "2027-01-01"}]
    picked = await call(client, "list_issues", **HERE, **oldest, fields=["user", "labels", "body"])
    assert picked.startswith("user|labels|body\ncarol|bug|It returns Promise<string> & fails.\n")


async def test_an_issue_comes_with_its_last_comments(client, repo):
    for number in range(230):
        repo.add_comment(ISSUE, f"Remark {number}", "alice")
    issue = await call(client, "issue_read", **ONE, method="get")
    assert "body: It returns Promise<string> & fails." in issue
    assert issue.endswith("Remark 229\n[225 other comments. Continue with method=get_comments.]")
    second = await call(client, "issue_read", **ONE, method="get_comments", page=2, perPage=100)
    assert re.findall(r"Remark (\d+)", second) == [str(number) for number in range(100, 200)]
    assert second.endswith("30 more comments. Continue with page=3.]")


async def test_a_comment_after_a_full_page_is_not_missed(client, repo):
    for _ in range(100):
        repo.add_comment(ISSUE, "Early")
    await call(client, "issue_read", **ONE, method="get_comments")
    await call(client, "add_issue_comment", **ONE, body="Late", reaction="eyes")
    assert (await call(client, "issue_read", **ONE, method="get_comments")).endswith("Late")


async def test_an_update_sends_only_what_was_given(client, hub, repo):
    await call(client, "issue_write", **ONE, method="update", title="New", milestone=1, type="Bug")
    assert json.loads(hub.log[-1].request.body) == {"title": "New", "milestone": 1, "type": "Bug"}
    assert "bug" in await call(client, "issue_read", **ONE, method="get_labels")
    cleared = await call(client, "issue_write", **ONE, method="update", labels=[], type="")
    assert "Not applied" not in cleared
    assert (repo.issues[ISSUE]["labels"], repo.issues[ISSUE]["type"]) == ([], None)
    assert "something to change" in await refused(client, "issue_write", **ONE, method="update")
    assert "title is required" in await refused(client, "issue_write", **HERE, method="create")


async def test_what_is_dropped_without_push_access_is_told(client, repo):
    repo.pushers.clear()
    asked = {"title": "T", "labels": ["ui"], "assignees": ["bob"], "milestone": 1}
    made = await call(client, "issue_write", **HERE, method="create", **asked)
    assert "[Not applied: labels ui; assignees bob; milestone." in made
    kept = await call(client, "issue_write", **ONE, method="update", labels=[])
    assert "Not applied: removing labels bug" in kept


async def test_closing_as_a_duplicate(client, hub, repo):
    made = await call(client, "issue_write", **HERE, method="create", title="T", duplicate_of=ISSUE)
    assert made.startswith("Created #3 T (closed (duplicate))")
    assert json.loads(hub.log[-1].request.body)["duplicate_issue_id"] == repo.issues[ISSUE]["id"]


async def test_custom_fields(client):
    async def change(check, **field):
        return await check(client, "issue_write", **ONE, method="update", issue_fields=[field])

    assert "High" in await call(client, "list_issue_fields", owner="o")
    await change(call, field_name="priority", field_option_name="High")
    assert "fields: Priority=High" in await call(client, "issue_read", **ONE)
    await change(call, field_name="Priority", delete=True)
    assert "fields" not in await call(client, "issue_read", **ONE)
    assert "Did you mean" in await change(refused, field_name="Priorty", value=1)


async def test_sub_issues(client, repo):
    first, second = (repo.add_issue(title)["id"] for title in ("First", "Second"))
    for child in (first, second):
        await call(client, "sub_issue_write", **ONE, method="add", sub_issue_id=child)
    moved = {"method": "reprioritize", "sub_issue_id": second, "before_id": first}
    await call(client, "sub_issue_write", **ONE, **moved)
    listed = await call(client, "issue_read", **ONE, method="get_sub_issues")
    assert re.findall(r"\|(\d{10})", listed) == [str(second), str(first)]
    child = HERE | {"issue_number": 3, "method": "get_parent"}
    assert "o/a#1|" in await call(client, "issue_read", **child)
    await call(client, "sub_issue_write", **ONE, method="remove", sub_issue_id=first)
    assert await call(client, "issue_read", **child) == "No parent."
    assert "Not found" in await refused(client, "issue_read", **child | {"issue_number": 99})


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("get_me", {}, "login: octo\nname: Octo Cat"),
        ("get_teams", {}, "o|core|Core"),
        ("get_teams", {"user": "alice"}, "o|core|Core"),
        ("get_teams", {"user": "carol"}, "No teams."),
        ("get_team_members", {"org": "o", "team_slug": "core"}, "octo\nalice"),
        ("list_repository_collaborators", HERE, "bob|write"),
        ("list_issue_types", {"owner": "o"}, "Bug"),
        ("list_issue_types", HERE, "Task"),
        ("get_label", HERE | {"name": "needs triage"}, "needs triage|ededed"),
        ("create_repository", {"name": "new"}, "Created octo/new (private)"),
        ("fork_repository", HERE | {"organization": "p"}, "making the fork p/a"),
        ("search_users", {"query": "dana"}, "login\ndana"),
        ("search_commits", {"query": "Start"}, "|octo|Start"),
        ("search_code", {"query": "Hello"}, "o/a|README.md|Hello."),
        ("search_repositories", {"query": "o/a", "minimal_output": False}, "o/a|main"),
        ("search_issues", HERE | {"query": "crash"}, "\n#1|open|Crash on start"),
        ("search_issues", {"query": "Spell"}, "No issues."),
        ("search_pull_requests", {"query": "author:@me"}, "\no/a#2|open"),
    ],
)
async def test_short_answers(client, tool, arguments, expected):
    assert expected in await call(client, tool, **arguments)


async def test_a_search_tells_of_its_limits(client, hub, repo):
    for _ in range(1_100):
        repo.add_issue("Many")
    hub.search_times_out = True
    first = await call(client, "search_issues", query="many")
    assert all(part in first for part in ("1,100 in all", "first 1,000", "incomplete", "page=2"))
    assert "page=" not in await call(client, "search_issues", query="many", page=10, perPage=500)


async def test_notifications(client, hub, repo):
    subject = {"title": "Crash", "type": "Issue", "url": f"{repo.url}/issues/1"}
    common = {"repository": repo.shape(), "subject": subject, "reason": "mention", "unread": True}
    hub.notifications += [common | {"id": "7"}, common | {"id": "8"}]
    assert "7|o/a#1|Issue|Crash|mention" in await call(client, "list_notifications")
    await call(client, "dismiss_notification", threadID=7, state="done")
    assert "7|" not in await call(client, "list_notifications", **HERE)
    assert "8|o/a#1" in await call(client, "get_notification_details", notificationID="8")
    await call(client, "mark_all_notifications_read", lastReadAt="2027-01-02")
    assert await call(client, "list_notifications") == "No notifications."
    assert "8|" in await call(client, "list_notifications", filter="include_read_notifications")
    await call(client, "manage_notification_subscription", notificationID="8", action="ignore")
    assert json.loads(hub.log[-1].request.body) == {"ignored": True}
    await call(client, "manage_repository_notification_subscription", **HERE, action="delete")
    assert hub.writes[-1] == "DELETE /repos/o/a/subscription"


@pytest.mark.parametrize(("others", "is_cleared"), [({}, True), ({"body": None}, False)])
async def test_null_clears_the_type_unless_the_host_pads_with_it(client, repo, others, is_cleared):
    await call(client, "issue_write", **ONE, method="update", type="Bug")
    await call(client, "issue_write", **ONE, method="update", title="New", type=None, **others)
    assert (repo.issues[ISSUE]["type"] is None) == is_cleared


async def test_an_empty_cursor_is_the_start(client):
    assert "#1|" in await call(client, "list_issues", **HERE, after="")


async def test_values_as_people_write_them(client, repo):
    change = {"state": "CLOSED", "state_reason": "NOT_PLANNED", "assignees": ["@alice", "@me"]}
    change["issue_fields"] = [{"field_name": "Priority", "value": True}]
    shown = await call(client, "issue_write", **HERE, method="update", issue_number="#1", **change)
    assert shown.endswith("assignees: alice, octo; fields: Priority=true")
    assert repo.issues[ISSUE]["state_reason"] == "not_planned"


async def test_a_field_that_a_list_lacks_is_no_blank_value(client):
    shown = await call(client, "list_pull_requests", **HERE, fields=["number", "additions", "x"])
    assert shown == "number\n2\n[Empty, or not in GitHub's list: additions, x.]"
