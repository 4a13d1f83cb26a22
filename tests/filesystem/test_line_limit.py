"""Some hosts limit a reply's lines as well as its bytes. Our own paging keeps to both."""

import re

import pytest

from handrail_core import Root
from handrail_core.calls import begin_call
from handrail_core.files.workspace import Workspace
from handrail_filesystem.read.multiple import read_multiple
from handrail_filesystem.read.pages import Reader, open_text, read_page, read_tail
from handrail_filesystem.render import files, listings, matches, trees
from handrail_filesystem.search.grep import Query, grep_file
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.names import omissions_of, read_directory
from handrail_filesystem.search.tree import build_tree
from handrail_filesystem.sizes import reply_room, walk_room
from tests.filesystem.support import fill

pytestmark = pytest.mark.anyio

MAX_LINES = 50
NAMES = [f"item{number:03}" for number in range(300)]


@pytest.fixture
def workspace(root):
    fill(root, {"text": "\n".join(NAMES), **{f"folder/{name}": "" for name in NAMES}})
    return Workspace([Root(str(root))])


def text_page(workspace, offset):
    with open_text(workspace.jail, "text") as text:
        return files.page_text(read_page(text, reply_room(), offset or 1))


def listing_page(workspace, offset):
    return listings.directory_text(read_directory(workspace, "folder"), offset)


def grep_page(workspace, offset):
    matcher = Matcher("item", literal=True, ignore_case=False)
    query = Query(matcher, "content", 0, offset, walk_room().bytes)
    return matches.results_text(grep_file(workspace.jail, "text", query), query)


@pytest.mark.parametrize("get_page", [text_page, listing_page, grep_page])
async def test_pages_keep_to_the_limit_and_lose_nothing(workspace, get_page):
    seen, offsets = [], ["0"]
    with begin_call(60, max_lines=MAX_LINES):
        while offsets:
            page = get_page(workspace, int(offsets[0]))
            assert len(page.splitlines()) <= MAX_LINES
            seen += re.findall(r"item\d+", page)
            offsets = re.findall(r"Continue with offset=(\d+)", page)
    assert seen == NAMES


async def test_a_tail_keeps_its_last_lines(workspace):
    with begin_call(60, max_lines=MAX_LINES), open_text(workspace.jail, "text") as text:
        note, *lines = files.tail_text(read_tail(text, reply_room(), 200)).splitlines()
    assert 40 < len(lines) < MAX_LINES
    assert lines == NAMES[-len(lines) :]
    assert f"offset=-200, limit={200 - len(lines)}." in note


async def test_several_files_share_the_lines(workspace):
    with begin_call(60, max_lines=MAX_LINES):
        sections = read_multiple(
            Reader(workspace.jail), ["text"] * 2, reply_room(), files.measure_section
        )
    reply = files.sections_text(sections, 2)
    assert 40 < len(reply.splitlines()) <= MAX_LINES
    assert reply.count("Continue with read_text_file") == 2


async def test_a_tree_leaves_closed_what_has_too_many_lines(workspace):
    with begin_call(60, max_lines=MAX_LINES), workspace.walk(".") as walker:
        tree = build_tree(walker, None, walk_room(), trees.measure_as_text)
        [reply] = trees.tree_blocks(tree, "text", omissions_of(walker))
    assert reply.startswith("folder/…\ntext\n[No room to open")
