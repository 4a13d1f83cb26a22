"""The settings that the command line gives to the browser."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handrail_browser.deadline import Timeouts
from handrail_browser.network.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The browser's own options. `cli.py` describes each one."""

    boundary: Boundary = field(default_factory=Boundary)

    executable_path: Path | None = None
    browser: str | None = None
    cdp_endpoint: str | None = None
    playwright_endpoint: str | None = None
    cdp_headers: dict[str, str] = field(default_factory=dict)
    headed: bool = False
    no_sandbox: bool = False

    user_data_dir: Path | None = None
    storage_state: Any = None
    viewport_size: tuple[int, int] | None = None
    device: str | None = None
    user_agent: str | None = None
    ignore_https_errors: bool = False
    context_options: dict[str, Any] = field(default_factory=dict)
    """Further options for Playwright's `new_context`."""

    caps: tuple[str, ...] = ()
    save_trace: bool = False
    test_id_attribute: str | None = None
    init_scripts: tuple[str, ...] = ()
    timeouts: Timeouts = field(default_factory=Timeouts)
    secrets: dict[str, str] = field(default_factory=dict)
    codegen: str = ""
    """The language in which actions are recorded as test code. If it is empty, they are not."""

    output_dir: Path | None = None
    upload_dir: tuple[Path, ...] = ()
    max_sessions: int = 16
    session_idle: float = 900

    @property
    def endpoint(self) -> str | None:
        """The address of the browser to attach to, or None if the server starts its own."""
        return self.cdp_endpoint or self.playwright_endpoint
