"""A launch as `handrail install` sets it up, beside the official filesystem server on Node."""

import json
import subprocess

from benchmarks.installs import REPOSITORY, npm
from benchmarks.session import Session, median_ms
from handrail_cli.host_config.shapes import arguments_of
from tests.support.installs import handrail_in


def run(report, folder):
    (notes := folder / "notes").mkdir()
    entry = handrail_in(folder)("install", "cursor", "filesystem", notes, "--print")
    installed = arguments_of(json.loads(entry)["mcpServers"]["filesystem"])
    package = "@modelcontextprotocol/server-filesystem"
    node = "node", npm(f"{package}@2026.8.31") / package / "dist/index.js", notes
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=REPOSITORY, text=True).strip()
    origin = f"git+{REPOSITORY.as_uri()}@{head}#subdirectory=servers/filesystem"
    uvx = "uvx", "--from", origin, "mcp-server-filesystem", notes

    def launch(command, *, calls):
        def once():
            with Session(*command, cwd=folder, env={"PYTHONDONTWRITEBYTECODE": ""}) as session:
                assert "read_text_file" in session.tool_list()
                if calls:
                    assert str(notes) in session.call("list_allowed_directories")
                session.kill()

        return once

    ours, peer = median_ms(launch(installed, calls=False), launch(node, calls=False))
    report.compare("Launch to the tool list", "ms", ours, "Node", peer)

    with Session(*installed) as our, Session(*node) as their:
        assert our.tool_list()
        assert their.tool_list()
        ours, peer = our.peak_megabytes(), their.peak_megabytes()
        report.compare("Memory of an idle server", "MB", ours, "Node", peer)

    contenders = (launch(command, calls=True) for command in (installed, uvx, node))
    ours, by_uvx, peer = median_ms(*contenders, rounds=10)
    report.compare("Launch to a first result", "ms", ours, "the uvx line", by_uvx)
    report.compare("Launch to a first result", "ms", ours, "Node", peer)

    with Session(*installed) as relayed, Session(*installed[installed.index("--") + 1 :]) as direct:
        calls = (
            lambda session=session: session.call("list_allowed_directories")
            for session in (relayed, direct)
        )
        through, without = median_ms(*calls, repeat=100)
    report.measure("Added to a call by the launcher", "ms", through - without)
