"""The settings that the command line gives to the browser."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handrail_browser.network.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The browser's own options. `cli.py` describes each one."""

    boundary: Boundary = field(default_factory=Boundary)

    executable_path: Path | None = None
    browser: str | None = None
    cdp_endpoint: str | None = None
    playwright_endpoint: str | None = None
    headed: bool = False
    no_sandbox: bool = False

    user_data_dir: Path | None = None
    storage_state: Any = None
    viewport_size: tuple[int, int] | None = None
    device: str | None = None
    user_agent: str | None = None
    ignore_https_errors: bool = False

    output_dir: Path | None = None
    upload_dir: tuple[Path, ...] = ()
    max_sessions: int = 16
    session_idle: float = 900

    @property
    def endpoint(self) -> str | None:
        """The address of the browser to attach to, or None if the server starts its own."""
        return self.cdp_endpoint or self.playwright_endpoint
