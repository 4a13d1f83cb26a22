"""Parses connection strings, in the forms that people paste, into libpq's keywords.

No error message here quotes a part of the string that could be the password.
"""

import re
from urllib.parse import unquote

from handrail_core import InvalidInputError
from handrail_core.errors import suggest

Keywords = dict[str, str]

VARIABLES = {
    "application_name": "PGAPPNAME",
    "channel_binding": "PGCHANNELBINDING",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "datestyle": "PGDATESTYLE",
    "dbname": "PGDATABASE",
    "gssencmode": "PGGSSENCMODE",
    "gsslib": "PGGSSLIB",
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "krbsrvname": "PGKRBSRVNAME",
    "options": "PGOPTIONS",
    "passfile": "PGPASSFILE",
    "password": "PGPASSWORD",
    "port": "PGPORT",
    "require_auth": "PGREQUIREAUTH",
    "requirepeer": "PGREQUIREPEER",
    "service": "PGSERVICE",
    "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
    "ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION",
    "sslcert": "PGSSLCERT",
    "sslcrl": "PGSSLCRL",
    "sslcrldir": "PGSSLCRLDIR",
    "sslkey": "PGSSLKEY",
    "sslmode": "PGSSLMODE",
    "sslnegotiation": "PGSSLNEGOTIATION",
    "sslrootcert": "PGSSLROOTCERT",
    "target_session_attrs": "PGTARGETSESSIONATTRS",
    "timezone": "PGTZ",
    "user": "PGUSER",
}
"""The keywords that libpq also reads from the environment."""

SETTINGS = ("datestyle", "lock_timeout", "search_path", "statement_timeout", "timezone")
"""The server's own settings that other drivers take as keywords."""

_SYNONYMS = {
    "applicationname": "application_name",
    "channelbinding": "channel_binding",
    "connecttimeout": "connect_timeout",
    "currentschema": "search_path",
    "database": "dbname",
    "fallback_application_name": "application_name",
    "schema": "search_path",
    "server": "host",
    "userid": "user",
    "username": "user",
}
# These tune another driver's pool, cache or socket, and change neither a result nor its safety.
_IGNORED = re.compile(
    r"pgbouncer|supa|connection_limit|pool(_\w+|er|ing)?|(tcp)?keepalives?(_\w+)?|tcp_user_timeout"
    r"|(socket|login)_?timeout|(prepared_)?statement_cache_\w+|prepared_statements"
    r"|preparethreshold|default_query_exec_mode|binary_parameters|rewritebatchedinserts"
    r"|stringtype|client_encoding|charset|encoding|serverversion|sslcompression|sslsni"
    r"|uselibpqcompat|load_balance_hosts|readonly|max_\w+_lifetime|default_transaction_read_only"
    r"|(connection|command|idle_in_transaction_session)?_?timeout|m(in|ax)(imum)?poolsize"
)
_KEYWORDS = {*VARIABLES, *SETTINGS, "ssl", "sslpassword"}
_SHOWN_IN_REPLIES = ("host", "hostaddr", "dbname", "user")

_SCHEME = re.compile(
    r"(?P<jdbc>jdbc:)?(?:postgres(?:ql)?|postgis|pgsql)(?:\+\w+)?://", re.IGNORECASE
)
_PARAMETER = re.compile(r"[?&](\w+)=")
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:\[\]]*))(?::(?P<port>\d*))?")
# libpq's `key=value` or `key='quoted value'`.
_PAIR = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\\s'])(?:\\.|\S)*|$))")
# .NET's `Key=value;`, where the value may be in double or single quotes.
_DOTNET_PAIR = re.compile(r"""\s*(\w[\w ]*?)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^;]*?))\s*(?:;|$)""")
_IS_DOTNET = re.compile(r"(host|server|database|user ?(id|name))\s*=\s*[^\s;]*;", re.IGNORECASE)
_FORMS_HINT = "Write postgresql://user:password@host:5432/database, or host=... dbname=... user=..."


def split_name(given: str) -> tuple[str, str]:
    """Split `sales=postgresql://...` into name and connection string. The name may be empty."""
    name, _, rest = given.strip().partition("=")
    is_name = re.fullmatch(r"[\w.-]+", name) and not _is_keyword(name)
    if is_name and (_SCHEME.match(_unwrap(rest)) or _PAIR.match(_unwrap(rest))):
        return name, rest
    return "", given


def parse(given: str) -> Keywords:
    """Return the keywords of a URL, of libpq's `key=value` form or of .NET's `Key=value;` form."""
    text = _unwrap(given)
    scheme = _SCHEME.match(text)
    if not scheme:
        pairs = _parse_dotnet(text) if _IS_DOTNET.match(text) else _parse_pairs(text)
        # An unknown key could be the second half of a password that holds a space.
        return _normalise(pairs, may_quote_keys=False)
    is_jdbc = scheme["jdbc"] is not None
    keywords = _normalise(_parse_url(text[scheme.end() :], is_jdbc=is_jdbc), may_quote_keys=True)
    if is_jdbc and keywords.get("ssl") == "true":  # JDBC verifies, where libpq only encrypts
        keywords.setdefault("sslmode", "verify-full")
    return keywords


def remove_backslashes(value: str) -> str:
    """Undo libpq's escaping, in which a backslash protects the next character."""
    return re.sub(r"\\(.)", r"\1", value)


def _unwrap(text: str) -> str:
    """Remove the `psql` command and the quotes that a dashboard or a `.env` file may add."""
    text = text.strip().removeprefix("psql ").strip()
    return text[1:-1] if text[:1] in ("'", '"') and text.endswith(text[0]) else text


def _parse_url(text: str, *, is_jdbc: bool) -> Keywords:
    """Return the keywords of a URL whose scheme has been removed."""
    # A password may hold a raw `@`, `/`, `?` or `#`, and a parameter's value may hold an `@`.
    # So the credentials end at the last `@` before the first parameter that we know.
    known = (found.start() for found in _PARAMETER.finditer(text) if _is_keyword(found[1]))
    first_parameter = next(known, len(text))
    credentials, _, _ = text[:first_parameter].rpartition("@")
    user, _, password = credentials.partition(":")
    if "/" in user:  # that `@` is part of the database's name
        credentials = user = password = ""
    location, _, query = text.removeprefix(f"{credentials}@").partition("?")
    addresses, _, database = location.partition("/")

    hosts, ports = [], []
    for address in addresses.split(","):
        parts = _ADDRESS.fullmatch(address)
        if not parts:
            raise InvalidInputError("the URL's host or port is malformed.", _FORMS_HINT)
        hosts.append(parts["ipv6"] or parts["host"])
        ports.append(parts["port"] or "")
    keywords = {
        "user": user,
        "password": password,
        "host": ",".join(hosts),
        "port": ",".join(ports),
        "dbname": database.removesuffix("/"),
    }
    for parameter in filter(None, query.split("&")):
        key, equals, value = parameter.partition("=")
        if not equals:
            value = "true"
        elif is_jdbc or key == "options":  # these are form-encoded, with `+` for a space
            value = value.replace("+", " ")
        keywords[key] = value
    return {key: _decode(value) for key, value in keywords.items()}


def _decode(text: str) -> str:
    """Undo percent-encoding. Text that was clearly not encoded is returned unchanged."""
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:  # a raw `%`
        return text


def _parse_pairs(text: str) -> Keywords:
    """Return the keywords of libpq's `host=db dbname=shop` form."""
    keywords = {}
    position = 0
    while position < len(text):
        pair = _PAIR.match(text, position)
        if not pair:
            raise InvalidInputError("the connection string is not one for PostgreSQL.", _FORMS_HINT)
        key, quoted, bare = pair.groups("")
        keywords[key] = remove_backslashes(quoted or bare)
        position = pair.end()
    return keywords


def _parse_dotnet(text: str) -> Keywords:
    """Return the keywords of .NET's `Host=db;Database=shop` form."""
    if _DOTNET_PAIR.sub("", text).strip():
        raise InvalidInputError("the connection string is not one for PostgreSQL.", _FORMS_HINT)
    return {key.replace(" ", ""): "".join(value) for key, *value in _DOTNET_PAIR.findall(text)}


def _is_keyword(key: str) -> bool:
    """Return whether we know this key, even if only as one to ignore."""
    key = key.lower()
    return key in _KEYWORDS or key in _SYNONYMS or _IGNORED.fullmatch(key) is not None


def _normalise(given: Keywords, *, may_quote_keys: bool) -> Keywords:
    """Rename synonyms to libpq's keywords, drop ignored ones, and refuse unknown ones."""
    keywords = {}
    for key, value in given.items():
        if not _is_keyword(key):  # ignoring a misspelt `sslmode` would weaken TLS
            hint = suggest(key, sorted(_KEYWORDS))
            which = f" {key!r}" if may_quote_keys and key.isidentifier() else ""
            raise InvalidInputError(f"the connection string has an unknown parameter{which}.", hint)
        name = _SYNONYMS.get(key.lower(), key.lower())
        # After a wrong separator, the password would end up in a value that replies show.
        if name in _SHOWN_IN_REPLIES and re.search(r"(?i)(password|pwd)\s*=", value):
            raise InvalidInputError(f"the connection's {name} contains its password.", _FORMS_HINT)
        if value and name in _KEYWORDS:
            keywords[name] = value
    return keywords
