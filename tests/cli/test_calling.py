import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from handrail_cli.client.values import typed_arguments
from handrail_cli.main import main
from handrail_cli.terminal import Failure
from tests.support.clients import REPOSITORY, executable
from tests.support.processes import SAMPLE, free_port, listening

pytestmark = pytest.mark.slow
ODD = [sys.executable, Path(__file__).with_name("odd_server.py")]


def test_every_subcommand_has_help_with_an_example(handrail):
    names = main.list_commands(None)
    assert len(names) == 16
    assert "Example: handrail run " in " ".join(handrail("run", "--help").split())
    for name in {*names} - {"run"}:
        assert (
            f"Example: handrail {name} "
            in main.resolve_command(click.Context(main), [name])[1].help
        )


def test_lists(handrail):
    assert "edit(edits: array, dry_run?: boolean, mode?: a)" in handrail("tools", "--", *SAMPLE)
    assert "note://{name}" in handrail("resources", "--", *SAMPLE)
    listed = json.loads(handrail("prompts", "--json", "--", *SAMPLE))
    assert listed["prompts"][0]["name"] == "summarise"


def test_a_call_a_read_and_a_prompt(handrail):
    assert handrail("call", "echo", "text=007", "times=2", "--", *SAMPLE) == "007007\n"
    assert handrail("read", "note://a", "--", *SAMPLE) == "note a\n"
    assert handrail("prompt", "summarise", "name=a", "--", *SAMPLE) == "user: Summarise note a\n"


def test_a_cut_reply_can_be_continued(handrail):
    command = "call", "echo", f"text={'x' * 400}end", "resume_at=400", "--", *SAMPLE
    assert handrail(*command) == "end\n"


def test_the_first_command_of_the_readme():
    command = re.search(r"uv run handrail call .*", (REPOSITORY / "README.md").read_text("utf-8"))[
        0
    ]
    as_it_stands = os.environ | {"UV_NO_SYNC": "1", "UV_PROJECT_ENVIRONMENT": sys.prefix}
    assert "weather/" in subprocess.check_output(
        shlex.split(command), cwd=REPOSITORY, env=as_it_stands, text=True
    )


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["call", "misbehave", "how=os", "--", *SAMPLE], 1, "Not found"),
        (["call", "misbehave", "how=os", "--json", "--", *SAMPLE], 1, '"isError": true'),
        (["read", "note://lost", "--", *SAMPLE], 1, "the note is lost"),
        (["call", "ecko", "--", *SAMPLE], 2, "Did you mean 'echo'?"),
        (["call", "echo", "txt=a", "--", *SAMPLE], 2, "Did you mean 'text'?"),
        (["call", "echo", "text=a"], 2, "Name the server"),
        (["tools", "--", "no-such-program"], 3, "Check the command"),
        (["tools", "--", *SAMPLE, "--bad"], 3, "No such option"),
        (
            [
                "tools",
                "--timeout",
                "0.5",
                "--",
                sys.executable,
                "-c",
                "import sys; sys.stdin.read()",
            ],
            3,
            "did not answer",
        ),
        (["tools", "--url", "nonsense"], 2, "not an http or https URL"),
        (["tools", "--config", "missing.json"], 4, "does not exist"),
    ],
)
def test_each_failure_has_its_code(handrail, args, code, message):
    assert message in handrail(*args, code=code)


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_url(handrail, transport):
    with listening(SAMPLE, {"MCP_AUTH_TOKEN": "a-token-for-the-command"}, transport) as server:
        header = "--header", "Authorization: Bearer a-token-for-the-command"
        assert "echo(" in handrail("tools", server.url, *header)
        refused = handrail("tools", server.url, *header, "--header", "Origin: null", code=3)
        assert ("403" in refused, "token" in refused) == (True, False)
        assert "401" in handrail("call", "whoami", "--", server.url, code=3)
    handrail("tools", "--url", f"http://127.0.0.1:{free_port()}/mcp", code=3)


def test_an_entry_of_a_hosts_file(handrail, host_file):
    path = host_file(sample=SAMPLE, other=["no-such-program"])
    assert handrail("call", "echo", "text=a", "--config", path, "--server", "sample") == "a\n"
    assert "sample, other" in handrail("tools", "--config", path, code=2)


def test_images_are_saved_and_nothing_is_overwritten(handrail, tmp_path):
    (tmp_path / "result-1.png").write_bytes(b"mine")
    assert "result-2.png" in handrail("call", "picture", 'at={"x": 2}', "--", *ODD)
    assert [(tmp_path / f"result-{n}.png").read_bytes() for n in (1, 2)] == [b"mine", b"pixels" * 2]


def test_a_server_cannot_drive_the_terminal(handrail):
    assert handrail("call", "escape", "--", *ODD) == "\\u001b]0;title\\u0007a\\u000db\\u202e\n"
    assert "Draws.\\u001b[2J" in handrail("tools", "--", *ODD)
    as_json = handrail("call", "escape", "--json", "--", *ODD)
    assert json.loads(as_json)["content"][0]["text"] == "\x1b]0;title\x07a\rb\u202e"


@pytest.mark.parametrize(
    ("field", "texts", "value"),
    [
        ({"type": "string"}, ["[1]=2"], "[1]=2"),
        ({"type": "number"}, ["1e3"], 1000),
        ({"type": "boolean"}, ["Yes"], True),
        ({"type": ["integer", "null"]}, ["null"], None),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, ["null"], "null"),
        ({"type": "array", "items": {"type": "string"}}, ["1", '["b"]'], ["1", "b"]),
        ({"type": "array", "items": {"type": "integer"}}, ["1", "2"], [1, 2]),
        ({}, ["{}"], {}),
        ({}, ["a"], "a"),
    ],
)
def test_values_are_typed_by_the_schema(field, texts, value):
    pairs = [f"key={text}" for text in texts]
    assert typed_arguments(pairs, {"properties": {"key": field}}) == {"key": value}


@pytest.mark.parametrize(
    ("kind", "text"), [("integer", "1.5"), ("number", "NaN"), ("boolean", "2"), ("object", "{")]
)
def test_a_value_of_another_type_is_refused(kind, text):
    with pytest.raises(Failure, match=f"must be a JSON {kind}"):
        typed_arguments([f"key={text}"], {"properties": {"key": {"type": kind}}})


def test_help_does_not_import_the_sdk():
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    shown = subprocess.run([executable("handrail"), "-h"], capture_output=True, env=env, check=True)
    assert (b"Call a tool" in shown.stdout, b"pydantic" in shown.stderr) == (True, False)


def test_a_pipe_gets_utf8_whatever_the_code_page(handrail):
    code_page = {"PYTHONIOENCODING": "cp1252"}
    assert handrail("call", "echo", "text=é→", "--", *SAMPLE, env=code_page) == "é→\n"


def test_the_template_adds_more_digits_than_a_float_holds(handrail):
    command = "call", "add", "a=12345678901234567890.5", "b=0.1"
    assert handrail(*command, "--", executable("mcp-server-template")) == "12345678901234567890.6\n"
