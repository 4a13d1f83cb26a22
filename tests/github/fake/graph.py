"""The few GraphQL operations that the server has."""

import base64
import re

from tests.github.fake import discussions
from tests.github.fake.hub import Refusal, route


def thread_shape(pull, first):
    return {
        "id": f"PRRT_{first['id']}",
        "isResolved": first["id"] in pull["_resolved"],
        "isOutdated": False,
        "comments": {"nodes": [{"id": first["node_id"], "fullDatabaseId": str(first["id"])}]},
    }


def every_pull(hub):
    return ((repo, pull) for repo in hub.repos.values() for pull in repo.pulls.values())


def threads(hub, _operation, owner, name, number, after):
    repo = hub.named(owner, name)
    pull, start = repo.pulls[number], int(after or 0)
    firsts = [comment for comment in pull["_comments"] if "in_reply_to_id" not in comment]
    found = {
        "nodes": [thread_shape(pull, first) for first in firsts[start : start + 100]],
        "pageInfo": {"hasNextPage": start + 100 < len(firsts), "endCursor": str(start + 100)},
    }
    return {"pullRequest": {"reviewThreads": found}}


def merge_facts(hub, _operation, owner, name, number):
    repo = hub.named(owner, name)
    return {"pullRequest": repo.pulls[number]["_facts"]}


def resolve(hub, operation, threadId):
    first, resolved = int(threadId.removeprefix("PRRT_")), operation.startswith("resolve")
    pull = next(p for _, p in every_pull(hub) if any(c["id"] == first for c in p["_comments"]))
    (pull["_resolved"].add if resolved else pull["_resolved"].discard)(first)
    return {"thread": {"id": threadId, "isResolved": resolved}}


def set_draft(hub, operation, **variables):
    pull = next(pull for _, pull in every_pull(hub) if pull["node_id"] == variables["id"])
    pull["draft"] = operation.startswith("convert")
    return {"pullRequest": {"isDraft": pull["draft"]}}


def add_thread(hub, _operation, **variables):
    new = variables["input"]
    repo, pull = next(
        (repo, pull)
        for repo, pull in every_pull(hub)
        if any(review["node_id"] == new["pullRequestReviewId"] for review in pull["_reviews"])
    )
    first = repo.add_line_comment(pull["number"], new["body"], new["path"], new.get("line"))
    first["pull_request_review_id"] = int(new["pullRequestReviewId"].removeprefix("PRR_"))
    return {"thread": {"id": f"PRRT_{first['id']}"}}


def create_commit(hub, _operation, **variables):
    new = variables["input"]
    repo = (hub.old_names | hub.repos)[new["branch"]["repositoryNameWithOwner"].lower()]
    branch, changes = new["branch"]["branchName"], new["fileChanges"]
    if repo.git.find(f"refs/heads/{branch}") != new["expectedHeadOid"]:
        raise Refusal(200, "Expected branch to point to another commit.", type="STALE_DATA")
    files = {each["path"]: base64.b64decode(each["contents"]) for each in changes["additions"]}
    files |= {each["path"]: None for each in changes["deletions"]}
    if "workflow" not in hub.scopes and any(p.startswith(".github/workflows/") for p in files):
        raise Refusal(200, "Resource not accessible by personal access token", type="FORBIDDEN")
    # As on GitHub, each file that is written gets the plain mode.
    sha = repo.git.commit(branch, files, "\n\n".join(new["message"].values()))
    repo.signed.add(sha)
    return {"commit": {"oid": sha}}


OPERATIONS = {
    **discussions.OPERATIONS,
    "reviewThreads": threads,
    "reviewDecision": merge_facts,
    "resolveReviewThread": resolve,
    "unresolveReviewThread": resolve,
    "markPullRequestReadyForReview": set_draft,
    "convertPullRequestToDraft": set_draft,
    "addPullRequestReviewThread": add_thread,
    "createCommitOnBranch": create_commit,
}


@route("POST", "/api/graphql")
def graphql(call):
    operation = call.body["query"].partition("{")[2].partition("(")[0].strip()
    try:
        # An operation is known by the first of these names that its document has.
        name = next(word for word in re.findall(r"\w+", call.body["query"]) if word in OPERATIONS)
        result = OPERATIONS[name](call.hub, operation, **call.body["variables"])
    except (KeyError, StopIteration):
        return {"data": None, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve."}]}
    except Refusal as refusal:
        return {"data": None, "errors": [refusal.response.body]}
    return {"data": {operation: result}}
