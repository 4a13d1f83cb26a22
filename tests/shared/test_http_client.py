"""The shared HTTP client, against scripted servers on loopback."""

import gzip
import ssl
import sys
import threading
from contextlib import aclosing
from dataclasses import dataclass, field

import anyio
import pytest
import trustme
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail_core import HttpClient, errors, path_segment
from handrail_core.calls import begin_call
from handrail_core.http import cache, client
from tests.support.web import Response, web_server

pytestmark = pytest.mark.anyio


@dataclass
class Api:
    """Gives the scripted answers in turn, and the last one from then on."""

    script: list = field(default_factory=lambda: [Response()])
    requests: list = field(default_factory=list)
    gate: threading.Event | None = None
    now: float = 0

    def __call__(self, request):
        self.requests.append(request)
        if self.gate:
            self.gate.wait()
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    async def has_seen(self, count):
        while len(self.requests) < count:
            await anyio.sleep(0.005)


@pytest.fixture
def api():
    return Api()


@pytest.fixture
async def http(api, monkeypatch):
    async def credentials():
        return {"Authorization": "Bearer token"}

    monkeypatch.setattr(client, "RETRY_WAITS", (0, 0))
    with web_server(api) as url:
        settings = {"headers": {"User-Agent": "test"}, "credentials": credentials}
        async with aclosing(
            HttpClient("API", f"{url}/v1/", clock=lambda: api.now, **settings)
        ) as http:
            yield http


def cached(body, directives="max-age=60", **headers):
    return Response(200, body, {"cache-control": directives, **headers})


async def test_a_request_is_signed_and_its_text_stays_text(api, http):
    await http.get(f"/a/{path_segment('b/c?d#e')}", {"q": "x&y=z", "none": None})
    (request,) = api.requests
    assert request.target == "/v1/a/b%2Fc%3Fd%23e?q=x%26y%3Dz"
    assert request.headers["authorization"] == "Bearer token"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([".", "..", "/", "%2e", "%2F", "a", "\\", "?", "#"])).map("".join))
async def test_no_name_climbs_out_of_its_place(api, http, name):
    try:
        await http.get(f"/repo/{path_segment(name)}/end")
    except errors.InvalidInputError:
        assert {".", ".."} & set(name.split("/"))
    else:
        assert api.requests[-1].path.split("/") == ["", "v1", "repo", path_segment(name), "end"]


async def test_reads_are_retried(api, http):
    api.script = [Response(500), None, Response(200, "ok")]
    assert (await http.get("/")).text == "ok"


@pytest.mark.parametrize(
    ("response", "kind", "message", "requests"),
    [
        (Response(404, {"message": "No\nsuch"}), errors.NotFoundError, "404: No such.", 1),
        (Response(403, "<html>x</html>"), errors.DeniedError, "403: Forbidden.", 1),
        (Response(422, {"detail": "Bad"}), errors.InvalidInputError, "422: Bad.", 1),
        (Response(429, "", {"retry-after": "30"}), errors.RateLimitedError, "in 30 s", 1),
        (Response(502), errors.UnavailableError, "502", 3),
        (None, errors.UnavailableError, "connection to API", 3),
    ],
)
async def test_failures_are_mapped(api, http, response, kind, message, requests):
    api.script = [response]
    with pytest.raises(kind, match=message):
        (await http.get("/")).checked()
    assert len(api.requests) == requests


@pytest.mark.parametrize("response", [Response(502), None])
async def test_a_write_is_sent_once_and_its_outcome_called_unknown(api, http, response):
    api.script = [response]
    with pytest.raises(errors.UnavailableError, match="unknown whether"):
        await http.write("POST", "/", {"a": 1})
    assert len(api.requests) == 1


async def test_a_redirected_write_keeps_its_method_or_fails(api, http):
    api.script = [Response(307, "", {"location": "/moved"}), Response(301, "", {"location": "/x"})]
    with pytest.raises(errors.UnavailableError, match="301"):
        (await http.write("POST", "/", [1])).checked()
    assert [(r.method, r.path, r.body) for r in api.requests[1:]] == [("POST", "/moved", b"[1]")]


async def test_only_a_download_leaves_the_origin_and_without_credentials(api, http):
    storage = Api([Response(200, "log")])
    with web_server(storage) as elsewhere:
        api.script = [Response(302, "", {"location": f"{elsewhere}/blob"})]
        for path in ("/", elsewhere):
            with pytest.raises(errors.DeniedError):
                await http.get(path)
        assert not storage.requests
        async with http.download("/") as chunks:
            assert [chunk async for chunk in chunks] == [b"log"]
    assert "authorization" not in storage.requests[0].headers


async def test_a_download_is_retried_after_a_server_error(api, http):
    api.script = [Response(502), Response(503), Response(200, "log"), Response(502)]
    async with http.download("/") as chunks:
        assert [chunk async for chunk in chunks] == [b"log"]
    with pytest.raises(errors.UnavailableError, match="502"):
        async with http.download("/"):
            pytest.fail("there is no body to lend")
    assert len(api.requests) == 6


async def test_a_failed_download_or_link_is_explained_by_the_callers_check(api, http):
    def check(reply):
        raise errors.ConflictError(f"{reply.status} {reply.detail}")

    api.script = [Response(404, {"message": "unfinished"})]
    for given_check, kind in (({}, errors.NotFoundError), ({"check": check}, errors.ConflictError)):
        with pytest.raises(kind, match=r"404.* unfinished"):
            async with http.download("/", **given_check):
                pytest.fail("there is no body to lend")
        with pytest.raises(kind, match=r"404.* unfinished"):
            await http.locate("/", **given_check)
    assert len(api.requests) == 4


async def test_a_link_is_followed_at_the_origin_and_no_further(api, http):
    storage = Api()
    with web_server(storage) as elsewhere:
        signed = f"{elsewhere}/blob?sig=a%2Fb"
        api.script = [
            Response(301, "", {"location": "/moved"}),
            Response(302, "", {"location": signed}),
            Response(200, "served here"),
        ]
        assert await http.locate("/zip") == signed
        assert (await http.locate("/zip")).endswith("/v1/zip")
    assert [request.path for request in api.requests] == ["/v1/zip", "/moved", "/v1/zip"]
    assert not storage.requests


async def test_a_body_past_the_cap_is_refused_even_if_compressed(api, http, monkeypatch):
    monkeypatch.setattr(client, "MAX_BODY", 1000)
    api.script = [Response(200, gzip.compress(b"x" * 1001), {"content-encoding": "gzip"})]
    with pytest.raises(errors.TooLargeError):
        await http.get("/")


async def test_the_cache_follows_max_age_and_age(api, http):
    api.script = [cached("old", "s-maxage=900, max-age=60", age=10), cached("new")]
    for api.now, expected in [(0, "old"), (49, "old"), (50, "new")]:
        assert (await http.get("/")).text == expected


@pytest.mark.parametrize("directives", ["no-store, max-age=60", "no-cache, max-age=60", ""])
async def test_what_may_not_be_reused_is_not(api, http, directives):
    api.script = [cached("old", directives), cached("new")]
    assert [(await http.get("/")).text for _ in range(2)] == ["old", "new"]


async def test_after_a_write_the_etag_is_asked_about(api, http):
    api.script = [cached("body", etag='"1"'), Response(204), Response(304)]
    await http.get("/")
    await http.write("DELETE", "/other")
    assert [(await http.get("/")).text for _ in range(2)] == ["body", "body"]
    assert [request.headers["if-none-match"] for request in api.requests] == [None, None, '"1"']


@pytest.mark.parametrize(("scope", "second"), [("private", "b"), ("public", "a")])
async def test_callers_share_only_public_replies(api, http, scope, second):
    api.script = [cached("a", f"{scope}, max-age=60"), cached("b")]
    for caller, expected in [("one", "a"), ("two", second), ("one", "a")]:
        with begin_call(60, caller):
            assert (await http.get("/")).text == expected


async def test_the_cache_is_bounded(api, http, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 50_000)
    api.script = [cached("x" * 5000)]
    for page in [*range(10), 9, 0]:
        await http.get("/", {"page": page})
    assert len(api.requests) == 11


@pytest.mark.parametrize("outage", [Response(503), None])
async def test_an_old_copy_stands_in_only_when_asked_and_young_enough(api, http, outage):
    api.script = [cached("old"), outage]
    await http.get("/")
    api.now = 100
    assert (await http.get("/", stale_if_error=100)).stale_for == 100
    for limit in (0, 99):
        with pytest.raises(errors.UnavailableError):
            (await http.get("/", stale_if_error=limit)).checked()


async def test_equal_reads_are_merged_and_outlive_the_first_caller(api, http):
    api.gate, replies = threading.Event(), []

    async def read():
        replies.append((await http.get("/")).status)

    async with anyio.create_task_group() as others:
        async with anyio.create_task_group() as first:
            first.start_soon(read)
            await api.has_seen(1)
            for _ in range(20):
                others.start_soon(read)
            await anyio.wait_all_tasks_blocked()
            first.cancel_scope.cancel()
        api.gate.set()
    assert (replies, len(api.requests)) == ([200] * 20, 1)


async def test_a_cancelled_read_is_dropped(api, http):
    api.gate = threading.Event()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(http.get, "/")
        await api.has_seen(1)
        tasks.cancel_scope.cancel()
    api.gate.set()
    await http.get("/")
    assert len(api.requests) == 2


async def test_tls_is_verified_against_the_systems_store(api, monkeypatch, tmp_path):
    monkeypatch.setattr(client, "RETRY_WAITS", ())
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with web_server(api, tls) as url:
        async with aclosing(HttpClient("API", url, headers={})) as http:
            with pytest.raises(errors.UnavailableError, match=r"(?i)certificate"):
                await http.get("/")
        if sys.platform == "linux":  # where the store is OpenSSL's, and a test can add to it
            authority.cert_pem.write_to_path(tmp_path / "ca.pem")
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
            async with aclosing(HttpClient("API", url, headers={})) as http:
                assert (await http.get("/")).ok
