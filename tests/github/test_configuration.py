"""The variables and flags of GitHub's own server, and the ways to sign in."""

import os
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from handrail_core import InvalidInputError
from handrail_github.client.hosts import parse_host
from handrail_github.toolsets import TOOLSETS
from tests.github.fake import TOKEN
from tests.github.launch import environment
from tests.github.world import HERE
from tests.support.clients import REPOSITORY, call, executable, installed, refused

pytestmark = pytest.mark.anyio
USERS, DEFAULT = {"search_users"}, set(TOOLSETS["default"])


@pytest.fixture
def bare(hub, repo, tmp_path):  # noqa: ARG001  (the repository must be there)
    """No token, and no `gh` but what the test puts in its folder."""
    return {"GITHUB_HOST": hub.url, "PATH": str(tmp_path)}


@pytest.mark.parametrize(
    ("given", "rest", "graphql"),
    [
        ("", "https://api.github.com", "https://api.github.com/graphql"),
        (" https://GitHub.com/ ", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://x.ghe.com", "https://api.x.ghe.com", "https://api.x.ghe.com/graphql"),
        ("git.test:8443", "https://git.test:8443/api/v3", "https://git.test:8443/api/graphql"),
        (
            "https://mygithub.com/api/v3",
            "https://mygithub.com/api/v3",
            "https://mygithub.com/api/graphql",
        ),
        ("http://[::1]:9", "http://[::1]:9/api/v3", "http://[::1]:9/api/graphql"),
    ],
)
def test_hosts(given, rest, graphql):
    assert (parse_host(given).rest_url, parse_host(given).graphql_url) == (rest, graphql)


@pytest.mark.parametrize("given", ["http://git.test", "http://127.0.0.1.test", "ftp://x", "a:b@c"])
def test_unsafe_hosts(given):
    with pytest.raises(InvalidInputError):
        parse_host(given)


@pytest.mark.parametrize(
    ("args", "variables", "expected"),
    [
        (["--insiders", "--content-window-size=9"], {"GITHUB_TOOLSETS": ""}, DEFAULT),
        ([], {"GITHUB_TOOLS": "get_me, get_tag"}, {"get_me", "get_tag"}),
        (["--tools=list_workflow_runs,get_workflow_job_logs"], {}, {"actions_list", "actions_get"}),
        (["--tools=get_me"], {"GITHUB_TOOLSETS": "users,gists"}, USERS | {"get_me"}),
        (
            ["stdio", "--toolsets", "default,users"],
            {"GITHUB_EXCLUDE_TOOLS": "push_files,delete_repository"},
            DEFAULT - {"push_files"} | USERS,
        ),
        (["--tools", "get_me,push_files"], {"GITHUB_READ_ONLY": "1"}, {"get_me"}),
    ],
)
async def test_choosing_tools(hub, args, variables, expected):
    async with installed("github", *args, env=environment(hub) | variables) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == expected


async def test_every_tool_is_in_a_toolset_and_in_the_manual(client):
    tools = {tool.name for tool in (await client.list_tools()).tools}
    assert tools == set().union(*TOOLSETS.values()) - {"*"}
    manual = (REPOSITORY / "servers/github/README.md").read_text("utf-8")
    assert not [name for name in tools if f"`{name}`" not in manual]


@pytest.mark.parametrize(
    ("variables", "problem"),
    [
        ({"GITHUB_EXCLUDE_TOOLS": "push_file"}, "Did you mean 'push_files'?"),
        ({"GITHUB_READ_ONLY": "maybe"}, "not a valid boolean"),
        ({"GITHUB_APP_ID": "1"}, "a GitHub App needs"),
        ({"MCP_ALLOW_REPO": "octo"}, "not owner/name"),
    ],
)
def test_a_wrong_setting_stops_the_start(hub, variables, problem):
    done = subprocess.run(
        [executable("mcp-server-github")],
        env=environment(hub) | variables,
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert problem in done.stderr


async def test_with_no_token_public_repositories_are_read(hub, bare):
    async with installed("github", env=bare) as client:
        assert "alice approved" in await call(client, "pull_request_read", **HERE, pullNumber=2)
        assert "needs a token" in await refused(client, "create_branch", **HERE, branch="x")
    assert not any(each.request.headers["authorization"] for each in hub.log)


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GH_TOKEN"])
async def test_other_variables(bare, variable):
    async with installed("github", env=bare | {variable: f"{TOKEN}\n"}) as client:
        assert "octo" in await call(client, "get_me")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for gh is a shell script")
async def test_a_signed_in_gh(hub, bare, tmp_path):
    asked = f"auth token --hostname {hub.url.removeprefix('http://')}"
    (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$*" = "{asked}" ] && echo {TOKEN}\n')
    (tmp_path / "gh").chmod(0o755)
    async with installed("github", env=bare) as client:
        assert "octo" in await call(client, "get_me")


@pytest.fixture
def app(hub, bare):
    hub.app_key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    key = hub.app_key.private_bytes(*form, serialization.NoEncryption()).decode()
    ids = {"GITHUB_APP_ID": "1", "GITHUB_APP_INSTALLATION_ID": "2"}
    return bare | ids | {"GITHUB_APP_PRIVATE_KEY": key.replace("\n", "\\n")}


async def test_an_app_signs_in_and_renews_its_token(hub, app):
    hub.token_life = 1
    async with installed("github", env=app) as client:
        await call(client, "list_branches", **HERE)
        hub.token_life = 3600
        for _ in range(3):
            await call(client, "list_branches", **HERE)
    assert hub.writes == ["POST /app/installations/2/access_tokens"] * 2
    assert hub.log[-1].request.headers["authorization"] == f"Bearer {hub.tokens.pop()}"


async def test_an_app_with_a_wrong_key(hub, app, tmp_path):
    hub.app_key = rsa.generate_private_key(65537, 2048)
    async with installed("github", env=app) as client:
        assert "answered 401 to the App" in await refused(client, "list_branches", **HERE)
    (key := tmp_path / "key.pem").write_text("not a key")
    async with installed("github", "--app-private-key-path", key, env=app) as client:
        assert "PEM" in await refused(client, "list_branches", **HERE)
