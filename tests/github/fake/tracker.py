"""Issues, pull requests and reviews."""

import re

from tests.github.fake.code import commit_shape
from tests.github.fake.hub import Refusal, found, route
from tests.github.fake.state import ME, NOW, ids, user
from tests.support.web import Response

SHARED = (
    "title",
    "body",
    "state",
    "user",
    "labels",
    "assignees",
    "created_at",
    "updated_at",
    "html_url",
)
REVIEW_STATES = {
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
    "COMMENT": "COMMENTED",
    None: "PENDING",
}


def issue_shape(repo, issue):
    return issue | {"comments": len(issue["_comments"]), "repository_url": repo.url}


def issue_of(call, number):
    return found(call.repo.issues.get(int(number)))


def pull_of(call, number):
    return found(call.repo.pulls.get(int(number)))


def pull_shape(repo, pull, heads=None):
    heads = heads or repo.git.refs("refs/heads")
    issue, shape = repo.issues[pull["number"]], {}
    for end in ("head", "base"):
        name = pull[f"_{end}"]
        shape[end] = {"ref": name, "sha": heads[name], "repo": repo.shape()}
    shape |= {"url": f"{repo.url}/pulls/{pull['number']}"} | issue["pull_request"]
    return pull | {name: issue[name] for name in SHARED} | shape


def files_of(repo, pull):
    head = pull["_head"]
    return repo.changes(repo.git.text("merge-base", pull["_base"], head), head)


def commits_of(repo, pull):
    return repo.git.text("rev-list", "--reverse", f"{pull['_base']}..{pull['_head']}").split()


def in_state(call, item):
    return call.query.get("state", "open") in ("all", item["state"])


@route("GET", "~/issues")
def issues(call):
    wanted = set(filter(None, call.query.get("labels", "").split(",")))
    listed = [
        issue_shape(call.repo, issue)
        for issue in call.repo.issues.values()
        if in_state(call, issue) and wanted <= {label["name"] for label in issue["labels"]}
    ]
    if login := call.query.get("assignee"):
        listed = [i for i in listed if login in ([a["login"] for a in i["assignees"]] or ["none"])]
    if number := call.query.get("milestone"):
        listed = [
            i for i in listed if str((i.get("milestone") or {}).get("number", "none")) == number
        ]
    return call.page(listed if call.query.get("direction") == "asc" else listed[::-1])


@route("GET", "~/issues/#")
def issue(call, number):
    return issue_shape(call.repo, issue_of(call, number))


@route("POST", "~/issues")
def create_issue(call):
    return Response(201, update_issue(call, call.repo.add_issue("")["number"]))


@route("PATCH", "~/issues/#")
def update_issue(call, number):
    item, body = issue_of(call, number), call.body
    item |= {key: body[key] for key in ("title", "body", "state", "state_reason") if key in body}
    if ME in call.repo.pushers:  # otherwise GitHub drops these, and says nothing
        if "labels" in body:
            item["labels"] = [{"name": name} for name in body["labels"]]
        if "assignees" in body:
            item["assignees"] = [user(n) for n in body["assignees"] if n in call.repo.pushers]
        if "milestone" in body:
            item["milestone"] = body["milestone"] and call.repo.milestones[body["milestone"] - 1]
        if "type" in body:
            item["type"] = body["type"] and {"name": body["type"]}
    return issue(call, number)


@route("GET", "~/issues/#/(comments|labels)")
def issue_part(call, number, part):
    return call.page(issue_of(call, number)["_comments" if part == "comments" else part])


@route("POST", "~/issues/#/comments")
def comment(call, number):
    return Response(201, call.repo.add_comment(issue_of(call, number)["number"], call.body["body"]))


@route("GET", "~/issues/comments/#")
@route("PATCH", "~/issues/comments/#")
def one_comment(call, comment_id):
    comments = (each for item in call.repo.issues.values() for each in item["_comments"])
    item = found(next((each for each in comments if each["id"] == int(comment_id)), None))
    item.update(call.body)
    return item


@route("POST", "~/issues/#/labels")
def add_labels(call, number):
    if ME not in call.repo.pushers:
        raise Refusal(403, "Must have admin rights to Repository.")
    labels = issue_of(call, number)["labels"]
    labels += [{"name": name} for name in call.body["labels"] if {"name": name} not in labels]
    return labels


@route("DELETE", "~/issues/#/labels/*")
def remove_label(call, number, name):
    labels = issue_of(call, number)["labels"]
    labels.remove(found(next((each for each in labels if each["name"] == name), None)))
    return labels


@route("POST", "~/issues/#/assignees")
@route("DELETE", "~/issues/#/assignees")
def change_assignees(call, number):
    item, named = issue_of(call, number), call.body["assignees"]
    item["assignees"] = [each for each in item["assignees"] if each["login"] not in named]
    if call.request.method == "DELETE":
        return issue(call, number)
    item["assignees"] += [user(login) for login in named if login in call.repo.pushers]
    return Response(201, issue(call, number))


@route("GET", "~/(labels|milestones)")
def definitions(call, kind):
    return call.page(getattr(call.repo, kind))


@route("POST", "~/labels")
def create_label(call):
    call.repo.labels.append(call.body)
    return Response(201, call.body)


@route("GET", "~/labels/*")
@route("PATCH", "~/labels/*")
@route("DELETE", "~/labels/*")
def label(call, name):
    item = found(next((each for each in call.repo.labels if each["name"] == name), None))
    if call.request.method == "DELETE":
        call.repo.labels.remove(item)
        return Response(204)
    item.update({key.removeprefix("new_"): value for key, value in call.body.items()})
    return item


@route("POST", "~/(?:issues|issues/comments|pulls/comments)/#/reactions")
def react(call, _):
    return Response(201, {"id": next(ids), "content": call.body["content"]})


@route("GET", "~/issues/#/sub_issues")
def sub_issues(call, number):
    return call.page([issue_shape(*child) for child in issue_of(call, number)["_children"]])


@route("POST", "~/issues/#/sub_issues")
@route("DELETE", "~/issues/#/sub_issue")
@route("PATCH", "~/issues/#/sub_issues/priority")
def change_sub_issues(call, number):
    everywhere = ((r, each) for r in call.hub.repos.values() for each in r.issues.values())
    child = found(next((c for c in everywhere if c[1]["id"] == call.body["sub_issue_id"]), None))
    children = issue_of(call, number)["_children"]
    children[:] = [each for each in children if each[1] is not child[1]]
    if call.request.method != "DELETE":
        children.insert(0 if "before_id" in call.body else len(children), child)
    return Response(201 if call.request.method == "POST" else 200, issue(call, number))


@route("GET", "~/issues/#/parent")
def parent(call, number):
    child = issue_of(call, number)
    parents = (p for p in call.repo.issues.values() if any(c is child for _, c in p["_children"]))
    return issue_shape(call.repo, found(next(parents, None)))


@route("POST", "~/issues/#/issue-field-values")
def set_fields(call, number):
    values = issue_of(call, number)["issue_field_values"] = [
        {"issue_field_id": each["field_id"], "issue_field_name": "Priority", "value": each["value"]}
        for each in call.body["issue_field_values"]
    ]
    return values


@route("DELETE", "~/issues/#/issue-field-values/#")
def remove_field(call, number, _):
    found(issue_of(call, number).pop("issue_field_values", None))
    return Response(204)


@route("GET", "~/pulls")
def pulls(call):
    heads, head = call.repo.git.refs("refs/heads"), call.query.get("head", "").partition(":")[2]
    shapes = (pull_shape(call.repo, pull, heads) for pull in reversed(call.repo.pulls.values()))
    return call.page([s for s in shapes if in_state(call, s) and head in ("", s["head"]["ref"])])


@route("GET", "~/pulls/#")
def pull(call, number):
    item = pull_of(call, number)
    files = files_of(call.repo, item)
    sizes = {name: sum(file[name] for file in files) for name in ("additions", "deletions")}
    sizes |= {"changed_files": len(files), "commits": len(commits_of(call.repo, item))}
    return pull_shape(call.repo, item) | sizes | item["_detail"]


@route("POST", "~/pulls")
def create_pull(call):
    body, heads = call.body, call.repo.git.refs("refs/heads")
    for end in ("head", "base"):
        if body[end] not in heads:
            raise Refusal(422, "Validation Failed", errors=[{"field": end, "code": "invalid"}])
    for other in call.repo.pulls.values():
        is_open = call.repo.issues[other["number"]]["state"] == "open"
        if is_open and (other["_head"], other["_base"]) == (body["head"], body["base"]):
            head = f"{call.repo.name.partition('/')[0]}:{body['head']}"
            cause = {"code": "custom", "message": f"A pull request already exists for {head}."}
            raise Refusal(422, "Validation Failed", errors=[cause])
    made = call.repo.add_pull(
        body["title"], body["head"], body["base"], body.get("draft", False), body=body.get("body")
    )
    return Response(201, pull(call, made["number"]))


@route("PATCH", "~/pulls/#")
def update_pull(call, number):
    update_issue(call, pull_of(call, number)["number"])
    return pull(call, number)


@route("POST", "~/pulls/#/requested_reviewers")
def request_reviews(call, number):
    if not set(call.body.get("reviewers", ())) <= call.repo.pushers:
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    item = pull_of(call, number)
    item["requested_reviewers"] += map(user, call.body.get("reviewers", ()))
    item["requested_teams"] = [{"slug": slug} for slug in call.body.get("team_reviewers", ())]
    return Response(201, pull_shape(call.repo, item))


@route("GET", "~/pulls/#/(files|commits|reviews|comments)")
def pull_part(call, number, part):
    item = pull_of(call, number)
    if part == "commits":
        return call.page([commit_shape(call.repo, c) for c in commits_of(call.repo, item)[:250]])
    return call.page(files_of(call.repo, item)[:3000] if part == "files" else item[f"_{part}"])


@route("PUT", "~/pulls/#/merge")
def merge(call, number):
    item, git = pull_of(call, number), call.repo.git
    if item["number"] in call.repo.stack:
        raise Refusal(403, "Merging stacked PRs via this endpoint is not supported.")
    if call.repo.has_merge_queue:
        raise Refusal(
            405, "Repository rule violations found\n\nChanges must be made through the merge queue"
        )
    if call.body.get("sha") not in (None, git.find(item["_head"])):
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    ends = item["_base"], item["_head"]
    sha = git.commit_tree(git.text("merge-tree", "--write-tree", *ends), ends, "Merge")
    git.run("update-ref", f"refs/heads/{item['_base']}", sha)
    item["_detail"] |= {"merged": True, "merge_commit_sha": sha, "merged_by": user(ME)}
    issue_of(call, number).update(state="closed", pull_request={"merged_at": NOW})
    return {"merged": True, "sha": sha, "message": "Pull Request successfully merged"}


@route("PUT", "~/pulls/#/merge-async")
def merge_in_background(_call, _number):
    return Response(202, {"status": "pending", "details": {"message": "Enqueued.", "uuid": "u-1"}})


@route("GET", "~/pulls/#/merge-async/u-1")
def merge_outcome(call, _number):
    outcomes = call.repo.merge_outcomes
    return outcomes.pop(0) if len(outcomes) > 1 else outcomes[0]


@route("GET", "~/stacks/1")
def stack(call):
    members = (call.repo.issues[number] for number in call.repo.stack)
    return {"pull_requests": [{"number": m["number"], "state": m["state"]} for m in members]}


@route("GET", "~/rules/branches/**")
def rules(call, _branch):
    return call.page(call.repo.rules)


@route("GET", "~/branches/**")
def branch(call, name):
    return {"name": name, "protection": {"required_status_checks": call.repo.protection}}


@route("PUT", "~/pulls/#/update-branch")
def update_branch(_call, _number):
    return Response(202, {"message": "Updating pull request branch."})


def is_in_diff(files, place):
    """Worked out line by line, and not as the server does it."""
    patch = next((f.get("patch", "") for f in files if f["filename"] == place["path"]), "")
    other, group, number = ("+", 1, 0) if place.get("side") == "LEFT" else ("-", 2, 0)
    for line in patch.splitlines():
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            number = int(header[group]) - 1
        elif line[0] not in (other, "\\") and (number := number + 1) == place["line"]:
            return True
    return False


@route("POST", "~/pulls/#/reviews")
def review(call, number):
    item, places = pull_of(call, number), call.body.get("comments", ())
    head = call.body.get("commit_id") or item["_head"]
    files = call.repo.git.changes(call.repo.git.text("merge-base", item["_base"], head), head)
    if not all(is_in_diff(files, place) for place in places):
        raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    state = REVIEW_STATES[call.body.get("event")]
    made = call.repo.add_review(item["number"], state, call.body.get("body", ""))
    for place in places:
        call.repo.add_line_comment(item["number"], **place, pull_request_review_id=made["id"])
    return made


@route("GET", "~/pulls/#/reviews/#/comments")
def review_comments(call, number, review_id):
    comments = pull_of(call, number)["_comments"]
    return call.page([c for c in comments if c.get("pull_request_review_id") == int(review_id)])


@route("POST", "~/pulls/#/reviews/#/events")
@route("DELETE", "~/pulls/#/reviews/#")
def end_pending_review(call, number, review_id):
    listed = pull_of(call, number)["_reviews"]
    pending = found(next((each for each in listed if each["id"] == int(review_id)), None))
    if call.request.method == "DELETE":
        listed.remove(pending)
    else:
        pending.update(state=REVIEW_STATES[call.body["event"]], body=call.body.get("body", ""))
    return pending


@route("GET", "~/pulls/comments/#")
def line_comment(call, comment_id):
    comments = (each for item in call.repo.pulls.values() for each in item["_comments"])
    return found(next((each for each in comments if each["id"] == int(comment_id)), None))


@route("POST", "~/pulls/#/comments/#/replies")
def reply(call, number, comment_id):
    first = line_comment(call, comment_id)
    if "in_reply_to_id" in first:
        raise Refusal(404, "Replies to replies are not supported.")
    place = first["path"], first.get("line")
    added = call.repo.add_line_comment(
        int(number), call.body["body"], *place, in_reply_to_id=first["id"]
    )
    return Response(201, added)
