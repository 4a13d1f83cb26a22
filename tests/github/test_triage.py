"""Labels, milestones, edits and searches. No write loses anything in silence."""

import pytest

from tests.github.world import HERE, ISSUE, PULL
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

UPDATE = HERE | {"method": "update", "issue_number": ISSUE}
TASKS = "<!-- keep -->\r\n- [ ] one\u200b\r\n- [ ] two\r\n"
TICK = [{"oldText": "- [ ] two", "newText": "- [x] two"}]


async def test_label_and_assign_in_one_call(client, hub, repo):
    hub.fault("POST .*labels", lambda: repo.issues[ISSUE]["labels"].append({"name": "meanwhile"}))
    change = {"add_labels": ["area/ui"], "add_assignees": "@me", "milestone": "spring 2027"}
    shown = await call(client, "issue_write", **UPDATE, **change)
    assert shown.endswith(
        "labels: bug, meanwhile, area/ui; assignees: octo; milestone: Spring 2027"
    )

    change = {"remove_labels": ["BUG", "absent"], "remove_assignees": ["octo"], "milestone": "none"}
    shown = await call(client, "issue_write", **UPDATE, **change)
    assert shown.endswith(
        "[Removed labels: bug. Removed assignees: octo. The milestone was 'Spring 2027'.]"
    )


async def test_what_cannot_be_added_is_told(client, repo):
    shown = await call(client, "issue_write", **UPDATE, add_assignees=["stranger"])
    assert "Not applied: assignees stranger" in shown
    assert "'Spring 2027'" in await refused(client, "issue_write", **UPDATE, milestone="Spring 27")
    repo.pushers.clear()
    assert "403" in await refused(client, "issue_write", **UPDATE, add_labels=["ui"])
    made = await call(client, "issue_write", **HERE, method="create", title="T", add_labels=["ui"])
    assert made.startswith("Created #3")
    assert "The labels were not added" in made


async def test_what_is_replaced_is_named(client):
    shown = await call(client, "issue_write", **UPDATE, labels=["needs-info"], title="T", body="B")
    assert shown.endswith(
        "[Removed labels: bug. The title was 'Crash on start'."
        " Replaced 1 line of the body: 'It returns Promise<string> & fails.'.]"
    )


async def test_issues_by_assignee_and_milestone(client, repo):
    repo.add_issue("Other")
    await call(client, "issue_write", **UPDATE, assignees=["octo"], milestone="2")
    for only_first in ({"assignee": "@me"}, {"milestone": "Spring 2027"}, {"milestone": 2}):
        assert (await call(client, "list_issues", **HERE, **only_first)).count("\n#") == 1
    for only_other in ({"assignee": "none"}, {"milestone": "none"}):
        assert "Crash" not in await call(client, "list_issues", **HERE, **only_other)


@pytest.mark.parametrize("tool", ["issue_write", "update_pull_request", "update_issue_comment"])
async def test_one_box_is_ticked_and_nothing_else_changes(connect, client, repo, tool):
    comment = repo.add_comment(ISSUE, "")
    item, which = {
        "issue_write": (repo.issues[ISSUE], UPDATE),
        "update_pull_request": (repo.issues[PULL], HERE | {"pullNumber": PULL}),
        "update_issue_comment": (comment, HERE | {"comment_id": comment["id"]}),
    }[tool]
    item.update(body=TASKS, user={"login": "carol"})
    assert "Replaced 1 line of the body: '- [ ] two'" in await call(
        client, tool, **which, edits=TICK
    )
    assert item["body"] == TASKS.replace("[ ] two", "[x] two")

    assert "not in" in await refused(client, tool, **which, edits=TICK)
    assert "not both" in await refused(client, tool, **which, edits=TICK, body="B")
    cut = "Start\n[9 more characters. Continue with method=get_body.]"
    assert "was cut" in await refused(client, tool, **which, body=cut)
    cut_edit = [{"oldText": "two", "newText": cut}]
    assert "was cut" in await refused(client, tool, **which, edits=cut_edit)

    async with connect(lockdown=True) as locked:
        assert "lockdown" in await refused(locked, tool, **which, edits=TICK)
        assert "two" not in await call(locked, tool, **which, body="B")


async def test_a_body_that_was_read_in_part_is_not_written_back(client, repo):
    whole = "".join(f"Step {number} of the plan.\r\n" for number in range(300))
    comment = repo.add_comment(PULL, whole)
    repo.issues[PULL]["body"] = whole
    pull = HERE | {"pullNumber": PULL}
    _, cut_comment, _, cut_body, _ = (await call(client, "pull_request_read", **pull)).split('"""')
    for tool, which, cut in (
        ("update_pull_request", pull, cut_body),
        ("update_issue_comment", HERE | {"comment_id": comment["id"]}, cut_comment),
    ):
        assert "would lose" in await refused(client, tool, **which, body=f"First.{cut}Last.")
        await call(client, tool, **which, body=whole.replace("Step 299", "The end"))
        await call(client, tool, **which, body="Another plan.")


async def test_a_body_that_was_read_whole_is_written_back_unchanged(client, repo):
    body = "It's <style> &amp; `ptr<int>`\n<!-- keep -->\n[Fixed in 1.2.]\n\\[Escaped.]"
    repo.issues[ISSUE]["body"] = body
    shown = await call(client, "issue_read", **HERE, issue_number=ISSUE)
    await call(client, "issue_write", **UPDATE, body=shown.split('"""')[1].strip())
    assert repo.issues[ISSUE]["body"] == body


async def test_labels_are_listed_and_written(client, repo):
    async def write(method, name, **more):
        return await call(client, "label_write", **HERE, method=method, name=name, **more)

    assert (await write("create", "bg", color="#ff0000")).endswith("bg|ff0000")
    renamed = await write("update", "bg", new_name="bug", color="00ff00")
    assert renamed.endswith("[The name was 'bg'. The color was 'ff0000'.]")
    assert await call(client, "list_label", **HERE) == "name|color\nneeds triage|ededed\nbug|00ff00"
    assert (await write("delete", "bug")).endswith("bug|00ff00\n[It was on #1.]")
    assert len(repo.labels) == 1


async def test_a_review_begun_in_the_browser_is_shown_before_it_is_deleted(client, hub, repo):
    review = repo.add_review(PULL, "PENDING", "An hour's work")
    repo.add_line_comment(PULL, "Racy.", "src/app.py", 10, pull_request_review_id=review["id"])
    delete = HERE | {"pullNumber": PULL, "method": "delete_pending"}
    problem = await refused(client, "pull_request_review_write", **delete)
    assert "Summary: An hour's work\nsrc/app.py: Racy." in problem
    assert not hub.writes
    assert "with 1 comment" in await call(client, "pull_request_review_write", **delete)

    comments = [{"path": "src/app.py", "line": 10, "body": "Mine."}]
    await call(
        client, "pull_request_review_write", **delete | {"method": "create"}, comments=comments
    )
    await call(
        client,
        "add_comment_to_pending_review",
        **HERE,
        pullNumber=PULL,
        **comments[0] | {"body": "Too."},
    )
    assert "with 2 comments" in await call(client, "pull_request_review_write", **delete)


async def test_people_come_before_bots(client, repo):
    repo.add_comment(PULL, "Do not merge.", "alice")["author_association"] = "MEMBER"
    for number in range(3):
        repo.add_comment(PULL, f"<!-- {'x' * 2_000} -->\nCoverage {number}", "cover[bot]")
    picture = await call(client, "pull_request_read", **HERE, pullNumber=PULL)
    assert picture.index("(member): Do not merge.") < picture.index(": Coverage 2")
    assert "xx" not in picture

    for _ in range(5):
        repo.add_comment(PULL, "+1", "carol")
    assert "Do not merge." in await call(client, "pull_request_read", **HERE, pullNumber=PULL)


@pytest.mark.usefixtures("repo")
@pytest.mark.parametrize(
    ("allowed", "arguments", "sent"),
    [
        (
            (),
            HERE | {"query": "label:bug OR label:x"},
            "( label:bug OR label:x ) is:issue repo:o/a",
        ),
        (("o/a", "p/*"), {"query": "a OR b"}, "( a OR b ) is:issue (repo:o/a OR user:p)"),
        ((), {"query": 'repo:o/a "x OR y" repo:o/b'}, '"x OR y" is:issue (repo:o/a OR repo:o/b)'),
        (("o/*",), HERE | {"query": "crash"}, "crash is:issue repo:o/a"),
    ],
)
async def test_an_or_cannot_escape_the_scope_of_a_search(connect, hub, allowed, arguments, sent):
    async with connect(*allowed) as client:
        await call(client, "search_issues", **arguments)
    query = hub.log[0].request.query
    assert (query["q"], query["advanced_search"]) == (sent, "true")
