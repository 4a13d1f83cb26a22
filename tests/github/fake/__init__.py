"""A stateful GitHub Enterprise Server on loopback, with real git repositories behind it."""

from tests.github.fake import actions, alerts, code, graph, people, tracker  # noqa: F401  (their routes)
from tests.github.fake.hub import TOKEN, Hub, serving

__all__ = ["TOKEN", "Hub", "serving"]
