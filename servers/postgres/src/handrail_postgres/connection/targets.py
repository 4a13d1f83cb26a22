"""The databases that the server may reach, each resolved as libpq would."""

import configparser
import getpass
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from handrail_core import InvalidInputError
from handrail_postgres.connection import tls, urls
from handrail_postgres.connection.urls import Keywords

_NAMES_A_SERVER = ("PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE")
_LAST_PORT = 65_535
_OPTION = re.compile(r"(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")


@dataclass(frozen=True)
class Target:
    """One database, and how to log in to it."""

    name: str
    keywords: Keywords = field(repr=False)

    @property
    def hosts(self) -> list[str]:
        given = self.keywords.get("hostaddr") or self.keywords.get("host", "")
        return [host for host in given.split(",") if host]

    @property
    def ports(self) -> list[int]:
        return [int(port or 5432) for port in self.keywords.get("port", "").split(",")]

    @property
    def origin(self) -> str:
        """The start of a resource's URI: who and where, with no password."""
        host = next((host for host in self.hosts if not host.startswith("/")), "localhost")
        host = f"[{host}]" if ":" in host else host
        port = f":{self.ports[0]}" if "port" in self.keywords else ""
        return f"postgres://{quote(self.keywords['user'], safe='')}@{host}{port}"

    @property
    def secrets(self) -> list[str]:
        """What to mask.

        Not a password that is also the user's, database's or host's name: those are shown, and
        a mask in their place would give it away. No error or log is built from the password.
        """
        shown = {self.keywords["user"], self.keywords["dbname"], self.name, "postgres", *self.hosts}
        given = (self.keywords.get(key, "") for key in ("password", "sslpassword"))
        return [secret for secret in given if secret and secret not in shown]

    @property
    def settings(self) -> dict[str, str]:
        """Made in each transaction, since PgBouncer refuses them at start-up."""
        options = _OPTION.findall(self.keywords.get("options", ""))
        return {
            **{key: self.keywords[key] for key in urls.SETTINGS if key in self.keywords},
            **{key.replace("-", "_"): re.sub(r"\\(.)", r"\1", value) for key, value in options},
        }

    @property
    def startup(self) -> dict[str, str]:
        """What the first message carries. Options that set nothing tell a proxy where to route."""
        startup = {"application_name": self.keywords.get("application_name", "handrail-postgres")}
        if routing := _OPTION.sub("", self.keywords.get("options", "")).strip():
            startup["options"] = routing
        return startup


def find_targets(given: Sequence[str]) -> list[Target]:
    """The databases on the command line, or else the one in the environment."""
    if not (given := [text for text in given if text.strip()]):
        given = [os.environ.get("DATABASE_URL", "").strip()]
        if not given[0] and not any(map(os.environ.get, _NAMES_A_SERVER)):
            raise InvalidInputError(
                "no database was named.",
                "Pass its URL, or set DATABASE_URL, or PGHOST and libpq's other variables.",
            )
    targets = [_resolve(*urls.split_name(text)) for text in given]
    if len({target.name for target in targets}) < len(targets):
        raise InvalidInputError("two databases have one name.", "Give each as NAME=URL.")
    return targets


def _resolve(name: str, text: str) -> Target:
    keywords = tls.translate_ssl_flag(urls.parse(text))
    defaults = {key: os.environ.get(variable, "") for key, variable in urls.VARIABLES.items()}
    if service := keywords.get("service") or defaults["service"]:
        defaults |= _read_service(service)
    if "host" in keywords:
        defaults["hostaddr"] = ""
    keywords = {key: value for key, value in defaults.items() if value} | keywords
    keywords["user"] = keywords.get("user") or getpass.getuser()
    keywords.setdefault("dbname", keywords["user"])
    for key, form in (("port", r"[\d,]*"), ("connect_timeout", r"\d*")):
        if not re.fullmatch(form, keywords.get(key, ""), re.ASCII):
            raise InvalidInputError(f"the connection's {key} is not a number.")
    target = Target(name or keywords["dbname"], tls.settle(keywords))
    if max(target.ports) > _LAST_PORT:
        raise InvalidInputError(f"the connection's port is over {_LAST_PORT}.")
    return target


def _read_service(service: str) -> Keywords:
    path = Path(os.environ.get("PGSERVICEFILE") or "~/.pg_service.conf").expanduser()
    services = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        services.read(path, encoding="utf-8-sig")
        return dict(services[service])
    except (configparser.Error, KeyError):  # the first quotes lines, which hold passwords
        raise InvalidInputError(f"{path} does not define the service {service!r}.") from None
