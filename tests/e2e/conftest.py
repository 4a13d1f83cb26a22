import shutil
import subprocess

import pytest

from tests.support.clients import REPOSITORY


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The packages as they now stand, committed to a repository away from the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for name in ("shared", "cli", "servers"):
        shutil.copytree(
            REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(REPOSITORY / name, copy)
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *arguments], cwd=copy, check=True)
    return copy
