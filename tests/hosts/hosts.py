"""Five real hosts, each run once without a terminal, with a new home and a made-up key."""

import json
import os
import subprocess
from pathlib import Path

from tests.hosts.model import ToolCall, scripted_model

PROMPT = "do the scripted task"
KEY = "a-made-up-key"


class Host:
    """`name` is what `handrail install` calls it."""

    name = program = tool_name = ""
    added_arguments = {}  # noqa: RUF012

    def __init__(self, folder):
        self.home, self.project = folder / "home", folder / "project"
        self.home.mkdir()
        self.project.mkdir()
        tools = Path(os.environ["HANDRAIL_TOOLS"])
        self._executable = tools / "hosts/node_modules" / self.program
        self.env = {"HOME": str(self.home), "PATH": f"{tools}/node22/bin:/usr/bin:/bin"}

    def prepare(self, url):
        """Point the host at the model. Returns its arguments and its further variables."""
        raise NotImplementedError

    def call(self, server, tool, /, **arguments):
        """A step of a script, which returns the text that the model saw."""
        name = self.tool_name.format(server=server, tool=tool)
        return (yield ToolCall(name, arguments | self.added_arguments))

    def finish(self):
        """The steps that end a script."""
        yield from ()

    def offers(self, turn, server, tool):
        return self.tool_name.format(server=server, tool=tool) in json.dumps(turn)

    def play(self, script):
        """Run the host with a script as its model, and return the model's turns."""

        def whole():
            yield from script
            yield from self.finish()

        with scripted_model(whole()) as model:
            arguments, variables = self.prepare(model.url)
            output = self.run(*arguments, env=variables)
        assert model.turns, output
        assert model.finished or self.name == "cline", output  # Cline leaves at its last call
        return model.turns

    def run(self, *arguments, env=None):
        finished = subprocess.run(
            [self._executable, *arguments],
            env=self.env | (env or {}),
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )
        output = finished.stdout[-2000:] + finished.stderr[-2000:]
        assert finished.returncode == 0, output
        return output


def merge_into(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    old = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(old | settings))


class ClaudeCode(Host):
    name, program, tool_name = "claude-code", ".bin/claude", "mcp__{server}__{tool}"

    def prepare(self, url):
        servers = json.loads((self.home / ".claude.json").read_text())["mcpServers"]
        allowed = ",".join(f"mcp__{server}" for server in servers)
        return ["-p", PROMPT, "--permission-mode", "default", "--allowedTools", allowed], {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def call(self, server, tool, /, **arguments):
        yield ToolCall("ToolSearch", {"query": f"select:mcp__{server}__{tool}"})
        return (yield from super().call(server, tool, **arguments))


class Codex(Host):
    name, program, tool_name = "codex", ".bin/codex", "mcp__{server}__{tool}"

    def prepare(self, url):
        provider = f'{{name="fake",base_url="{url}/v1",env_key="KEY",wire_api="responses"}}'
        settings = ["-c", 'model_provider="fake"', "-c", f"model_providers.fake={provider}"]
        for server in ("browser", "filesystem"):
            if f"[mcp_servers.{server}]" in (self.home / ".codex/config.toml").read_text():
                settings += ["-c", f'mcp_servers.{server}.default_tools_approval_mode="approve"']
        return ["exec", "--skip-git-repo-check", *settings, PROMPT], {"KEY": KEY}

    def call(self, server, tool, /, **arguments):
        function = self.tool_name.format(server=server, tool=tool)
        program = f"text((await tools.{function}({json.dumps(arguments)})).content[0].text)"
        return (yield ToolCall("exec", program))

    def offers(self, turn, server, _tool):
        return f"mcp__{server}" in json.dumps(turn)  # it shows a server's name, and not its tools


class Gemini(Host):
    name, program, tool_name = "gemini", ".bin/gemini", "mcp_{server}_{tool}"
    added_arguments = {"wait_for_previous": True}  # noqa: RUF012  (as it tells the model to)

    def prepare(self, url):
        sign_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        merge_into(self.home / ".gemini/settings.json", sign_in)
        return ["-m", "gemini-2.5-pro", "--yolo", "-p", PROMPT], {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }


class Opencode(Host):
    name, program, tool_name = "opencode", ".bin/opencode", "{server}_{tool}"

    def prepare(self, url):
        options = {"baseURL": f"{url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        merge_into(self.project / "opencode.json", {"provider": {"fake": provider}})
        return ["run", "-m", "fake/m", PROMPT], {"OPENCODE_DISABLE_MODELS_FETCH": "1"}


class Cline(Host):
    name, program, tool_name = "cline", "cline/bin/cline", "{server}__{tool}"

    def prepare(self, url):
        self.run("auth", "-p", "openai-compatible", "-k", KEY, "-m", "m", "-b", f"{url}/v1")
        return [PROMPT], {}

    def finish(self):
        summary = "The scripted task is done, and nothing is left."
        yield ToolCall("submit_and_exit", {"summary": summary, "verified": True})


HOSTS = [ClaudeCode, Cline, Codex, Gemini, Opencode]
