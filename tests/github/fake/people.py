"""Users, organizations, Apps, search and notifications."""

from datetime import UTC, datetime, timedelta

import jwt

from tests.github.fake.code import commit_shape
from tests.github.fake.hub import Refusal, found, route
from tests.github.fake.state import ME, ids, user
from tests.github.fake.tracker import issue_shape
from tests.support.web import Response

TEAM = {"name": "Core", "slug": "core"}
FIXED = {
    "/user": user(ME) | {"name": "Octo Cat"},
    "/user/orgs": [{"login": "o"}],
    "/user/teams": [TEAM | {"organization": {"login": "o"}}],
    "/orgs/o/teams": [TEAM],
    "/orgs/o/teams/core/members": [user(ME), user("alice")],
    "/orgs/o/teams/core/memberships/alice": {"state": "active"},
    "/orgs/o/issue-types": [{"name": "Bug"}],
    "~/issue-types": [{"name": "Task"}],
    "/orgs/o/issue-fields": [
        {"id": 5, "name": "Priority", "data_type": "single_select", "options": [{"name": "High"}]}
    ],
}
for fixed_path, fixed_answer in FIXED.items():
    route("GET", fixed_path)(lambda _, answer=fixed_answer: answer)


@route("POST", "/app/installations/#/access_tokens")
def installation_token(call, _):
    try:
        signed = call.request.headers["authorization"].removeprefix("Bearer ")
        jwt.decode(signed, call.hub.app_key.public_key(), ["RS256"])
    except jwt.PyJWTError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    call.hub.tokens = {token := f"ghs_installation{next(ids)}"}
    expires = datetime.now(UTC) + timedelta(seconds=call.hub.token_life)
    return Response(201, {"token": token, "expires_at": f"{expires:%Y-%m-%dT%H:%M:%SZ}"})


@route("GET", "~/collaborators")
def collaborators(call):
    return call.page([user(login) | {"role_name": "write"} for login in sorted(call.repo.pushers)])


@route("GET", "~/collaborators/*/permission")
def permission(call, login):
    if ME not in call.repo.pushers:
        raise Refusal(403, "Must have push access to view collaborator permission.")
    return {"permission": "write" if login in call.repo.pushers else "read"}


@route("POST", "/(?:user|orgs/)([^/]{0,})/repos")
def create_repo(call, org):
    made = call.hub.add_repo(f"{org or ME}/{call.body['name']}", call.body["private"])
    return Response(201, made.shape())


@route("POST", "~/forks")
def fork(call):
    name = f"{call.body.get('organization', ME)}/{call.repo.name.partition('/')[2]}"
    return Response(202, call.hub.add_repo(name).shape())


def matches(kind, repo, words, terms):
    def has_words(text):
        return all(word.lower() in text.lower() for word in words)

    if kind == "repositories" and has_words(repo.name):
        yield repo.shape()
    for issue in repo.issues.values() if kind == "issues" else ():
        facts = {f"is:{issue['state']}", "is:pr" if "pull_request" in issue else "is:issue"}
        facts |= {"author:@me"} if issue["user"]["login"] == ME else set()
        if has_words(issue["title"]) and {t for t in terms if t[:3] in ("is:", "aut")} <= facts:
            yield issue_shape(repo, issue) | {"body": issue["body"] or ""}
    if not repo.git.find("main"):
        return
    for entry in repo.git.entries("main", "-r") if kind == "code" else ():
        if has_words(text := repo.git.read(entry["sha"]).decode(errors="replace")):
            fragment = {"fragment": text[:300], "matches": [{"text": word} for word in words]}
            yield {"path": entry["path"], "repository": repo.shape(), "text_matches": [fragment]}
    for sha in repo.git.text("rev-list", "main").split() if kind == "commits" else ():
        if has_words((commit := commit_shape(repo, sha))["commit"]["message"]):
            yield commit | {"repository": repo.shape()}


@route("GET", "/search/*")
def search(call, kind):
    terms = call.query["q"].replace("(", " ").replace(")", " ").split()
    words = [term for term in terms if ":" not in term and term != "OR"]
    places = {term for term in terms if term.startswith(("repo:", "user:", "org:"))}
    items = [user(word) for word in words] if kind == "users" else []
    for repo in call.hub.repos.values():
        owner = repo.name.partition("/")[0]
        is_named = places & {f"repo:{repo.name}", f"user:{owner}", f"org:{owner}"}
        if is_named or not places or "OR" in terms:
            items += matches(kind, repo, words, terms)
    timed_out = call.hub.search_times_out
    return call.page(items[:1000], "items", total_count=len(items), incomplete_results=timed_out)


@route("GET", "~?/notifications")
def notifications(call):
    return call.page(
        [each for each in call.hub.notifications if each["unread"] or "all" in call.query]
    )


@route("GET", "/notifications/threads/#")
def thread(call, number):
    return found(next((each for each in call.hub.notifications if each["id"] == number), None))


@route("PATCH", "/notifications/threads/#")
@route("DELETE", "/notifications/threads/#")
def dismiss(call, number):
    thread(call, number)["unread"] = False
    return Response(205 if call.request.method == "PATCH" else 204)


@route("PUT", "~?/notifications")
def mark_all(call):
    for each in call.hub.notifications:
        each["unread"] = False
    return Response(205)


@route("PUT", r"(?:~|/notifications/threads/\d+)/subscription")
@route("DELETE", r"(?:~|/notifications/threads/\d+)/subscription")
def subscription(call):
    return call.body if call.request.method == "PUT" else Response(204)
