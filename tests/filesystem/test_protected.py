"""The protected files as the tools meet them, and the user's consent to one write."""

import pytest
from mcp.types import ElicitResult

from handrail_core.files.workspace import Policy
from tests.filesystem.support import edits, fill, snapshot
from tests.filesystem.test_guards import arrivals, assert_refused, offering, writes
from tests.support.clients import call, installed, refused
from tests.support.systems import HAS_LINKS, link_if_possible

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("name", [".mcp.json", ".vscode/tasks.json", ".ssh/authorized_keys"])
async def test_what_runs_unasked_cannot_be_changed(client, serve, root, name):
    fill(root, {name: "needle", "plain": ""})
    await assert_refused(client, root, [*writes(name), *arrivals(f"new/{name}")], "--allow-autorun")
    assert await call(client, "read_text_file", path=name) == "needle"
    async with serve(policy=Policy(allow_autorun=True)) as trusting:
        await call(trusting, "write_file", path=name, content="")


async def test_a_protected_file_is_not_reached_through_its_folder(client, root):
    fill(root, {"mine/tasks.json": "", "other/.vscode/tasks.json": "", "other/.git/objects/a": ""})
    link_if_possible(root / "link", "mine")
    calls = [
        ("move_file", {"source": "mine", "destination": ".vscode"}),
        ("copy_file", {"source": "other/.vscode", "destination": ".vscode"}),
        ("delete_file", {"path": "other/.vscode", "recursive": True}),
        ("delete_file", {"path": "other/.git/objects", "recursive": True}),
    ]
    if HAS_LINKS:
        calls += [("move_file", {"source": "link", "destination": ".vscode"})]
    await assert_refused(client, root, calls, "--allow-")


async def test_ordinary_work_is_not_blocked(client, root):
    template = "password: {{ .Values.password }}"
    fill(root, {"Talk.key": b"PK\3\4", "src/credentials/a.py": "", "chart/secrets.yaml": template})
    fill(root, {"node_modules/a/.npmrc": "_authToken=abc123", "node_modules/a/.husky/x": ""})
    await call(client, "move_file", source="Talk.key", destination="talks/Final.key")
    await call(client, "move_file", source="src/credentials", destination="src/auth")
    await call(client, "delete_file", path="node_modules", recursive=True)
    await call(client, "undo")
    assert await call(client, "read_text_file", path="chart/secrets.yaml") == template


async def test_no_change_makes_a_secret_readable(client, root):
    fill(root, {".npmrc": "_authToken=needle", "a/.cursor/mcp.json.bak": '"token": "needle"'})
    link_if_possible(root / "secrets.yaml", "data")
    fill(root, {"secrets.yaml": "x"})
    calls = [
        ("move_file", {"source": ".npmrc", "destination": "a.txt"}),
        ("copy_file", {"source": ".npmrc", "destination": "a.txt"}),
        ("copy_file", {"source": "secrets.yaml", "destination": "a.txt"}),
        ("edit_file", {"path": ".npmrc", "edits": edits(("_authToken=", ""))}),
        ("replace_in_files", {"path": ".npmrc", "pattern": "_authToken=", "replacement": ""}),
    ]
    await assert_refused(client, root, calls, "--allow-secrets")
    await call(client, "replace_in_files", path=".", pattern="(?i)token", replacement="")
    await call(client, "move_file", source=".npmrc", destination="b/.npmrc")
    assert "No matches" in await call(client, "grep", pattern="needle")


@pytest.mark.slow
async def test_with_home_as_the_root_all_of_handrails_state_is_closed(root):
    folders = [".cache/handrail/search", ".local/share/handrail", ".local/state/handrail/launcher"]
    fill(root, {f"{folder}/f": "needle" for folder in folders})
    async with installed(
        "filesystem", root, env={"HOME": str(root), "USERPROFILE": str(root)}
    ) as client:
        for folder in folders:
            calls = [("read_media_file", {"path": f"{folder}/f"}), *writes(f"{folder}/f")]
            for tool, arguments in calls:
                assert "server's own" in await refused(client, tool, **arguments)
        assert "Denied" in await refused(client, "move_file", source=".cache", destination="open")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The roots capability is deprecated")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_user_can_allow_one_write(root, tmp_path, mode):
    answers, questions = [ElicitResult(action="cancel")], []
    answers.append(ElicitResult(action="accept", content={"allow": True}))

    async def ask(_context, question):
        questions.append(question.message)
        return answers.pop()

    host = {"mode": mode, "elicitation_callback": ask, **offering([root])}
    async with installed("filesystem", "--journal", tmp_path / "journal", **host) as client:
        await call(client, "write_file", path=".envrc", content="use flake")
        answer = await refused(client, "write_file", path=".envrc", content="other")
    assert "without asking anyone.\nDo not retry" in answer
    assert "--allow-autorun" in answer
    assert "use flake" in questions[0]
    assert snapshot(root)[".envrc"][1] == b"use flake"
