"""What every server can be told."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from handrail_core.redaction import Secrets


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options that all servers share. `handrail_core.cli` describes each one."""

    transport: Literal["stdio", "http", "sse"] = "stdio"
    host: str = "127.0.0.1"
    port: int = 8000
    max_output: int = 30_000
    timeout: float = 60
    tools: tuple[str, ...] = ()
    exclude_tools: tuple[str, ...] = ()
    read_only: bool = False
    audit_log: Path | None = None
    log_level: str = "warning"
    version: str = ""
    secrets: Secrets = field(default_factory=Secrets)

    public_url: str | None = None
    http_hosts: tuple[str, ...] = ()
    http_origins: tuple[str, ...] = ()
    max_concurrent: int = 512
    rate_limit: int = 5_000
    oauth_issuer: str | None = None
    oauth_audience: str | None = None
    oauth_write_scope: str = "mcp:write"
    auth_tokens: tuple[str, ...] = field(default=(), repr=False)
    state_key: str | None = field(default=None, repr=False)

    @property
    def authenticates(self) -> bool:
        return bool(self.auth_tokens or self.oauth_issuer)

    @property
    def remote(self) -> bool:
        """Whether callers come over the network, and so may be many, and strangers."""
        return self.transport != "stdio"
