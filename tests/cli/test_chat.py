"""The host, with a scripted model on loopback and real servers."""

import json
import sys

import pytest

from tests.support.clients import executable
from tests.support.web import Response, web_server

pytestmark = pytest.mark.slow
TEMPLATE = [executable("mcp-server-template")]


def wants(*calls):
    functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return {
        "tool_calls": [
            {"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(functions)
        ]
    }


@pytest.fixture
def chat(handrail, host_file, tmp_path):
    """Runs a chat whose model says each of `script` in turn. Returns the output and requests."""

    def run(script, *args, servers=None, **checks):
        sent = []

        def model(request):
            sent.append(json.loads(request.body))
            said = script[min(len(sent), len(script)) - 1]
            if isinstance(said, Response):
                return said
            message = {"role": "assistant"} | (
                said if isinstance(said, dict) else {"content": said}
            )
            return Response(
                200, {"choices": [{"message": message}]}, {"content-type": "application/json"}
            )

        files = [executable("mcp-server-filesystem"), tmp_path]
        config = host_file(**servers or {"files": files, "sums": TEMPLATE})
        with web_server(model) as url:
            return handrail(
                "chat", "--config", config, "--model", "m", "--base-url", url, *args, **checks
            ), sent

    return run


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_tools_of_two_servers_and_one_timeline(chat, handrail, tmp_path):
    (tmp_path / "note.txt").write_text("ferry at nine")
    calls = wants(("read_text_file", '{"path": "note.txt"}'), ("add", '{"a": 2, "b": 3}'))
    printed, sent = chat([calls, "Done\x1b[2J"], "--yes", "--log", "log.jsonl", "When?")
    assert printed == "Done\\u001b[2J\n"
    assert {"add", "grep"} <= {tool["function"]["name"] for tool in sent[0]["tools"]}
    assert results(sent[1]) == ["ferry at nine", "5"]
    shown = handrail("show", "log.jsonl")
    assert shown.index("chat When?") < shown.index("tools/call add") < shown.index("ms: Done")


def test_it_asks_before_each_call(chat, tmp_path):
    writes = [("write_file", json.dumps({"path": name, "content": "x"})) for name in "abc"]
    _, sent = chat([wants(*writes), "Done"], "Write", typed="n\ny\n")  # and then no more input
    assert [(tmp_path / name).exists() for name in "abc"] == [False, True, False]
    assert "did not allow" in results(sent[1])[0]


def test_errors_go_back_to_the_model(chat):
    calls = wants(("ad", "{}"), ("one__add", "{"), ("one__add", "[]"), ("two__add", '{"a": 1}'))
    _, sent = chat([calls, "Sorry"], "-y", "Add", servers={"one": TEMPLATE, "two": TEMPLATE})
    for result, expected in zip(
        results(sent[1]), ["no tool 'ad'", "not JSON", "object", "b: is required"], strict=True
    ):
        assert result.startswith("Error: ")
        assert expected in result


def test_steps_are_capped(chat):
    _, sent = chat([wants(("add", '{"a": 1, "b": 1}'))], "-y", "--max-steps", "3", "Loop", code=6)
    assert len(sent) == 3


def test_a_conversation_keeps_its_history(chat):
    printed, sent = chat(["One", "Two"], servers={"sums": TEMPLATE}, typed="First\n\nSecond\n")
    assert printed == "One\nTwo\n"
    assert [message["content"] for message in sent[1]["messages"]] == ["First", "One", "Second"]


def test_react_discards_an_observation_that_the_model_made_up(chat):
    action = 'Thought: add\n**Action:** add\nAction Input: ```json\n{"a": 2, "b": 3}\n```'
    script = [
        f"{action}\nObservation: 6\nFinal Answer: 6",
        "Observation: 7\nFinal Answer: 7",
        "Final Answer: 5",
    ]
    printed, sent = chat(script, "--react", "-y", "Add", servers={"sums": TEMPLATE})
    assert printed == "5\n"
    assert "tools" not in sent[0]
    assert [message["content"] for message in sent[1]["messages"][2:]] == [action, "Observation: 5"]


@pytest.mark.parametrize(
    "failure",
    [Response(401, {"error": {"message": "bad key k3y-k3y-k3y"}}), Response(200, "<html>")],
)
def test_a_failure_of_the_api(chat, failure):
    printed, _ = chat(
        [failure], "Hi", servers={"sums": TEMPLATE}, code=5, env={"OPENAI_API_KEY": "k3y-k3y-k3y"}
    )
    assert "k3y" not in printed


def test_replies_that_bend_the_api(chat):
    calls = [{"function": {"name": "add", "arguments": {"a": 1, "b": 2}}}, {"function": None}]
    parts = [{"type": "text", "text": "Three"}]
    script = [{"tool_calls": calls}, {"content": parts, "tool_calls": []}]
    printed, sent = chat(script, "-y", "Add", servers={"sums": TEMPLATE})
    assert printed == "Three\n"
    _, asked, *answers = sent[1]["messages"]
    assert [call["id"] for call in asked["tool_calls"]] == [a["tool_call_id"] for a in answers]
    assert len({answer["tool_call_id"] for answer in answers}) == 2
    assert results(sent[1])[0] == "3"


def test_react_as_small_models_write_it(chat):
    action = 'Action 1: "add"\nAction Input 1: {"a": 2, "b": 3}\nObservation 1: 6'
    script = [action, "Thought: done\nAction: None\nFinal Answer: 5"]
    printed, sent = chat(script, "--react", "-y", "Add", servers={"sums": TEMPLATE})
    assert (printed, sent[1]["messages"][-1]["content"]) == ("5\n", "Observation: 5")


def test_a_server_that_dies_is_an_error_for_the_model(chat):
    dies = (
        "import os; from mcp.server import MCPServer;"
        "s = MCPServer('s'); s.add_tool(lambda: os._exit(1), 'die'); s.run()"
    )
    script = [wants(("die", "{}"), ("die", "{}")), "It is gone"]
    printed, sent = chat(script, "-y", "Go", servers={"s": [sys.executable, "-c", dies]})
    assert printed == "It is gone\n"
    assert [result[:6] for result in results(sent[1])] == ["Error:"] * 2


def test_a_mistyped_address_or_key(chat, handrail, host_file):
    options = ["--config", host_file(sums=TEMPLATE), "--model", "m", "Hi"]
    assert "port" in handrail("chat", *options, "--base-url", "http://127.0.0.1:x", code=2)
    printed, _ = chat(["One"], "Hi", servers={"sums": TEMPLATE}, env={"OPENAI_API_KEY": "k3y\r\n"})
    assert printed == "One\n"


def test_what_json_cannot_carry_does_not_end_the_chat(chat):
    calls = wants(("add", '{"a": NaN, "b": 1}'), ("add", '{"a": "\\ud800", "b": 1}'))
    script = [calls | {"content": "half \ud83d"}, "Done"]
    printed, sent = chat(script, "--yes", "Add", servers={"sums": TEMPLATE})
    assert printed == "Done\n"
    assert ["not JSON" in result for result in results(sent[1])] == [True, True]
