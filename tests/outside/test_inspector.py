"""The MCP Inspector's command line, as a client that we did not write."""

import json


def test_it_lists_and_calls_a_tool(run_tool, each_server, tmp_path):
    launch, (command, *args) = each_server.launch, each_server.command
    entry = {"command": command, "args": args, "env": launch.env}
    (tmp_path / "hosts.json").write_text(json.dumps({"mcpServers": {"it": entry}}))

    def inspect(*options):
        server = "--config", tmp_path / "hosts.json", "--server", "it"
        return json.loads(run_tool("mcp-inspector", "--cli", *server, "--method", *options))

    assert launch.tool in [tool["name"] for tool in inspect("tools/list")["tools"]]
    values = [f"--tool-arg={name}={value}" for name, value in launch.arguments.items()]
    result = inspect("tools/call", "--tool-name", launch.tool, *values)
    assert launch.expected in result["content"][0]["text"]
