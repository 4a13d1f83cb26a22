"""A search gives the same answer whether workers help it, fail it or are busy."""

import random
import sys
import time
from contextlib import closing

import psutil
import pytest

from handrail_core import Root
from handrail_core.files.workspace import Workspace
from handrail_filesystem.search import sharing
from handrail_filesystem.search.grep import Query, grep_folder
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.sieve import Sieve
from tests.filesystem.support import PNG, fill

pytestmark = pytest.mark.slow


@pytest.fixture
def workers(root, monkeypatch):
    """A pool whose workers are ready, and are offered every share."""
    monkeypatch.setattr(sharing, "_MIN_SHARED_FILES", 1)
    with closing(sharing.sieve_workers([str(root)])) as pool:
        while pool.running < pool.size:
            pool.start_all()
            time.sleep(0.05)
        yield pool


@pytest.fixture(autouse=True)
def _files(root):
    chance, made = random.Random(1), {}
    for number in range(400):
        text = "".join(chance.choices(["hay\n", "hay\r\n", "Köln ", "needle\n"], [9, 9, 9, 1], k=6))
        text = "hay\n" * 70_000 + text if number % 50 == 7 else text
        encoding = chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
        made[f"{number % 7}/é {number % 3}/{number}.txt"] = text.encode(encoding)
    fill(root, made | {"3/.env": "TOKEN=needle", "4/picture.png": PNG})


def search(root, workers, pattern="needle$"):
    query = Query(Matcher(pattern, literal=False, ignore_case=False), "content", 1, 0, 10**8)
    with Workspace([Root(str(root))]).walk(".") as walker:
        return grep_folder(walker, (), query, workers, None)


def alone(root, monkeypatch, pattern="needle$"):
    with monkeypatch.context() as patch:
        patch.setattr(sharing, "_SECONDS_BEFORE_STARTING", 10**6)
        return search(root, sharing.sieve_workers([]), pattern)


def worker_processes():
    children = psutil.Process().children(recursive=True)
    alive = [one for one in children if one.status() != psutil.STATUS_ZOMBIE]
    return [one for one in alive if "sieve_worker" in " ".join(one.cmdline())]


@pytest.mark.parametrize("pattern", ["needle$", r"\bKöln needle", "^needle"])
def test_workers_find_what_the_server_finds_alone(root, workers, monkeypatch, pattern):
    expected = alone(root, monkeypatch, pattern)
    monkeypatch.setattr(Sieve, "sift", None)  # so only a worker can sift
    found = search(root, workers, pattern)
    assert found == expected
    assert (found.files, found.binary_files) == (402, 1)
    assert found.hits
    assert not any(hit.path.endswith(".env") for hit in found.hits)


def test_a_search_does_the_work_of_workers_that_die(root, workers, monkeypatch):
    expected = alone(root, monkeypatch)
    ask = workers.ask_if_free

    def die_on_the_request(request, *limits):
        return ask(request | {"matcher": {}}, *limits)

    monkeypatch.setattr(workers, "ask_if_free", die_on_the_request)
    assert search(root, workers) == expected


def test_a_search_does_not_wait_for_workers_that_another_uses(root, workers, monkeypatch):
    expected = alone(root, monkeypatch)
    taken = [workers._take_idle() for _ in range(workers.size)]
    assert search(root, workers) == expected
    for worker in taken:
        worker.end()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no folder open")
def test_a_worker_does_not_answer_for_a_folder_that_took_the_same_name(root, workers):
    fill(root, {"top/a": "needle", "other/a": "hay"})
    query = Query(Matcher("needle", literal=True, ignore_case=False), "files", 0, 0, 1000)
    with Workspace([Root(str(root))]).walk("top") as walker:
        (root / "top").rename(root / "moved")
        (root / "other").rename(root / "top")
        assert [hit.path for hit in grep_folder(walker, (), query, workers, None).hits] == ["top/a"]


def test_closing_the_pool_ends_its_workers(workers):
    before = len(worker_processes())
    workers.close()
    assert len(worker_processes()) <= before - workers.size
