"""Connection strings as people paste them, read into libpq's keywords.

No error here quotes a part of the string that may be the password.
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
_IRRELEVANT = re.compile(
    r"pgbouncer|supa|connection_limit|pool(_\w+|er|ing)?|(tcp)?keepalives?(_\w+)?|tcp_user_timeout"
    r"|(socket|login)_?timeout|(prepared_)?statement_cache_\w+|prepared_statements"
    r"|preparethreshold|default_query_exec_mode|binary_parameters|rewritebatchedinserts"
    r"|stringtype|client_encoding|charset|encoding|serverversion|sslcompression|sslsni"
    r"|uselibpqcompat|load_balance_hosts|readonly|max_\w+_lifetime|default_transaction_read_only"
    r"|(connection|command|idle_in_transaction_session)?_?timeout|m(in|ax)(imum)?poolsize"
)
_KEYWORDS = {*VARIABLES, *SETTINGS, "ssl", "sslpassword"}
_SHOWN = ("host", "hostaddr", "dbname", "user")

_SCHEME = re.compile(r"(jdbc:)?(?:postgres(?:ql)?|postgis|pgsql)(?:\+\w+)?://", re.IGNORECASE)
_PARAMETER = re.compile(r"[?&](\w+)=")
_ADDRESS = re.compile(r"(?:\[([^\]]+)\]|([^:\[\]]*))(?::(\d*))?")
_PAIR = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\\s'])(?:\\.|\S)*|$))")
_DOTNET_PAIR = re.compile(r"""\s*(\w[\w ]*?)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^;]*?))\s*(?:;|$)""")
_IS_DOTNET = re.compile(r"(host|server|database|user ?(id|name))\s*=\s*[^\s;]*;", re.IGNORECASE)
_FORMS = "Write postgresql://user:password@host:5432/database, or host=... dbname=... user=..."


def split_name(given: str) -> tuple[str, str]:
    """`sales=postgresql://...` as its name and its URL. The name is empty if there is none."""
    name, _, rest = given.strip().partition("=")
    is_url = _SCHEME.match(_unwrap(rest))
    is_named = re.fullmatch(r"[\w.-]+", name) and not _is_keyword(name)
    return (name, rest) if is_named and (is_url or _PAIR.match(_unwrap(rest))) else ("", given)


def parse(given: str) -> Keywords:
    """A URL, libpq's `key=value` form, or .NET's `Key=value;` form."""
    text = _unwrap(given)
    if not (scheme := _SCHEME.match(text)):
        pairs = _parse_dotnet(text) if _IS_DOTNET.match(text) else _parse_pairs(text)
        return _normalise(pairs, may_quote_keys=False)  # a password may hold a space
    keywords = _normalise(
        _parse_url(text[scheme.end() :], is_jdbc=bool(scheme[1])), may_quote_keys=True
    )
    if scheme[1] and keywords.get("ssl") == "true":  # JDBC verifies, where libpq only encrypts
        keywords.setdefault("sslmode", "verify-full")
    return keywords


def _unwrap(text: str) -> str:
    """Take off what a dashboard's copy button or a `.env` file adds."""
    text = text.strip().removeprefix("psql ").strip()
    return text[1:-1] if text[:1] in ("'", '"') and text.endswith(text[0]) else text


def _parse_url(text: str, *, is_jdbc: bool) -> Keywords:
    # A password may hold a raw `@`, `/`, `?` or `#`, and a parameter's value an `@`. So the
    # credentials end at the last `@` before the first parameter that we know.
    known = (found.start() for found in _PARAMETER.finditer(text) if _is_keyword(found[1]))
    credentials = text[: next(known, None)].rpartition("@")[0]
    user, _, password = credentials.partition(":")
    if "/" in user:  # that `@` stands in the database's name
        credentials = user = password = ""
    location, _, query = text.removeprefix(f"{credentials}@").partition("?")
    addresses, _, database = location.partition("/")

    found = [_ADDRESS.fullmatch(address) for address in addresses.split(",")]
    if not all(found):
        raise InvalidInputError("the URL's host or port is malformed.", _FORMS)
    keywords = {
        "user": user,
        "password": password,
        "host": ",".join(address[1] or address[2] for address in found if address),
        "port": ",".join(address[3] or "" for address in found if address),
        "dbname": database.removesuffix("/"),
    }
    for parameter in filter(None, query.split("&")):
        key, equals, value = parameter.partition("=")
        is_form_encoded = is_jdbc or key == "options"
        keywords[key] = (
            (value.replace("+", " ") if is_form_encoded else value) if equals else "true"
        )
    return {key: _decode(value) for key, value in keywords.items()}


def _decode(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:  # a raw `%`
        return text


def _parse_pairs(text: str) -> Keywords:
    keywords, position = {}, 0
    while position < len(text):
        if not (pair := _PAIR.match(text, position)):
            raise InvalidInputError("the connection string is not one for PostgreSQL.", _FORMS)
        keywords[pair[1]] = re.sub(r"\\(.)", r"\1", pair[2] or pair[3] or "")
        position = pair.end()
    return keywords


def _parse_dotnet(text: str) -> Keywords:
    if _DOTNET_PAIR.sub("", text).strip():
        raise InvalidInputError("the connection string is not one for PostgreSQL.", _FORMS)
    return {key.replace(" ", ""): "".join(value) for key, *value in _DOTNET_PAIR.findall(text)}


def _is_keyword(key: str) -> bool:
    key = key.lower()
    return key in _KEYWORDS or key in _SYNONYMS or _IRRELEVANT.fullmatch(key) is not None


def _normalise(given: Keywords, *, may_quote_keys: bool) -> Keywords:
    keywords = {}
    for key, value in given.items():
        if not _is_keyword(key):  # to pass over a misspelt `sslmode` would weaken TLS
            hint = suggest(key, sorted(_KEYWORDS))
            which = f" {key!r}" if may_quote_keys and key.isidentifier() else ""
            raise InvalidInputError(f"the connection string has an unknown parameter{which}.", hint)
        name = _SYNONYMS.get(key.lower(), key.lower())
        if name in _SHOWN and re.search(r"(?i)(password|pwd)\s*=", value):  # a wrong separator
            raise InvalidInputError(f"the connection's {name} runs on into its password.", _FORMS)
        if value and name in _KEYWORDS:
            keywords[name] = value
    return keywords
