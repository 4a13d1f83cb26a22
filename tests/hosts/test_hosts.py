"""Every server in every real host, from `handrail install` to the last page of a long reply."""

import re
from contextlib import ExitStack

import pytest

from handrail_core.testing import next_arguments
from tests.hosts.hosts import HOSTS, Codex
from tests.hosts.model import ToolCall
from tests.support.installs import handrail_in
from tests.support.network import only_loopback
from tests.support.processes import SAMPLE, listening
from tests.support.servers import SERVERS, launched

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
OURS = [name for name in SERVERS if name != "template"]
# Short lines reach opencode's limit, and long ones with quotes reach Cline's.
LINES = [f"L{number}" for number in range(2_100)]
LINES += [f'L{number} "quoted"\t{"word " * 20}'.strip() for number in range(2_100, 2_500)]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The variables that make all hosts share the installed code and the launcher's answers."""
    folder = tmp_path_factory.mktemp("shared")
    env = {"XDG_DATA_HOME": str(folder / "data"), "XDG_STATE_HOME": str(folder / "state")}
    for server in OURS:
        handrail_in(folder, env)("install", "cursor", server, "--no-check")
    return env


@pytest.fixture(scope="module")
def launches(shared, tmp_path_factory):
    """Each server's backend, in a namespace with only loopback, where all the tests then run."""
    with only_loopback(), ExitStack() as stack:
        launches = {}
        for name in OURS:
            folder = tmp_path_factory.mktemp(name)
            launches[name] = stack.enter_context(launched(name, folder))
            handrail_in(folder, shared)("install", "cursor", *arguments_for(name, launches))
        yield launches


def arguments_for(server, launches):
    variables = [f"--env={name}={value}" for name, value in launches[server].env.items()]
    return server, *variables, "--", *launches[server].args


@pytest.fixture
def install(shared, launches):
    def install_in(host, *servers):
        for server in servers:
            handrail = handrail_in(host.home, shared)
            handrail("install", host.name, "--no-check", *arguments_for(server, launches))

    return install_in


def read_to_the_end(host, server, tool, **arguments):
    """Follow each page's note, and return the numbered lines that the model has seen."""
    seen = []
    while True:
        text = yield from host.call(server, tool, **arguments)
        seen += re.findall(r"(?:\b|(?<=\\n))L\d+\b", text)
        if not (note := re.search(r"Continue with [^\]]*\]", text)):
            return seen
        arguments |= next_arguments(note[0])


@pytest.mark.parametrize("kind", HOSTS)
def test_every_server_answers_and_a_long_file_is_read_whole(kind, tmp_path, launches, install):
    host = kind(tmp_path)
    install(host, *OURS)
    long_file = f"{launches['filesystem'].args[0]}/long.txt"
    with open(long_file, "w") as file:  # noqa: PTH123
        file.write("\n".join(LINES))
    seen = []

    def script():
        for name, launch in launches.items():
            assert launch.expected in (yield from host.call(name, launch.tool, **launch.arguments))
        seen.extend(
            (yield from read_to_the_end(host, "filesystem", "read_text_file", path=long_file))
        )

    first_turn, *_ = host.play(script())
    assert [name for name in OURS if not host.offers(first_turn, name, launches[name].tool)] == []
    assert seen == [line.split()[0] for line in LINES]


@pytest.mark.parametrize("kind", HOSTS)
@pytest.mark.usefixtures("launches")
def test_a_teams_server_is_reached_with_its_token_and_resumed(kind, tmp_path, shared):
    host = kind(tmp_path)
    token = "a-token-that-is-long-enough"
    host.env["TEAM_TOKEN"] = token
    pages = []

    def script():
        text = "L1 " + "x" * 96 + "\n"
        pages.extend((yield from read_to_the_end(host, "team", "echo", text=text, times=400)))

    with listening(SAMPLE, {"MCP_AUTH_TOKEN": token}) as server:
        sign_in = "--token-variable", "TEAM_TOKEN"
        if host.name == "cline":  # it fills in no variables
            sign_in = "--header", f"Authorization: Bearer {token}"
        handrail_in(host.home, shared)("install", host.name, server.url, "--name=team", *sign_in)
        host.play(script())
    assert len(pages) == 400


def test_a_script_in_codex_cannot_write_back_a_cut_page(tmp_path, launches, install):
    host = Codex(tmp_path)
    install(host, "filesystem")
    path = tmp_path.joinpath(launches["filesystem"].args[0], "rewritten.txt")
    path.write_text(original := "\n".join(LINES))
    program = """
        const read = await tools.mcp__filesystem__read_text_file({path: "rewritten.txt"});
        const content = read.content[0].text.replaceAll("L", "M");
        text(await tools.mcp__filesystem__write_file({path: "rewritten.txt", content}));
    """

    def script():
        assert '"isError":true' in (yield ToolCall("exec", program))

    host.play(script())
    assert path.read_text() == original
