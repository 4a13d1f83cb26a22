"""Routing, tokens, paging, ETags, renames, the request log and injected faults."""

import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

from tests.github.fake.state import Repo
from tests.support.web import Request, Response, web_server

TOKEN = "ghp_the0token0of0the0fake0github"
ROUTES = []


class Refusal(Exception):  # noqa: N818
    def __init__(self, status, message="Not Found", **more):
        self.response = Response(status, {"message": message, **more})


def route(method, pattern):
    """`~` is a repository's path, `#` a number, `*` one segment, and `**` the rest."""
    for sign, meaning in (("**", "(.{0,})"), ("*", "([^/]+)"), ("#", r"(\d+)")):
        pattern = pattern.replace(sign, meaning)
    return lambda handler: ROUTES.append((method, re.compile(pattern), handler)) or handler


def found(value):
    if value is None:
        raise Refusal(404)
    return value


def public(value):
    """Fields that start with `_` are the fake's own."""
    if isinstance(value, dict):
        return {key: public(item) for key, item in value.items() if not key.startswith("_")}
    return [public(item) for item in value] if isinstance(value, list) else value


@dataclass
class Exchange:
    request: Request
    started: float
    response: Response | None = None
    ended: float = 0
    injected: bool = False

    def __str__(self):
        return f"{self.request.method} {self.request.path.removeprefix('/api/v3')}"


@dataclass
class Call:
    hub: "Hub"
    request: Request
    repo: Repo | None = None

    @property
    def query(self):
        return self.request.query

    @property
    def body(self):
        return json.loads(self.request.body or "{}")

    def page(self, items, key=None, **beside):
        size, page = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        last, path = -(-len(items) // size), self.request.path
        if self.repo:
            path = path.replace(f"/repos/{self.repo.name}", f"/repositories/{self.repo.id}")
        links = (
            f'<{self.hub.url}{path}?{urlencode(self.query | {"page": number})}>; rel="{relation}"'
            for relation, number in (("next", page + 1), ("last", last))
        )
        shown = items[(page - 1) * size : page * size]
        body = {key: shown, **(beside or {"total_count": len(items)})} if key else shown
        return Response(200, body, {"link": ", ".join(links)} if page < last else {})


class Hub:
    def __init__(self, folder):
        self.folder = folder
        self.url = self.storage_url = self.api = ""
        self.repos, self.old_names, self.notifications = {}, {}, []
        self.log, self.storage_log, self._faults = [], [], []
        self.history = []  # the log again, but no test clears this one
        self.tokens, self.scopes = {TOKEN}, {"repo", "workflow"}
        self.app_key, self.token_life = None, 3600
        self.largest_tree, self.delay, self.search_times_out = 100_000, 0, False
        self._lock = threading.RLock()

    def add_repo(self, name, private=False):
        self.repos[name] = Repo(self, name, private)
        return self.repos[name]

    def named(self, owner, name):
        """GraphQL finds a repository by a former name too."""
        return (self.old_names | self.repos)[f"{owner}/{name}".lower()]

    def rename(self, old, new):
        self.old_names[old] = self.repos[new] = repo = self.repos.pop(old)
        repo.name = new

    def fault(self, pattern, response, *, times=1, after_effect=False):
        """Answer the next requests that match with `response`. None drops the connection.

        A function is called before the request, which then goes on as usual.
        """
        self._faults += [(pattern, response, after_effect)] * times

    @property
    def requests(self):
        return [str(exchange) for exchange in self.log]

    @property
    def writes(self):
        posts = (each for each in self.log if each.request.method != "GET")
        return [str(each) for each in posts if not each.request.body.startswith(b'{"query":"\\nq')]

    def depth(self):
        """The longest chain of requests, of which each began after the one before had ended."""
        chains = []
        for exchange in sorted(self.log + self.storage_log, key=lambda each: each.started):
            before = [length for ended, length in chains if ended <= exchange.started]
            chains.append((exchange.ended, max(before, default=0) + 1))
        return max(length for _, length in chains)

    def __call__(self, request):
        exchange = Exchange(request, time.monotonic())
        self.log.append(exchange)
        self.history.append(exchange)
        time.sleep(self.delay)
        with self._lock:
            exchange.response = self._with_faults(exchange)
        exchange.ended = time.monotonic()
        return exchange.response

    def storage(self, request):
        """The other host, which logs redirect to."""
        self.storage_log.append(exchange := Exchange(request, time.monotonic()))
        time.sleep(self.delay)
        job = int(request.path.rpartition("/")[2])
        exchange.ended = time.monotonic()
        return Response(200, next(r.logs[job] for r in self.repos.values() if job in r.logs))

    def _with_faults(self, exchange):
        for fault in self._faults:
            pattern, response, after_effect = fault
            if re.search(pattern, str(exchange)):
                self._faults.remove(fault)
                if callable(response):
                    response()
                    break
                if after_effect:
                    self._answer(exchange.request)
                exchange.injected = True
                return response
        return self._answer(exchange.request)

    def _answer(self, request):
        try:
            answer = self._route(request)
        except Refusal as refusal:
            answer = refusal.response
        response = answer if isinstance(answer, Response) else Response(200, answer)
        response.body = public(response.body)
        if not isinstance(response.body, bytes):
            response.headers["content-type"] = "application/json; charset=utf-8"
        if request.method == "GET" and response.status == 200:
            etag = f'"{hashlib.sha256(response.encoded()).hexdigest()}"'
            caching = {"etag": etag, "cache-control": "private, max-age=60, s-maxage=60"}
            if request.headers.get("if-none-match") == etag:
                return Response(304, b"", caching)
            response.headers |= caching
        return response

    def _route(self, request):
        token = request.headers.get("authorization", "").partition(" ")[2]
        path = request.path.removeprefix("/api/v3")
        is_anonymous = not token and request.method == "GET" and path != "/user"
        if not (token in self.tokens or is_anonymous or path.startswith("/app/")):
            raise Refusal(401, "Bad credentials")
        call = Call(self, request)
        if named := re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", path):
            name, path = (named[1] or "").lower(), f"~{named[3]}"
            if moved := self.old_names.get(name):
                rest = request.target.partition(named[1])[2]
                to = {"location": f"{self.api}/repositories/{moved.id}{rest}"}
                return Response(301 if request.method == "GET" else 307, {"message": "Moved"}, to)
            visible = (repo for repo in self.repos.values() if token or not repo.private)
            call.repo = found(
                next((r for r in visible if name == r.name or named[2] == str(r.id)), None)
            )
        for method, pattern, handler in ROUTES:
            if method == request.method and (match := pattern.fullmatch(path)):
                return handler(call, *map(unquote, match.groups()))
        raise Refusal(404)


@contextmanager
def serving(folder):
    hub = Hub(folder)
    with web_server(hub) as hub.url, web_server(hub.storage) as hub.storage_url:
        hub.api = f"{hub.url}/api/v3"
        yield hub
