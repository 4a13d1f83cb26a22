"""Each server in its own image: not root, on a read-only root, with Docker or Podman.

`HANDRAIL_BASE_IMAGE` names a local Debian 12 image, where none can be pulled.
"""

import os
import shlex
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.support.clients import REPOSITORY
from tests.support.processes import free_port, listening, on_pipes, post_call, wait_until
from tests.support.servers import assert_answers, text_in

pytestmark = pytest.mark.timeout(1200)
BASE = os.environ.get("HANDRAIL_BASE_IMAGE", "debian:bookworm-slim")
# The fakes and the pages listen on this machine's loopback.
FLAGS = ["--network=host", *shlex.split(os.environ.get("HANDRAIL_CONTAINER_FLAGS", ""))]
POSTGRES = f"""
FROM {BASE}
RUN apt-get update && apt-get install -y --no-install-recommends postgresql
USER postgres
RUN /usr/lib/postgresql/15/bin/initdb -D /var/lib/postgresql/test --auth=trust
ENTRYPOINT ["/usr/lib/postgresql/15/bin/postgres", "-D", "/var/lib/postgresql/test", "-k", "/tmp"]
"""


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.fixture(scope="session")
def engine():
    engines = [
        name for name in ("docker", "podman") if shutil.which(name) and succeeds(name, "info")
    ]
    for name in engines if sys.platform == "linux" else []:
        if succeeds(name, "image", "inspect", BASE) or succeeds(name, "pull", BASE):
            return name
    reason = f"NO CONTAINER TESTS RAN: no Docker or Podman engine on Linux has the image {BASE}"
    return (pytest.fail if "HANDRAIL_BASE_IMAGE" in os.environ else pytest.skip)(reason)


@pytest.fixture(scope="module")
def image(engine, each_server):
    tag = f"localhost/handrail-test-{each_server.name}"
    settings = ["--build-arg", f"BASE={BASE}", "--build-arg", f"SERVER={each_server.name}"]
    subprocess.run([engine, "build", "-q", *FLAGS, *settings, "-t", tag, REPOSITORY], check=True)
    return tag


@contextmanager
def container(engine, *arguments):
    """The command that runs a container, which is removed afterwards however it ended."""
    name = f"handrail-test-{uuid.uuid4().hex}"
    try:
        yield name, [engine, "run", "--rm", "--name", name, *FLAGS, *map(str, arguments)]
    finally:
        succeeds(engine, "rm", "--force", name)


@contextmanager
def postgres_in_a_container(engine, folder):
    tag, port = "localhost/handrail-test-database", str(free_port())
    (folder / "Dockerfile").write_text(POSTGRES)
    subprocess.run([engine, "build", "-q", *FLAGS, "-t", tag, folder], check=True)
    with container(engine, "--detach", tag, "-p", port) as (name, command):
        subprocess.run(command, check=True)
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        psql = [engine, "exec", name, "psql", url, "-c"]
        fill = "CREATE TABLE fruit AS SELECT 'quince' AS name"
        wait_until(lambda: succeeds(*psql, fill), "the database is filled", 60)
        yield url


@pytest.fixture(scope="module")
def launch(engine, each_server, tmp_path_factory):
    if each_server.name != "postgres":
        yield each_server.launch
        return
    with postgres_in_a_container(engine, tmp_path_factory.mktemp("database")) as url:
        yield replace(each_server.launch, args=[url])


def locked_down(each_server, launch):
    work = each_server.folder / "work"
    work.chmod(0o777)
    variables = [f"--env={name}" for name in launch.env if not name.startswith("XDG_")]
    return ["--read-only", "--tmpfs=/tmp", f"--volume={work}:{work}", *variables]


def test_over_stdio(engine, image, each_server, launch):
    flags = locked_down(each_server, launch)
    with (
        container(engine, "-i", *flags, image, *launch.args) as (name, command),
        on_pipes(command, env=launch.env) as wire,
    ):
        assert_answers(wire, launch)
        assert subprocess.check_output([engine, "exec", name, "id", "-u"]) == b"10001\n"
        assert not succeeds(engine, "exec", "--user=0", name, "touch", "/written")
        wire.process.stdin.close()
        assert wire.process.wait(60) == 0


def test_over_http(engine, image, each_server, launch):
    token = "a-token-for-the-container"
    flags = [*locked_down(each_server, launch), "--env=MCP_PORT", "--env=MCP_AUTH_TOKEN"]
    with (
        container(engine, *flags, image, *launch.args) as (name, command),
        listening(command, launch.env | {"MCP_AUTH_TOKEN": token}) as server,
    ):
        assert post_call(server.url, launch.tool, launch.arguments).status_code == 401
        reply = post_call(server.url, launch.tool, launch.arguments, token)
        assert launch.expected in text_in(reply.json()["result"])
        assert succeeds(engine, "stop", name)
        assert server.wait(60) == 0
