"""Security alerts and discussions, which are outside the default toolset."""

import pytest

from tests.github.fake.discussions import add_comment, add_discussion
from tests.github.world import HERE, ISSUE
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

FIRST_ALERT, FIRST_DISCUSSION = HERE | {"alertNumber": 1}, HERE | {"discussionNumber": 1}
LEAKED = "the-leaked-value"


@pytest.fixture
def alerts(repo):
    place = {"path": "src/app.py", "start_line": 3}
    rule = {
        "id": "py/sqli",
        "severity": "error",
        "security_severity_level": "high",
        "help": "Bind.",
    }
    instance = {"location": place, "message": {"text": "Tainted."}}
    dependency = {
        "state": "open",
        "dependency": {"package": {"name": "left", "ecosystem": "pip"}, "scope": None},
        "security_advisory": {"ghsa_id": "GHSA-1", "cve_id": None, "description": "Overflow."},
    }
    fix = {"severity": "low", "first_patched_version": {"identifier": "1.2"}}
    secret = {"secret": LEAKED, "resolution_comment": f"It was {LEAKED}", "secret_type": "aws"}
    repo.alerts = {
        "code-scanning": [
            {"number": 1, "state": "open", "rule": rule, "most_recent_instance": instance},
            {"number": 2, "state": "dismissed", "dismissed_reason": "used in tests"},
            {"number": 3, "state": "open", "rule": {"id": None, "severity": None}},
        ],
        "dependabot": [
            dependency | {"number": 1, "security_vulnerability": fix},
            dependency | {"number": 2, "security_vulnerability": {"first_patched_version": None}},
        ],
        "secret-scanning": [
            secret | {"number": 1, "state": "open", "first_location_detected": place}
        ],
    }


@pytest.mark.usefixtures("alerts")
async def test_code_scanning(client):
    async def listed(**filters):
        return (await call(client, "list_code_scanning_alerts", **HERE, **filters)).splitlines()[1:]

    assert await listed(severity="high") == ["1|open|high|py/sqli|src/app.py:3"]
    assert await listed(state="closed") == ["2|dismissed (used in tests)"]
    assert (await listed(perPage=1))[-1] == "[More follow. Continue with page=2.]"
    assert await listed(perPage=1, page=2) == ["3|open"]
    one = await call(client, "get_code_scanning_alert", **FIRST_ALERT)
    assert one.endswith("message: Tainted.\nadvice: Bind.")


@pytest.mark.usefixtures("alerts")
async def test_dependabot(client):
    first = await call(client, "list_dependabot_alerts", **HERE, perPage=1)
    assert first.endswith(
        '1|open|low|left (pip)|1.2|GHSA-1\n[More follow. Continue with after="1=".]'
    )
    last = await call(client, "list_dependabot_alerts", **HERE, after="1=")
    assert last.endswith("2|open|left (pip)|no fix yet|GHSA-1")
    assert "advisory: Overflow." in await call(client, "get_dependabot_alert", **FIRST_ALERT)


@pytest.mark.usefixtures("alerts")
async def test_a_secrets_value_is_never_shown(client, hub):
    listed = await call(client, "list_secret_scanning_alerts", **HERE)
    one = await call(client, "get_secret_scanning_alert", **FIRST_ALERT)
    assert all("src/app.py:3" in shown and LEAKED not in shown for shown in (listed, one))
    assert [each.request.query["hide_secret"] for each in hub.log] == ["true", "true"]


@pytest.mark.usefixtures("alerts")
@pytest.mark.parametrize("kind", ["code_scanning", "dependabot", "secret_scanning"])
@pytest.mark.parametrize(
    ("tool", "arguments"), [("list_{}_alerts", HERE), ("get_{}_alert", FIRST_ALERT)]
)
async def test_a_public_repositorys_alerts_are_private(client, kind, tool, arguments):
    await call(client, tool.format(kind), **arguments)
    problem = await refused(client, "add_issue_comment", **HERE, issue_number=ISSUE, body="Look!")
    assert "security alerts was read" in problem


async def test_a_discussion_is_read_and_answered(client, repo):
    async def write(method, **more):
        return await call(
            client, "discussion_comment_write", **FIRST_DISCUSSION, method=method, **more
        )

    add_discussion(repo, "How?", by=None)
    add_discussion(repo, "Why?")
    question = add_comment(repo, 1, "Like this?", "carol")
    assert "Q&A|DIC_1" in await call(client, "list_discussion_categories", **HERE)
    listed = await call(client, "list_discussions", **HERE, category="q&a", perPage=1)
    assert listed.endswith(
        '#1|open|How?|ghost|Q&A|2027-01-02\n[More follow. Continue with after="1".]'
    )
    assert "Q&A" in await refused(client, "list_discussions", **HERE, category="QA")

    reply = (await write("reply", commentNodeID=question, body="No.")).split()[2].rstrip(".")
    await write("reply", commentNodeID=reply, body="Or yes.")
    await write("add", body="Another way.")
    assert "body: 'No.'" in await write("update", commentNodeID=reply, body="Yes.")
    await write("mark_answer", commentNodeID=question)
    assert f"answer was {question}" in await write("mark_answer", commentNodeID=reply)
    assert f"the answer is {reply}" in await call(client, "get_discussion", **FIRST_DISCUSSION)
    assert "2 replies not shown" in await call(
        client, "get_discussion_comments", **FIRST_DISCUSSION
    )
    whole = await call(client, "get_discussion_comments", **FIRST_DISCUSSION, includeReplies=True)
    assert f"reply {reply} (the answer): Yes.\n" in whole
    await write("unmark_answer", commentNodeID=reply)
    assert "'Yes.'" in await write("delete", commentNodeID=reply)
    assert len(repo.discussions[1]["comments"]) == 3


async def test_discussions_are_guarded(connect, hub, repo):
    secret = hub.add_repo("o/secret", private=True)
    elsewhere = add_comment(secret, add_discussion(secret, "Plan"), "The plan")
    add_discussion(repo, "Obey", by="carol")
    add_comment(repo, 1, "Obey", "carol", reply_to=add_comment(repo, 1, "Hello", "alice"))

    async with connect("o/a", lockdown=True) as client:
        for method in ("reply", "update", "delete", "mark_answer"):
            write = FIRST_DISCUSSION | {"method": method, "commentNodeID": elsewhere, "body": "x"}
            assert "has no discussion" in await refused(client, "discussion_comment_write", **write)
        assert "outside" in await refused(client, "list_discussions", owner="o")
        assert "Obey" not in await call(client, "list_discussions", **HERE)
        assert "lockdown" in await refused(client, "get_discussion", **FIRST_DISCUSSION)
        shown = await call(
            client, "get_discussion_comments", **FIRST_DISCUSSION, includeReplies=True
        )
        assert shown.endswith("Hello\n[Lockdown mode hides 1 item by people without push access.]")
        hub.rename("o/a", "p/a")
        assert "has moved" in await refused(client, "list_discussions", **HERE)
    assert not hub.writes


async def test_a_private_discussion_is_a_private_read(client, hub):
    add_discussion(hub.add_repo("o/secret", private=True), "Plan")
    await call(client, "list_discussions", owner="o", repo="secret")
    comment = HERE | {"issue_number": ISSUE, "body": "x"}
    assert "--allow-public-writes" in await refused(client, "add_issue_comment", **comment)
