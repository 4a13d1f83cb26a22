"""The server as an OAuth resource server, with an issuer on loopback."""

import time

import anyio
import httpx
import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from mcp import Client
from mcp.client.sse import sse_client

from handrail_core import InvalidInputError, UnavailableError
from handrail_core.http import client as http_client
from handrail_core.transports.http import oauth
from tests.support.processes import SAMPLE, listening, post_call
from tests.support.web import Response, web_server

RESOURCE = "https://mcp.example.com/mcp"
KEYS = {"rsa": rsa.generate_private_key(65537, 2048), "ec": ec.generate_private_key(ec.SECP256R1())}
ALGORITHMS = {"rsa": "RS256", "ec": "ES256"}


class Issuer:
    def __init__(self):
        self.url, self.published, self.fetches = "", ["rsa"], 0

    def __call__(self, request):
        if request.path == "/realm/.well-known/openid-configuration":
            return Response(200, {"issuer": self.url, "jwks_uri": f"{self.url}/keys"})
        if request.path != "/realm/keys" or not self.published:
            return Response(404)
        self.fetches += 1
        keys = [
            jwt.get_algorithm_by_name(ALGORITHMS[name]).to_jwk(
                KEYS[name].public_key(), as_dict=True
            )
            | {"kid": name}
            for name in self.published
        ]
        return Response(200, {"keys": keys})

    def token(self, kid="rsa", key=None, algorithm=None, **changes):
        claims = {
            "iss": self.url,
            "aud": RESOURCE,
            "sub": "one",
            "exp": time.time() + 600,
        } | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        algorithm = algorithm or ALGORITHMS[kid]
        key = None if algorithm == "none" else key or KEYS[kid]
        return jwt.encode(claims, key, algorithm, {"kid": kid})


@pytest.fixture(scope="module")
def issuer():
    issuer = Issuer()
    with web_server(issuer) as url:
        issuer.url = f"{url}/realm"
        yield issuer


@pytest.fixture(scope="module")
def url(issuer):
    with listening([*SAMPLE, "--oauth-issuer", issuer.url, "--public-url", RESOURCE]) as server:
        yield server.url


def test_a_refusal_leads_to_the_issuer(url, issuer):
    path = "/.well-known/oauth-protected-resource/mcp"
    challenge = post_call(url, "whoami").headers["www-authenticate"]
    assert f'resource_metadata="https://mcp.example.com{path}"' in challenge
    metadata = httpx.get(url.replace("/mcp", path)).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (RESOURCE, [issuer.url])


def test_a_trailing_slash_in_the_audience_makes_no_difference(url, issuer):
    assert post_call(url, "whoami", token=issuer.token(aud=f"{RESOURCE}/")).status_code == 200
    assert post_call(url, "whoami", token=issuer.token(aud=f"{RESOURCE}/x")).status_code == 401


def test_a_read_only_server_asks_for_no_write_scope(url, issuer):
    def what_is_asked(url):
        metadata = httpx.get(url.replace("/mcp", "/.well-known/oauth-protected-resource"))
        return post_call(url, "whoami").headers["www-authenticate"] + metadata.text

    assert what_is_asked(url).count("mcp:write") == 2
    options = "--oauth-issuer", issuer.url, "--public-url", RESOURCE, "--read-only"
    with listening([*SAMPLE, *options]) as server:
        assert "mcp:write" not in what_is_asked(server.url)


def test_the_subject_is_the_caller(url, issuer):
    assert "caller=sub:two" in post_call(url, "whoami", token=issuer.token(sub="two")).text


@pytest.mark.parametrize(
    "changes",
    [
        {"iss": "https://other.example.com"},
        {"aud": "https://other.example.com/mcp"},
        {"aud": None},
        {"exp": 1},
        {"exp": None},
        {"nbf": 2**40},
        {"sub": None},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"key": KEYS["ec"], "algorithm": "ES256"},
        {"kid": "ec"},
        {"algorithm": "none"},
        {"algorithm": "HS256", "key": "k" * 32},
    ],
)
def test_a_token_that_is_not_ours_is_refused(url, issuer, changes):
    reply = post_call(url, "whoami", token=issuer.token(**changes))
    assert reply.status_code == 401
    assert "invalid_token" in reply.headers["www-authenticate"]


@pytest.mark.parametrize(
    ("claims", "may_write"),
    [
        ({}, False),
        ({"scope": "mcp:writer"}, False),
        ({"scope": "a mcp:write"}, True),
        ({"scp": ["mcp:write"]}, True),
    ],
)
def test_writes_need_their_scope(url, issuer, claims, may_write):
    result = post_call(url, "edit", {"edits": []}, issuer.token(**claims)).json()["result"]
    assert result["isError"] is not may_write


@pytest.mark.anyio
async def test_keys_are_followed_as_they_rotate_and_never_flooded(issuer, monkeypatch):
    monkeypatch.setattr(http_client, "RETRY_WAITS", ())
    checker, before = oauth.Issuer(issuer.url, [RESOURCE]), issuer.fetches
    monkeypatch.setattr(oauth, "FETCH_PAUSE", 600)
    assert await checker.verify(issuer.token())
    monkeypatch.setattr(issuer, "published", ["ec"])
    assert not await checker.verify(issuer.token("ec"))
    assert issuer.fetches == before + 1

    monkeypatch.setattr(oauth, "FETCH_PAUSE", 0)
    assert await checker.verify(issuer.token("ec"))
    assert not await checker.verify(issuer.token())

    monkeypatch.setattr(issuer, "published", [])
    monkeypatch.setattr(oauth, "KEYS_LIFETIME", 0)
    assert await checker.verify(issuer.token("ec"))
    monkeypatch.setattr(oauth, "KEYS_GRACE", 0)
    with pytest.raises(UnavailableError):
        await checker.verify(issuer.token("ec"))


@pytest.mark.anyio
async def test_an_issuer_that_hangs_holds_up_one_request_alone(issuer, monkeypatch):
    checker, asked = oauth.Issuer(issuer.url, [RESOURCE]), anyio.Event()
    assert await checker.verify(issuer.token())

    async def hang(_):
        asked.set()
        await anyio.sleep_forever()

    for name, value in {"_get": hang, "KEYS_LIFETIME": 0, "FETCH_PAUSE": 0}.items():
        monkeypatch.setattr(oauth, name, value)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(checker.verify, issuer.token())
        await asked.wait()
        assert await checker.verify(issuer.token())
        tasks.cancel_scope.cancel()


def test_keys_are_never_fetched_in_the_clear():
    with pytest.raises(InvalidInputError, match="https"):
        oauth.Issuer("http://issuer.example.com", [RESOURCE])


@pytest.mark.anyio
async def test_over_sse_each_call_has_the_scopes_of_its_own_token(issuer):
    options = ["--oauth-issuer", issuer.url, "--public-url", RESOURCE]
    tokens = [issuer.token(scope="mcp:write"), issuer.token()]

    def sign(request):
        request.headers["authorization"] = f"Bearer {tokens[0]}"
        return request

    with listening([*SAMPLE, *options], transport="sse") as server:
        async with Client(sse_client(server.url, auth=httpx2.FunctionAuth(sign))) as client:
            assert not (await client.call_tool("edit", {"edits": []})).is_error
            tokens.pop(0)
            assert (await client.call_tool("edit", {"edits": []})).is_error
