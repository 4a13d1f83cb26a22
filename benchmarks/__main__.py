"""Installs the peers and our wheels, runs the suites in turn, and prints Markdown tables."""

import importlib
import pkgutil
import tempfile
from pathlib import Path

import click

from benchmarks.report import Report

SUITES = [suite.name for suite in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(suites):
    """Run the named suites, or all. A wrong answer from either side stops the run."""
    for name in suites or SUITES:
        with tempfile.TemporaryDirectory(prefix="handrail-bench-") as folder:
            suite = importlib.import_module(f"benchmarks.suites.{name}")
            suite.run(Report(name), Path(folder).resolve())


main()
