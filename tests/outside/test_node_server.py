"""The `handrail` command on a server that we did not write."""

import json
import os

from tests.support.clients import executable


def test_the_node_filesystem_server(run_tool, tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\n")
    log, config = tmp_path / "log.jsonl", tmp_path / "hosts.json"
    node = f"{os.environ['HANDRAIL_TOOLS']}/npm/node_modules/.bin/mcp-server-filesystem", tmp_path

    def handrail(*args):
        return run_tool(executable("handrail"), *args)

    assert "read_text_file(path: string" in handrail("tools", "--", *node)
    handrail(
        "install",
        "cursor",
        "--file",
        config,
        "--",
        executable("handrail"),
        "trace",
        "--log",
        log,
        "--",
        *node,
    )
    assert json.loads(config.read_text())["mcpServers"]
    assert handrail("call", "read_text_file", "path=a.txt", "head=1", "--config", config) == "one\n"
    assert "ms: one" in handrail("show", log)
    assert "The list of 14 tools" in handrail("doctor", config)
