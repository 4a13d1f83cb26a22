"""Random changes, undos, redos and kills from two servers. No version may become unreachable."""

import os
import random
import sys
import warnings
from contextlib import closing
from functools import partial

import pytest

from handrail_core import HandrailError, Jail, Root
from handrail_core.text.editing import Edit, apply_edits
from handrail_filesystem.write.batches import delete_files, move_files
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import Writer
from handrail_filesystem.write.undo import list_jobs, sweep, undo
from tests.filesystem.support import fill

NAMES = ["a", "b", "linked", "d", "d/a", "e/f/g"]
SEEDS = int(os.environ.get("HANDRAIL_JOURNAL_SEEDS", "12"))


def versions(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".handrail-" not in str(path))
    return {path.read_text() for path in files}


def random_call(chance, text, job_ids):
    a, b, c = chance.sample(NAMES, 3)
    job_id, force = chance.choice(job_ids or [1]), chance.random() < 0.5
    return chance.choice(
        [
            lambda writer: writer.write(a, text),
            lambda writer: writer.write(a, text),
            lambda writer: writer.write(a, text, append=True),
            lambda writer: writer.edit(
                a, partial(apply_edits, edits=[Edit(old_text="<", new_text=text, replace_all=True)])
            ),
            lambda writer: writer.copy(a, b),
            lambda writer: move_files(writer, [(a, b)], dry_run=False),
            lambda writer: move_files(writer, [(a, "tmp"), (b, a), ("tmp", b)], dry_run=False),
            lambda writer: delete_files(writer, [a, c][: 1 + force], recursive=True),
            undo,
            lambda writer: undo(writer, redo=True),
            lambda writer: undo(writer, a, force=force),
            lambda writer: undo(writer, job_id=job_id, force=force),
        ]
    )


def run(call, jail, journal):
    try:
        sweep(Writer(jail, journal))
        call(Writer(jail, journal))
    except HandrailError as error:
        return str(error)
    return ""


def run_and_die(call, jail, journal, changes_to_live):
    """Run a call in a child process, which dies just before one of its changes to the disk."""
    changing = {"write", "replace", "link", "unlink", "mkdir", "truncate", "fsync", "execute"}

    def count(_frame, event, function):
        nonlocal changes_to_live
        if event == "c_call" and function.__name__ in changing:
            changes_to_live -= 1
            if changes_to_live < 0:
                os._exit(0)

    def watched(writer):
        sys.setprofile(count)
        call(writer)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            run(watched, jail, journal)
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_version_stays_reachable(root, tmp_path, other_disk, seed):
    chance = random.Random(seed)
    fill(root, {"a": "<a>", "linked": "<linked>", "d/a": "<d/a>"})
    os.link(root / "linked", tmp_path / "twin")
    jail, folder = Jail([Root(str(root))]), str(other_disk if seed % 2 else tmp_path / "journal")
    with closing(Journal(folder)) as first, closing(Journal(folder)) as second:
        wanted = versions(root)
        for number in range(60):
            journal = chance.choice([first, second])
            job_ids = [job.id for job in list_jobs(Writer(jail, journal))]
            call = random_call(chance, f"<{number}>", job_ids)
            if chance.random() < 0.3 and hasattr(os, "fork"):  # Windows runs the rest
                first.close()  # a connection must not cross a fork
                second.close()
                run_and_die(call, jail, journal, chance.randrange(20))
            else:
                run(call, jail, journal)
            wanted |= versions(root)

        reached = versions(root)
        for job in list_jobs(Writer(jail, first)):
            go_back = partial(undo, job_id=job.id, force=True)
            if "Not a directory" in run(go_back, jail, first):  # a file has taken a folder's name
                in_the_way = [name for name in ("d", "e", "e/f") if (root / name).is_file()]
                run(partial(delete_files, paths=in_the_way), jail, first)
                run(go_back, jail, first)
            reached |= versions(root)
    # An append keeps the version before it as the start of the file.
    assert {old for old in wanted if not any(new.startswith(old) for new in reached)} == set()
    assert list(root.rglob(".handrail-*")) == []
