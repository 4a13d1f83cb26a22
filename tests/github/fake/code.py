"""Contents, commits, refs and git data."""

import base64
import re
import subprocess

from tests.github.fake.hub import Refusal, found, route
from tests.github.fake.state import ME, NOW, ids, user
from tests.support.web import Response


def object_of(call, name):
    if not (sha := call.repo.git.find(name)) and not call.repo.git.refs("refs/heads"):
        raise Refusal(409, "Git Repository is empty.")
    return found(sha)


def commit_of(call, ref):
    if pull := re.fullmatch(r"(?:refs/)?pull/(\d+)/head", ref or ""):
        return call.repo.head_of(found(call.repo.pulls.get(int(pull[1])))["number"])
    return object_of(call, f"{ref or 'main'}^{{commit}}")


def git_commit(repo, sha):
    tree, parents, message = repo.git.text("show", "-s", "--format=%T%n%P%n%B", sha).split("\n", 2)
    return {
        "sha": sha,
        "tree": {"sha": tree},
        "parents": [{"sha": parent} for parent in parents.split()],
        "message": message,
        "author": {"name": "Octo", "date": NOW},
    }


def commit_shape(repo, sha):
    inner = git_commit(repo, sha)
    outer = {"sha": inner.pop("sha"), "parents": inner.pop("parents")}
    return outer | {"commit": inner, "author": user(ME)}


def content_shape(entry, path):
    kind = "dir" if entry["type"] == "tree" else "symlink" if entry["mode"] == "120000" else "file"
    shape = {"type": kind, "name": entry["path"], "path": path, "sha": entry["sha"]}
    return shape | {"size": entry.get("size", 0)}


@route("GET", "~")
def repository(call):
    return call.repo.shape()


@route("GET", "~/contents/**")
def contents(call, path):
    git, commit = call.repo.git, commit_of(call, call.query.get("ref"))
    sha = found(git.find(f"{commit}:{path}"))
    if git.text("cat-file", "-t", sha) == "tree":
        listed = git.entries(sha)[:1000]
        return [content_shape(each, f"{path}/{each['path']}".lstrip("/")) for each in listed]
    data = git.read(sha)
    if "raw" in call.request.headers.get("accept", ""):
        return Response(200, data)
    folder, _, name = path.rpartition("/")
    entry = next(each for each in git.entries(f"{commit}:{folder}") if each["path"] == name)
    shape = content_shape(entry, path)
    if shape["type"] == "symlink":
        return shape | {"target": data.decode()}
    if len(data) > 1 << 20:
        return shape | {"content": "", "encoding": "none"}
    return shape | {"content": base64.encodebytes(data).decode(), "encoding": "base64"}


@route("PUT", "~/contents/**")
def put_contents(call, path):
    files = {path: base64.b64decode(call.body["content"])}
    sha = call.repo.git.commit(call.body["branch"], files, call.body["message"])
    return Response(201, {"commit": git_commit(call.repo, sha)})


@route("GET", "~/commits")
def commits(call):
    paths = [call.query["path"]] if "path" in call.query else []
    shas = call.repo.git.text("rev-list", commit_of(call, call.query.get("sha")), "--", *paths)
    return call.page([commit_shape(call.repo, sha) for sha in shas.split()])


@route("GET", "~/commits/(?!.+/(?:status|check-runs)$)**")
def commit(call, ref):
    try:
        sha = commit_of(call, ref)
    except Refusal as refusal:
        if refusal.response.status == 404:
            raise Refusal(422, f"No commit found for SHA: {ref}") from None
        raise
    return call.page(call.repo.changes(sha), "files", **commit_shape(call.repo, sha))


@route("GET", r"~/compare/**\.\.\.**")
def compare(call, base, head):
    git, base, head = call.repo.git, commit_of(call, base), commit_of(call, head)
    merge_base = git.text("merge-base", base, head)
    ahead = git.text("rev-list", "--reverse", f"{base}..{head}").split()
    counts = {"ahead_by": len(ahead), "total_commits": len(ahead)}
    counts["behind_by"] = len(git.text("rev-list", f"{head}..{base}").split())
    files = call.repo.changes(merge_base, head)[:300] if call.query.get("page", "1") == "1" else []
    commits = [commit_shape(call.repo, sha) for sha in ahead]
    return call.page(
        commits, "commits", files=files, merge_base_commit={"sha": merge_base}, **counts
    )


@route("GET", "~/(branches|tags)")
def refs(call, kind):
    listed = call.repo.git.refs("refs/heads" if kind == "branches" else "refs/tags")
    return call.page([{"name": name, "commit": {"sha": sha}} for name, sha in listed.items()])


@route("GET", "~/git/ref/**")
def ref(call, name):
    sha = object_of(call, f"refs/{name}")
    kind = call.repo.git.text("cat-file", "-t", sha)
    return {"ref": f"refs/{name}", "object": {"sha": sha, "type": kind}}


@route("POST", "~/git/refs")
def create_ref(call):
    name = call.body["ref"]
    if call.repo.git.find(name):
        raise Refusal(422, "Reference already exists")
    try:
        call.repo.git.run("update-ref", name, call.body["sha"])
    except (subprocess.CalledProcessError, ValueError):
        raise Refusal(422, f"{name} is not a valid ref name.") from None
    return Response(201, ref(call, name.removeprefix("refs/")))


@route("PATCH", "~/git/refs/**")
def move_ref(call, name):
    git, sha = call.repo.git, call.body["sha"]
    if not call.body.get("force") and not git.is_ancestor(git.find(f"refs/{name}"), sha):
        raise Refusal(422, "Update is not a fast forward")
    if call.repo.requires_signatures:
        raise Refusal(
            422, "Repository rule violations found\n\nCommits must have verified signatures."
        )
    git.run("update-ref", f"refs/{name}", sha)
    return ref(call, name)


@route("GET", "~/git/tags/*")
def tag(call, sha):
    message = call.repo.git.text("cat-file", "tag", sha).partition("\n\n")[2]
    target = {"type": "commit", "sha": commit_of(call, sha)}
    return {"message": message, "object": target, "tagger": {"name": "Octo", "date": NOW}}


@route("GET", "~/git/commits/*")
def get_git_commit(call, sha):
    return git_commit(call.repo, commit_of(call, sha))


@route("POST", "~/git/commits")
def create_commit(call):
    body = call.body
    sha = call.repo.git.commit_tree(
        body["tree"], body["parents"], body["message"].replace("\0", "").strip() or "-"
    )
    return Response(201, git_commit(call.repo, sha))


@route("GET", "~/git/blobs/*")
def blob(call, sha):
    content = base64.encodebytes(call.repo.git.read(sha)).decode()
    return {"sha": sha, "content": content, "encoding": "base64"}


@route("POST", "~/git/blobs")
def create_blob(call):
    return Response(201, {"sha": call.repo.git.blob(base64.b64decode(call.body["content"]))})


@route("GET", "~/git/trees/**")
def tree(call, name):
    sha = found(call.repo.git.find(f"{name}^{{tree}}"))
    entries = call.repo.git.entries(sha, *(["-r", "-t"] if "recursive" in call.query else []))
    most = call.hub.largest_tree
    return {"sha": sha, "tree": entries[:most], "truncated": len(entries) > most}


@route("POST", "~/git/trees")
def create_tree(call):
    git, entries = call.repo.git, []
    for entry in call.body["tree"]:
        if entry["path"].startswith(".github/workflows/") and "workflow" not in call.hub.scopes:
            raise Refusal(404)
        sha = git.blob(entry["content"].encode()) if "content" in entry else entry["sha"]
        entries.append((entry["mode"], sha, entry["path"]))
    return Response(201, tree(call, git.tree(call.body.get("base_tree"), entries)))


@route("GET", "~/releases")
def releases(call):
    return call.page(call.repo.releases)


@route("GET", "~/releases/(?:latest|tags/)**")
def release(call, name):
    published = (each for each in call.repo.releases if not each.get("draft"))
    return found(next((each for each in published if name in ("", each["tag_name"])), None))


@route("POST", "~/releases/generate-notes")
def generate_notes(call):
    previous = call.body.get("previous_tag_name") or release(call, "")["tag_name"]
    span = f"{previous}..{call.body['target_commitish']}"
    return {"name": call.body["tag_name"], "body": call.repo.git.text("log", "--format=* %s", span)}


@route("POST", "~/releases")
def create_release(call):
    call.repo.releases.insert(0, {"id": next(ids), "name": None, "published_at": None})
    return Response(201, update_release(call, call.repo.releases[0]["id"]))


@route("PATCH", "~/releases/#")
def update_release(call, number):
    item = found(next((each for each in call.repo.releases if each.get("id") == int(number)), None))
    item |= {"tag_name": "untagged-1"} | call.body
    if not item["draft"] and not call.repo.git.find(f"refs/tags/{item['tag_name']}"):
        call.repo.git.run("tag", item["tag_name"], item["target_commitish"])
    return item
