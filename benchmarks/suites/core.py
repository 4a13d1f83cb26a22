"""The shared layer on stdio, beside the stock SDK and Node."""

import subprocess

from benchmarks.installs import REPOSITORY, npm, ours
from benchmarks.session import Session, median_ms

BASELINES = REPOSITORY / "benchmarks" / "baselines"


def add(session):
    assert session.call("add", a=2, b=3) == "5"


def run(report, folder):
    python = ours("core") / "python"
    railed, stock = (python, BASELINES / "railed.py"), (python, BASELINES / "stock.py")
    with Session(*railed) as our, Session(*stock) as peer:
        times = median_ms(lambda: add(our), lambda: add(peer), rounds=30, repeat=100)
        report.compare("A trivial call", "ms", times[0], "stock SDK", times[1])
        report.compare(
            "Peak memory", "MB", our.peak_megabytes(), "stock SDK", peer.peak_megabytes()
        )

    package = "@modelcontextprotocol/server-filesystem"
    node = "node", npm(f"{package}@2026.8.31") / package / "dist/index.js", folder
    filesystem = ours("filesystem") / "mcp-server-filesystem", folder

    def lists_its_folder(session):
        assert str(folder) in session.call("list_allowed_directories")

    def first_result(command, ask):
        def launch():
            with Session(*command) as session:
                ask(session)
                session.kill()

        return launch

    def import_sdk():
        subprocess.run([python, "-c", "import os, mcp.server; os._exit(0)"], check=True)

    railed_ms, stock_ms, filesystem_ms, node_ms, import_ms = median_ms(
        first_result(railed, add),
        first_result(stock, add),
        first_result(filesystem, lists_its_folder),
        first_result(node, lists_its_folder),
        import_sdk,
        rounds=15,
    )
    work = "First result after launch"
    report.compare(f"{work}, trivial server", "ms", railed_ms, "stock SDK", stock_ms)
    report.compare(f"{work}, filesystem", "ms", filesystem_ms, "stock SDK", stock_ms)
    report.compare(f"{work}, filesystem", "ms", filesystem_ms, "Node", node_ms)
    report.measure("Floor: start Python and import the SDK", "ms", import_ms)
