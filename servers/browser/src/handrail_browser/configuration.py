"""Turns the values of the command's options into settings, and refuses those that conflict."""

import io
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click
from click.core import ParameterSource

from handrail_browser.deadline import Timeouts
from handrail_browser.network.boundary import Boundary, is_on_loopback
from handrail_browser.network.upstream import UpstreamProxy
from handrail_browser.network.urls import parse_headers
from handrail_browser.settings import Settings
from handrail_core import DeniedError, InvalidInputError, Options
from handrail_core.redaction import names_a_secret
from handrail_core.sandbox.network import OriginRule

MOBILE_DEVICE = "Pixel 10"
_OPPOSITE_OPTIONS = (
    ("headed", "headless"),
    ("sandbox", "no_sandbox"),
    ("user_data_dir", "isolated"),
)
# At most one option of each group may be given.
_EXCLUSIVE_OPTIONS = (
    *_OPPOSITE_OPTIONS,
    ("device", "mobile"),
    ("user_data_dir", "storage_state"),
    ("user_data_dir", "cdp_endpoint", "playwright_endpoint"),
    ("executable_path", "cdp_endpoint", "playwright_endpoint"),
    ("allow_loopback", "cdp_endpoint", "playwright_endpoint"),
    ("no_network_policy", "allowed_origins"),
    ("no_network_policy", "blocked_origins"),
)


def build_settings(options: Options, given: dict[str, Any]) -> Settings:
    """Return the settings for the `given` options. Each secret in them is added to `options`."""
    _settle_opposites(given)
    _refuse_contradictions(options, given)
    boundary = _take_boundary(options, given)
    del given["headless"], given["isolated"], given["sandbox"]  # They only name the defaults.
    config = given.pop("config")
    secrets = config["secrets"] | _read_secrets(given.pop("secrets"))
    for secret in secrets.values():
        options.secrets.add(secret)
    codegen = given.pop("codegen") or ("typescript" if "testing" in given["caps"] else "none")
    if given.pop("mobile"):
        given["device"] = MOBILE_DEVICE
    timeouts_ms = [given.pop(f"timeout_{name}") for name in ("action", "navigation", "settle")]
    return Settings(
        boundary=boundary,
        storage_state=_read_storage_state(given.pop("storage_state")),
        context_options=config["context_options"] | _take_context_options(options, given),
        cdp_headers=_read_headers(options, given.pop("cdp_header")),
        init_scripts=tuple(_read_text(file) for file in given.pop("init_script")),
        timeouts=Timeouts(*(ms / 1000 for ms in timeouts_ms)),
        secrets=secrets,
        codegen="" if codegen == "none" else codegen,
        **given,
    )


def _settle_opposites(given: dict[str, Any]) -> None:
    """Let an option win over its opposite in the file. A false variable means the opposite."""
    source_of = click.get_current_context().get_parameter_source
    for name, opposite in (("headless", "headed"), ("sandbox", "no_sandbox")):
        if source_of(name) is ParameterSource.ENVIRONMENT and not given[name]:
            given[opposite] = True
    for group in _OPPOSITE_OPTIONS:
        from_file = [name for name in group if source_of(name) is ParameterSource.DEFAULT_MAP]
        if any(given[name] for name in group if name not in from_file):
            given.update(dict.fromkeys(from_file))


def _refuse_contradictions(options: Options, given: dict[str, Any]) -> None:
    """Raise if options are given that cannot be used together."""
    for group in _EXCLUSIVE_OPTIONS:
        used = [f"--{name.replace('_', '-')}" for name in group if given[name]]
        if len(used) > 1:
            raise InvalidInputError(f"{' and '.join(used)} cannot be used together.")
    port_source = click.get_current_context().get_parameter_source("port")
    if port_source is ParameterSource.COMMANDLINE and not options.remote:
        raise InvalidInputError("--port alone does not serve HTTP.", "Add --transport http.")
    if options.remote and given["user_data_dir"]:
        raise InvalidInputError("--user-data-dir would share one profile among all callers.")


def _take_boundary(options: Options, given: dict[str, Any]) -> Boundary:
    """Build the network boundary from its options, and remove those from `given`."""
    proxy_address = given.pop("proxy_server")
    proxy_bypass = given.pop("proxy_bypass")
    upstream = UpstreamProxy.parse(proxy_address, proxy_bypass) if proxy_address else None
    if upstream:
        options.secrets.add(unquote(upstream.url.password or ""))
    endpoint = given["cdp_endpoint"] or given["playwright_endpoint"]
    boundary = Boundary.build(
        allowed=_parse_origins(given.pop("allowed_origins")),
        blocked=_parse_origins(given.pop("blocked_origins")),
        private=given.pop("allow_private"),
        loopback=given.pop("allow_loopback") or not options.remote,
        shared=given.pop("share_loopback"),
        separable=not endpoint,
        may_ask=not options.remote,  # A caller over HTTP does not own the server's network.
        upstream=upstream,
    )
    if given.pop("no_network_policy"):
        if not endpoint:
            raise InvalidInputError("--no-network-policy is only for an attached browser.")
        return Boundary(enforced=False)
    if endpoint and not is_on_loopback(endpoint):
        raise DeniedError(
            "a browser on another machine cannot reach the proxy that enforces the network policy.",
            "Run it beside the server, on loopback, or pass --no-network-policy.",
        )
    return boundary


def _take_context_options(options: Options, given: dict[str, Any]) -> dict[str, Any]:
    """Return Playwright's options for a context, and remove our own for them from `given`."""
    chosen = {
        "extra_http_headers": _read_headers(options, given.pop("extra_header")),
        "permissions": list(given.pop("grant_permissions")),
        "service_workers": given.pop("block_service_workers") and "block",
    }
    return {name: value for name, value in chosen.items() if value}


def _read_headers(options: Options, lines: tuple[str, ...]) -> dict[str, str]:
    """Read headers, and have the secret ones masked."""
    headers = parse_headers(lines)
    for name, value in headers.items():
        if names_a_secret(name):
            _scheme, _, credential = value.rpartition(" ")
            options.secrets.add(credential)
    return headers


def _read_secrets(file: Path | None) -> dict[str, str]:
    """Return the values in a dotenv file, by their names."""
    if file is None:
        return {}
    from dotenv import dotenv_values  # noqa: PLC0415  (for a quicker start)

    values = dotenv_values(stream=io.StringIO(_read_text(file)), interpolate=False)
    return {name: value for name, value in values.items() if value}


def _read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeError as error:
        raise InvalidInputError(f"{file} is not in UTF-8.", "Save it again as UTF-8.") from error


def _read_storage_state(file: Path | None) -> Any:
    """Return the cookies and storage in a Playwright file, or None if no file is given."""
    if file is None:
        return None
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInputError(f"--storage-state is not JSON: {error}.") from error


def _parse_origins(values: tuple[str, ...]) -> tuple[OriginRule, ...]:
    """Read the rules in all values of an option. Semicolons, commas or spaces separate them."""
    origins = re.findall(r"[^;,\s]+", " ".join(values))
    if values and not origins:
        raise InvalidInputError("a list of origins is empty.", "Name an origin, or leave it out.")
    return tuple(OriginRule.parse(origin) for origin in origins)
