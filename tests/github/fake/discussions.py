"""The GraphQL operations for discussions, and the ways in which a test fills them."""

from tests.github.fake.state import ME, NOW, ids

CATEGORY = {"id": "DIC_1", "name": "Q&A", "description": None}


def add_discussion(repo, title, by=ME):
    number = len(repo.discussions) + 1
    repo.discussions[number] = {"title": title, "by": by, "comments": [], "answer": None}
    return number


def add_comment(repo, number, body, by=ME, reply_to=None):
    comment = {"id": f"DC_{next(ids)}", "body": body, "by": by, "reply_to": reply_to}
    repo.discussions[number]["comments"].append(comment)
    return comment["id"]


def author(item):
    return item["by"] and {"login": item["by"]}


def with_id(comment_id):
    return comment_id and {"id": comment_id}


def page(nodes, first, after):
    start = int(after or 0)
    more = {"hasNextPage": start + first < len(nodes), "endCursor": str(start + first)}
    return {"pageInfo": more, "nodes": nodes[start : start + first]}


def summary(number, item):
    return {
        "number": number,
        "title": item["title"],
        "closed": False,
        "isAnswered": bool(item["answer"]),
        "updatedAt": NOW,
        "author": author(item),
        "category": {"name": CATEGORY["name"]},
    }


def categories(_hub, _operation, **_variables):
    return {"discussionCategories": {"nodes": [CATEGORY]}}


def discussions(hub, _operation, owner, name, first, after, **_order_and_category):
    listed = hub.named(owner, name).discussions.items()
    return {"discussions": page([summary(*each) for each in listed], first, after)}


def discussion(hub, _operation, owner, name, number, **paging):
    repo = hub.named(owner, name)
    item = repo.discussions[number]
    if paging:
        return {"discussion": {"comments": comments(item, **paging)}}
    details = {"id": f"{repo.name}#{number}", "url": repo.url, "body": f"About {item['title']}"}
    details |= {
        "answer": with_id(item["answer"]),
        "comments": {"totalCount": len(item["comments"])},
    }
    return {"discussion": summary(number, item) | details}


def comments(item, first, after, withReplies):
    def shape(comment):
        common = {"id": comment["id"], "body": comment["body"], "createdAt": NOW}
        return common | {"isAnswer": item["answer"] == comment["id"], "author": author(comment)}

    def with_replies(comment):
        nodes = [shape(each) for each in item["comments"] if each["reply_to"] == comment["id"]]
        replies = {"totalCount": len(nodes)} | ({"nodes": nodes} if withReplies else {})
        return shape(comment) | {"replies": replies}

    return page([with_replies(c) for c in item["comments"] if not c["reply_to"]], first, after)


def find(hub, comment_id):
    return next(
        (repo, number, comment)
        for repo in hub.repos.values()
        for number, item in repo.discussions.items()
        for comment in item["comments"]
        if comment["id"] == comment_id
    )


def node(hub, _operation, **variables):
    repo, number, comment = find(hub, variables["id"])
    where = {"number": number, "answer": with_id(repo.discussions[number]["answer"])}
    return {
        "body": comment["body"],
        "author": author(comment),
        "replyTo": with_id(comment["reply_to"]),
        "discussion": where | {"repository": {"nameWithOwner": repo.name}},
    }


def add(hub, _operation, **variables):
    new = variables["input"]
    name, _, number = new["discussionId"].partition("#")
    made = add_comment(hub.repos[name], int(number), new["body"], reply_to=new.get("replyToId"))
    return {"comment": {"id": made, "url": f"{hub.url}/{made}"}}


def change(hub, operation, **variables):
    repo, number, comment = find(hub, variables["id"])
    if operation.startswith("update"):
        comment["body"] = variables["body"]
    elif operation.startswith("delete"):
        repo.discussions[number]["comments"].remove(comment)
    else:
        repo.discussions[number]["answer"] = comment["id"] if operation.startswith("mark") else None
    return {"clientMutationId": None}


OPERATIONS = {
    "discussionCategories": categories,
    "discussions": discussions,
    "discussion": discussion,
    "node": node,
    "addDiscussionComment": add,
    "updateDiscussionComment": change,
    "deleteDiscussionComment": change,
    "markDiscussionCommentAsAnswer": change,
    "unmarkDiscussionCommentAsAnswer": change,
}
