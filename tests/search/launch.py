from contextlib import contextmanager

from tests.support.clients import Launch


@contextmanager
def launch(folder):
    (folder / "guide.md").write_text("# Failures\n\nA request is retried twice.\n")
    env = {"MCP_INDEX_DIR": str(folder / ".index")}
    yield Launch("search", {"query": "retries"}, "guide.md:1-3 Failures", [str(folder)], env)
