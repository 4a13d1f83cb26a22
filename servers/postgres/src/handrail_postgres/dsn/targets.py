"""Finds the configured databases, and fills in their defaults as libpq would."""

import configparser
import getpass
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from handrail_core import InvalidInputError
from handrail_postgres.dsn import tls, urls
from handrail_postgres.dsn.urls import Keywords

_SERVER_VARIABLES = ("PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE")
_CERTIFICATE_FILES = {
    "sslrootcert": "root.crt",
    "sslcrl": "root.crl",
    "sslcert": "postgresql.crt",
    "sslkey": "postgresql.key",
}
_MAX_PORT = 65_535
_DEFAULT_PORT = 5432
# One setting inside the `options` keyword: `-c name=value` or `--name=value`.
_OPTION = re.compile(r"(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")


@dataclass(frozen=True)
class Target:
    """One database, and how to log in to it."""

    name: str
    keywords: Keywords = field(repr=False)

    @property
    def hosts(self) -> list[str]:
        """The host names, addresses or socket folders to try, in order."""
        given = self.keywords.get("hostaddr") or self.keywords.get("host", "")
        return [host for host in given.split(",") if host]

    @property
    def ports(self) -> list[int]:
        """The port of each host, or one port for all of them."""
        return [int(port or _DEFAULT_PORT) for port in self.keywords.get("port", "").split(",")]

    @property
    def origin(self) -> str:
        """The user, host and port as the start of a URI. It never holds the password."""
        host = next((host for host in self.hosts if not host.startswith("/")), "localhost")
        host = f"[{host}]" if ":" in host else host
        port = f":{self.ports[0]}" if "port" in self.keywords else ""
        return f"postgres://{quote(self.keywords['user'], safe='')}@{host}{port}"

    @property
    def secrets(self) -> list[str]:
        """The passwords that must be masked in replies and logs."""
        given = (self.keywords.get(key, "") for key in ("password", "sslpassword"))
        return list(filter(self.is_worth_masking, given))

    def is_worth_masking(self, password: str) -> bool:
        """Return False for a password that equals the user, database or host name.

        Those names are shown in replies, so a mask in their place would reveal the password.
        """
        shown = {self.keywords["user"], self.keywords["dbname"], self.name, "postgres", *self.hosts}
        return bool(password) and password not in shown

    @property
    def settings(self) -> dict[str, str]:
        """The server settings that the connection string asks for.

        They are set in each transaction, because PgBouncer refuses them at start-up.
        """
        settings = {key: self.keywords[key] for key in urls.SETTINGS if key in self.keywords}
        for name, value in _OPTION.findall(self.keywords.get("options", "")):
            settings[name.replace("-", "_")] = urls.remove_backslashes(value)
        return settings

    @property
    def startup_parameters(self) -> dict[str, str]:
        """The parameters that are sent when a connection opens."""
        application = self.keywords.get("application_name", "handrail-postgres")
        parameters = {"application_name": application}
        # The part of `options` that is not a setting tells a proxy where to route the connection.
        if routing := _OPTION.sub("", self.keywords.get("options", "")).strip():
            parameters["options"] = routing
        return parameters


def find_targets(given: Sequence[str]) -> list[Target]:
    """Return a target for each connection string, or the one that the environment names."""
    strings = [text for text in given if text.strip()]
    if not strings:
        url = os.environ.get("DATABASE_URL", "").strip()
        if not url and not any(os.environ.get(name) for name in _SERVER_VARIABLES):
            raise InvalidInputError(
                "no database was named.",
                "Pass its URL, or set DATABASE_URL, or PGHOST and libpq's other variables.",
            )
        strings = [url]
    targets = [_resolve(*urls.split_name(text)) for text in strings]
    if len({target.name for target in targets}) < len(targets):
        raise InvalidInputError("two databases have the same name.", "Give each as NAME=URL.")
    return targets


def _resolve(name: str, text: str) -> Target:
    """Build a target from a connection string.

    What the string leaves out comes from the service file, and then from the environment.
    """
    keywords = tls.translate_ssl_flag(urls.parse(text))
    defaults = {key: os.environ.get(variable, "") for key, variable in urls.VARIABLES.items()}
    if service := keywords.get("service") or defaults["service"]:
        defaults |= _read_service(service)
    if "host" in keywords:
        defaults["hostaddr"] = ""
    defaults = {key: value for key, value in defaults.items() if value}
    keywords = _windows_certificates() | defaults | keywords
    keywords["user"] = keywords.get("user") or getpass.getuser()
    keywords.setdefault("dbname", keywords["user"])
    for key, form in (("port", r"[\d,]*"), ("connect_timeout", r"\d*")):
        if not re.fullmatch(form, keywords.get(key, ""), re.ASCII):
            raise InvalidInputError(f"the connection's {key} is not a number.")
    target = Target(name or keywords["dbname"], tls.choose_mode(keywords))
    if max(target.ports) > _MAX_PORT:
        raise InvalidInputError(f"the connection's port is over {_MAX_PORT}.")
    return target


def _windows_folder() -> Path | None:
    """Return the folder in which libpq keeps its files on Windows, if there is one."""
    folder = Path(os.environ.get("APPDATA", ""), "postgresql")
    return folder if sys.platform == "win32" and folder.is_absolute() and folder.is_dir() else None


def _windows_certificates() -> Keywords:
    """Return the certificates in that folder. The driver reads only the passwords from there."""
    if not (folder := _windows_folder()):
        return {}
    paths = {keyword: folder / name for keyword, name in _CERTIFICATE_FILES.items()}
    return {keyword: str(path) for keyword, path in paths.items() if path.exists()}


def _read_service(service: str) -> Keywords:
    """Return the keywords of one section of libpq's service file."""
    usual = _windows_folder() or Path("~")
    path = Path(os.environ.get("PGSERVICEFILE") or usual / ".pg_service.conf").expanduser()
    services = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        services.read(path, encoding="utf-8-sig")
        return dict(services[service])
    except (configparser.Error, KeyError):  # the parser's message could quote a password
        raise InvalidInputError(f"{path} does not define the service {service!r}.") from None
