"""The filesystem server beside the official one, and its grep beside ripgrep."""

import functools

from benchmarks.installs import conda, count_tokens, npm, ours
from benchmarks.session import Session
from benchmarks.suites.filesystem import memory, node_modules, races, speed

PEER = "@modelcontextprotocol/server-filesystem"


def run(report, folder):
    command = ours("filesystem") / "mcp-server-filesystem"
    script = npm(f"{PEER}@2026.8.31") / PEER / "dist/index.js"
    start_ours = functools.partial(Session, command, "--journal", folder / "journal")
    start_peer = functools.partial(Session, "node", script)
    (root := folder / "root").mkdir()

    # The peer's replies have no cap, so for equal results ours gets none either.
    with start_ours(root, "--max-output", 10**8) as our, start_peer(root) as peer:
        tokens = count_tokens(our.tool_list())
        report.compare("Tool list", "tokens", tokens, "Node", count_tokens(peer.tool_list()))
        for work in speed.WORKS:
            work(report, root, our, peer)
    real = node_modules.node_modules()
    with start_ours(real, "--max-output", 10**8) as our, start_peer(real) as peer:
        node_modules.name_search(report, our, peer)
        node_modules.grep(report, our, conda("ripgrep=15") / "rg")
    with start_ours(root) as our, start_peer(root) as peer:
        speed.many_edits(report, root, our)
        races.lost_edits(report, root, our, peer)
        races.escapes(report, root, our, peer)
    memory.missed_edit(report, root, start_ours)
    memory.huge_file(report, root, start_ours)
    memory.many_files(report, root, start_ours)
