"""A bundle is valid by the format's own validator, and starts as that format's own code says."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.installs import handrail_in
from tests.support.processes import on_pipes
from tests.support.servers import SERVERS, text_in

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
# This is how Claude Desktop turns a manifest and the user's answers into a command.
CONFIGURE = """
    import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
    const options = { ...JSON.parse(process.argv[1]), systemDirs: {}, pathSeparator: "/" };
    console.log(JSON.stringify(await getMcpConfigForManifest(options)));
"""


def node(*arguments):
    tools = Path(os.environ["HANDRAIL_TOOLS"])
    command = [tools / "node22/bin/node", *arguments]
    return subprocess.check_output(command, cwd=tools / "hosts", text=True)


def unpacked(folder, server):
    """Build a bundle, unpack it, and return its validated manifest."""
    handrail_in(folder)("bundle", server, "-o", "a.mcpb")
    with zipfile.ZipFile(folder / "a.mcpb") as archive:
        archive.extractall(folder / "unpacked")
    node("node_modules/.bin/mcpb", "validate", folder / "unpacked/manifest.json")
    return json.loads((folder / "unpacked/manifest.json").read_text())


def started(folder, manifest, **answers):
    options = {"manifest": manifest, "extensionPath": f"{folder}/unpacked", "userConfig": answers}
    config = json.loads(node("--input-type=module", "-e", CONFIGURE, json.dumps(options)))
    assert "${" not in json.dumps(config)
    env = config["env"] | {"XDG_STATE_HOME": f"{folder}/state", "UV_COMPILE_BYTECODE": "0"}
    return on_pipes([config["command"], *config["args"]], env=env)


def test_the_filesystem_bundle_obeys_its_fields(tmp_path):
    manifest = unpacked(tmp_path, "filesystem")
    assert manifest["user_config"]["directories"]["required"]
    folders = [tmp_path / name for name in ("my notes", "b", "c")]
    for folder in folders:
        folder.mkdir()
    first, *others = map(str, folders)
    answers = {"directories": [first], "read_only_root": others, "deny": "*.x *.y"}
    with started(tmp_path, manifest, **answers) as wire:
        assert not wire.call("write_file", path=f"{first}/a.txt", content="a")["isError"]
        assert wire.call("write_file", path=f"{first}/a.y", content="a")["isError"]
        assert wire.call("write_file", path=f"{others[1]}/a.txt", content="a")["isError"]
        assert others[1] in text_in(wire.call("list_allowed_directories"))
    with started(tmp_path, manifest, directories=[first], read_only=True) as wire:
        assert "write_file" not in [
            tool["name"] for tool in wire.ask("tools/list")["result"]["tools"]
        ]


@pytest.mark.parametrize("server", sorted({*SERVERS} - {"filesystem", "template"}))
def test_every_other_bundle_starts_with_its_defaults(tmp_path, server):
    manifest = unpacked(tmp_path, server)
    answers = {
        "github": {"github_personal_access_token": "a-made-up-token"},
        "postgres": {"database_url": "postgresql://me:a-password@127.0.0.1:1/shop"},
        "search": {
            "directories": [str(tmp_path / "unpacked/wheels")],
            "index_dir": f"{tmp_path}/i",
        },
    }.get(server, {})
    for name in answers:
        assert manifest["user_config"][name].get("sensitive", False) is (server != "search")
    with started(tmp_path, manifest, **answers) as wire:
        assert wire.ask("tools/list")["result"]["tools"]


def test_a_copy_of_the_template(tmp_path):
    handrail_in(tmp_path)("new", "tides")
    manifest = unpacked(tmp_path, "tides")
    assert list(manifest["user_config"]) == ["api_url"]
    with started(tmp_path, manifest) as wire:
        assert text_in(wire.call("add", a=1, b=2)) == "3"
