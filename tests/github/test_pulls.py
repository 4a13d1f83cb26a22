import json
import re

import pytest

from tests.github.world import HERE, PNG, PULL
from tests.support.clients import call, refused
from tests.support.web import Response

pytestmark = pytest.mark.anyio
ONE = HERE | {"pullNumber": PULL}


async def read(client, method="get", **more):
    return await call(client, "pull_request_read", **ONE, method=method, **more)


async def every_page(client, method):
    pages = [await read(client, method)]
    while following := re.search(r"with page=(\d+)\.\]$", pages[-1]):
        pages.append(await read(client, method, page=int(following[1])))
    assert all(len(page.encode()) <= 30_000 and "resume_at" not in page for page in pages)
    return pages


def review(*comments, **more):
    return ONE | {"method": "create", "comments": list(comments), **more}


def on_line(line, **more):
    return {"path": "src/app.py", "line": line, "body": f"About {line}", **more}


async def test_the_whole_picture_in_one_call(client, repo):
    thread = repo.pulls[PULL]["_comments"][1]["id"]
    assert (await read(client)).splitlines()[2:] == [
        f"fix/words -> main; head {repo.head_of(PULL)}",
        "merge: possible, though not all checks have passed",
        "checks: failure (1 success, 1 failure); failed: test; see explain_ci_failure",
        "reviews:",
        "alice approved 2027-01-02",
        "bob requested changes 2027-01-02: Please add a test.",
        "threads: 1 unresolved, 1 resolved",
        f"thread {thread} at src/app.py:10",
        "  -old line",
        "  +new line",
        "bob: Use a constant here.",
        "files: 1 changed, +2 -2, in 1 commit",
        "modified src/app.py +2 -2",
        "body: Fixes #1",
    ]


async def test_each_reviewers_last_verdict_stands(client, repo):
    repo.add_review(PULL, "COMMENTED", "One more thought.", by="alice")
    repo.add_review(PULL, "CHANGES_REQUESTED", by="dana")
    repo.add_review(PULL, "DISMISSED", by="dana")
    repo.git.commit("fix/words", {"test.py": "x\n"})
    repo.add_review(PULL, "APPROVED", by="bob")
    picture = await read(client)
    assert "alice approved 2027-01-02 (on an earlier commit)\nbob approved 2027-01-02\n" in picture
    assert "One more thought." in picture
    assert "requested changes" not in picture


async def test_a_part_that_fails_is_not_passed_off_as_fine(client, hub):
    hub.fault("graphql", Response(403, {"message": "Not accessible"}), times=2)
    hub.fault("check-runs|actions/runs", Response(502), times=6)
    picture = await read(client)
    assert "checks: unknown" in picture
    assert "threads: 2\n" in picture
    assert "[Which threads are resolved is unknown" in picture


async def test_two_hundred_comments_come_unresolved_first(client, repo):
    for number in range(200):
        text = f"Remark {number}. {'Words. ' * 30}"
        repo.add_line_comment(PULL, text, "src/app.py", 10, "bob", resolved=number < 120)
    picture = await read(client)
    assert "threads: 81 unresolved, 121 resolved" in picture
    assert f"[{81 - picture.count('thread 3')} more unresolved" in picture
    pages = await every_page(client, "get_review_comments")
    remarks = [int(number) for number in re.findall(r"Remark (\d+)", "".join(pages))]
    assert remarks == [*range(120, 200), *range(120)]


async def test_a_huge_diff_is_paged_by_file(client, repo):
    files = {f"f{number:03}": f"text of {number}\n" * 20 for number in range(320)}
    files |= {"long": "".join(f"row {number}\n" for number in range(9_000)), "z.png": PNG}
    repo.git.commit("fix/words", files)
    pages = await every_page(client, "get_diff")
    assert all(page.startswith(("diff --git", "[Continued: diff --git a/long")) for page in pages)
    whole = "\n".join(pages)
    assert whole.count("+text of") == 320 * 20
    assert re.findall(r"^\d+\+row (\d+)$", whole, re.MULTILINE) == list(map(str, range(9_000)))
    assert whole.endswith("b/z.png\nnew file\n[GitHub gives no patch. It may be binary.]")
    assert (await read(client, "get_diff", path="src")).count("diff --git") == 1
    assert await read(client, "get_files", path="./src/") == "modified src/app.py +2 -2"
    assert "[273 more files. Continue with method=get_files.]" in await read(client)
    assert len((await read(client, "get_files")).splitlines()) == 323


async def test_every_list_is_read_past_its_first_page(client, repo):
    run = next(iter(repo.runs))
    for number in range(205):
        repo.add_comment(PULL, f"Comment {number}.")
        repo.add_review(PULL, "COMMENTED", f"Review {number}.", by="alice")
        repo.add_job(run, f"Job {number}.", "failure" if number == 204 else "success")
        status = {"context": f"Status {number}.", "state": "error" if number == 204 else "success"}
        repo.statuses.append(status | {"_sha": repo.runs[run]["head_sha"]})
    for method, noun in (
        ("get_comments", "Comment"),
        ("get_reviews", "Review"),
        ("get_check_runs", "Job"),
        ("get_status", "Status"),
    ):
        listed = re.findall(rf"{noun} (\d+)\.", "".join(await every_page(client, method)))
        assert sorted(map(int, listed)) == list(range(205))
    assert "failed: test, Job 204., Status 204.;" in await read(client)
    assert "# Job 204." in await call(client, "explain_ci_failure", **HERE, run_id=run)


async def test_a_long_body_is_one_call_away(client, repo):
    body = repo.issues[PULL]["body"] = "Word " * 1_000 + "end."
    assert (await read(client)).endswith("[1,004 more characters. Continue with method=get_body.]")
    assert await read(client, "get_body") == f"body: {body}"
    fields = await call(client, "list_pull_requests", **HERE, fields=["number", "merged", "head"])
    assert fields == "number|merged|head\n2|false|fix/words"


async def test_a_list_that_github_cuts_says_so(client, repo):
    repo.pulls[PULL]["_detail"]["commits"] = 300
    listed = await read(client, "get_commits")
    assert listed.endswith("|Spell numbers out\n[GitHub lists only 1 of its 300 commits.]")


async def test_one_id_serves_to_read_reply_and_resolve(client, repo):
    thread = re.search(r"thread (\d+)", await read(client))[1]
    await call(client, "add_reply_to_pull_request_comment", **ONE, commentId=thread, body="Done.")
    later = repo.pulls[PULL]["_comments"][-1]["id"]
    answer = {"commentId": later, "body": "Again.", "reaction": "+1"}
    assert thread in await call(client, "add_reply_to_pull_request_comment", **HERE, **answer)
    assert "constant here.\nocto: Done.\nocto: Again." in await read(client)
    for method, given, left in (("resolve", int(thread), 0), ("unresolve", f"PRRT_{thread}", 1)):
        step = {"method": f"{method}_thread", "threadId": given}
        await call(client, "pull_request_review_write", **ONE, **step)
        assert f"threads: {left} unresolved" in await read(client)


async def test_another_pull_requests_thread_is_out_of_reach(client, hub, repo):
    other = repo.add_pull("Other", "fix/words")["number"]
    thread = f"PRRT_{repo.add_line_comment(other, 'x', 'src/app.py', 10)['id']}"
    step = {"method": "resolve_thread", "threadId": thread}
    assert "no thread" in await refused(client, "pull_request_review_write", **ONE, **step)
    assert not hub.writes


async def test_a_review_and_its_comments_are_one_write(client, hub, repo):
    comments = on_line(13, startLine=7), on_line(50, side="left"), on_line(10, startLine=10)
    posted = await call(client, "pull_request_review_write", **review(*comments, event="approve"))
    assert "with 3 comments: approved" in posted
    assert hub.writes == ["POST /repos/o/a/pulls/2/reviews"]
    assert json.loads(hub.log[-1].request.body)["commit_id"] == repo.head_of(PULL)
    assert "at src/app.py:7-13\n" in await read(client)


@pytest.mark.parametrize(
    ("comment", "problem"),
    [
        (
            on_line(999),
            "src/app.py:999 is not within one hunk of the diff. Valid on RIGHT: 7-13, 47-53.",
        ),
        (on_line(14), "7-13, 47-53"),
        (on_line(47, startLine=13), "13-47 is not within one hunk"),
        (on_line(8, startLine=12), "12-8 is not"),
        (on_line(10, path="src/ap.py"), "Did you mean 'src/app.py'?"),
    ],
)
async def test_a_comment_outside_the_diff_posts_nothing(client, hub, comment, problem):
    both = review(on_line(10), comment, event="COMMENT")
    assert problem in await refused(client, "pull_request_review_write", **both)
    assert not hub.writes


async def test_a_pending_review(client, repo):
    assert "pending" in await call(client, "pull_request_review_write", **review())
    repo.git.commit("fix/words", {"src/app.py": "rewritten\n"})  # the review keeps its own commit
    await call(client, "add_comment_to_pending_review", **ONE, **on_line(50), subjectType="LINE")
    assert "47-53" in await refused(client, "add_comment_to_pending_review", **ONE, **on_line(20))
    whole_file = {"path": "src/app.py", "body": "Long.", "subjectType": "FILE"}
    await call(client, "add_comment_to_pending_review", **ONE, **whole_file)
    assert "octo has a pending review" in await read(client)
    submit = ONE | {"method": "submit_pending", "event": "COMMENT"}
    assert "Submitted" in await call(client, "pull_request_review_write", **submit)
    await call(client, "pull_request_review_write", **review())
    await call(client, "pull_request_review_write", **ONE, method="delete_pending")
    assert "no pending review" in await refused(client, "pull_request_review_write", **submit)


async def test_create_and_update(client, repo):
    new = HERE | {"title": "T", "head": "fix/more", "base": "main", "draft": True}
    repo.git.commit("fix/more", {"more": "x"})
    assert "It is #2" in await refused(client, "create_pull_request", **new | {"head": "fix/words"})
    made = await call(client, "create_pull_request", **new, reviewers=["stranger"])
    assert made.startswith("Created #3 T (draft)")
    assert "[No review was requested" in made
    change = {"pullNumber": 3, "title": "U", "draft": False, "reviewers": ["bob", "o/core"]}
    updated = await call(client, "update_pull_request", **HERE, **change)
    assert updated.startswith("Updated #3 U (open)")
    assert updated.endswith("review requested: bob, core\n[The title was 'T'.]")
    assert "(draft)" in await call(client, "update_pull_request", **ONE, draft=True)
    assert [pull["draft"] for pull in repo.pulls.values()] == [True, False]
    assert "head invalid" in await refused(client, "create_pull_request", **new | {"head": "no"})
    assert await call(client, "list_pull_requests", **HERE, head="no") == "No pull requests."
    assert "background" in await call(client, "update_pull_request_branch", **ONE)


async def test_a_short_sha_is_written_out(client, hub, repo):
    head = repo.head_of(PULL)
    await call(client, "update_pull_request_branch", **ONE, expectedHeadSha=head[:7])
    assert json.loads(hub.log[-1].request.body) == {"expected_head_sha": head}
    review = {"method": "create", "event": "COMMENT", "body": "Fine.", "commitID": head[:7]}
    await call(client, "pull_request_review_write", **ONE, **review)
    assert json.loads(hub.log[-1].request.body)["commit_id"] == head


async def test_only_the_head_that_was_seen_is_merged(client, hub, repo):
    seen = repo.head_of(PULL)
    hub.fault("PUT .*/merge", lambda: repo.git.commit("fix/words", {"late": "x"}))
    assert "was modified" in await refused(client, "merge_pull_request", **ONE)
    assert "newer head" in await refused(client, "merge_pull_request", **ONE, expectedHeadSha=seen)
    merged = await call(client, "merge_pull_request", **ONE, merge_method="merge")
    assert merged == f"Merged #2 as {repo.git.find('main')}."
    assert "#2|merged|" in await call(client, "list_pull_requests", **HERE, state="closed")
    assert "already merged" in await refused(client, "merge_pull_request", **ONE)


@pytest.mark.parametrize("method", ["get", "get_diff"])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("merge_pull_request", ONE),
        ("pull_request_review_write", review(event="APPROVE")),
        ("pull_request_review_write", review(on_line(10), event="COMMENT")),
    ],
)
async def test_what_others_pushed_is_read_before_a_merge_or_a_review(
    client, repo, method, tool, arguments
):
    async def push(path):
        files = [{"path": path, "content": "x"}]
        await call(client, "push_files", **HERE, branch="fix/words", message="m", files=files)

    await read(client, method)
    repo.git.commit("fix/words", {"late": "x"})
    await push("on top of theirs")
    await read(client, "get_status")
    assert f"newer head, {repo.head_of(PULL)}" in await refused(client, tool, **arguments)
    await read(client, method)
    await push("one")
    await push("two")
    await call(client, tool, **arguments)


async def test_a_head_that_is_named_needs_no_reading(client, repo):
    await read(client)
    old, new = repo.head_of(PULL), repo.git.commit("fix/words", {"src/app.py": "rewritten\n"})
    await call(client, "pull_request_review_write", **review(on_line(50), commitID=old[:8]))
    assert "Merged" in await call(client, "merge_pull_request", **ONE, expectedHeadSha=new)


async def test_a_merge_queue_is_joined(client, repo):
    repo.has_merge_queue = True
    assert "is not merged yet" in await call(client, "merge_pull_request", **ONE)
