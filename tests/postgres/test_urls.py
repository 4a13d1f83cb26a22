import os
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import InvalidInputError
from handrail_postgres.dsn import urls
from handrail_postgres.dsn.targets import find_targets

USUAL = {"user": "u", "password": "pw", "host": "h", "port": "6", "dbname": "d"}


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("PG", "DATABASE_URL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


def target(text):
    return find_targets([text])[0]


@pytest.mark.parametrize(
    "text",
    [
        "postgres://u:pw@h:6/d",
        " 'POSTGRESQL://u:pw@h:6/d/'\n",
        'psql "postgresql://u:pw@h:6/d"',
        "postgresql+asyncpg://u:pw@h:6/d?",
        "jdbc:postgresql://h:6/d?user=u&password=pw&prepareThreshold=0",
        "postgresql://u:pw@h:6/d?pgbouncer=true&connection_limit=1&supa=base-pooler.x&keepalives=1",
        "postgresql:///d?host=h&port=6&user=u&password=pw",
        "host=h port = 6 dbname='d' user=u password=pw keepalives_idle=30",
        "Host=h;Port=6;Database=d;Username=u;Password=pw",
        'User ID=u; Password="pw"; Server=h; Port=6; Database=d; Maximum Pool Size=5;',
        "postgresql://u:pw@h:6/d?default_transaction_read_only=on&command_timeout=5",
    ],
)
def test_forms_that_people_paste(text):
    assert urls.parse(text) == USUAL


@given(st.text("ab1#/?[]@:&= '\\é", min_size=1))
def test_any_raw_password_is_read_whole(password):
    parsed = urls.parse(f"postgresql://u:{password}@h:6/d?application_name=a@b")
    assert parsed == USUAL | {"password": password, "application_name": "a@b"}


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_escaped_password_is_read_whole(password):
    assert urls.parse(f"postgres://u:{quote(password, safe='')}@h")["password"] == password
    escaped = password.replace("\\", "\\\\").replace("'", "\\'")
    assert urls.parse(f"password='{escaped}' host=h")["password"] == password


@given(st.sampled_from(["", "postgres://", "postgres://u:", "host="]), st.text(":/@?=&[, 'a1"))
def test_no_error_quotes_the_string(start, rest):
    try:
        find_targets([f"{start}zebra{rest}"])
    except InvalidInputError as error:
        assert "zebra" not in str(error)  # noqa: PT017  (many of these strings are valid)


def test_hosts():
    several = target("postgresql://me%40corp@[::1]:7,h/d")
    assert (several.hosts, several.ports) == (["::1", "h"], [7, 5432])
    assert several.origin == "postgres://me%40corp@[::1]:7"
    assert target("postgresql://%2Frun%2Fpg/d").hosts == ["/run/pg"]
    assert target("postgresql://u@h/d").origin == "postgres://u@h"


def test_settings_are_told_from_routing():
    found = target("postgres://h/d?schema=s&options=endpoint%3Dep-1%20-c%20work_mem%3D5MB")
    assert found.settings == {"search_path": "s", "work_mem": "5MB"}
    assert found.startup_parameters["options"] == "endpoint=ep-1"


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("postgres://h", "prefer"),
        ("postgres://h?ssl=true", "require"),
        ("postgres://h?ssl=false", "disable"),
        ("postgres://h?ssl=true&sslmode=verify-ca", "verify-ca"),
        ("postgres://h?sslmode=no-verify", "require"),
        ("postgres://h?channel_binding=prefer", "prefer"),
        ("postgres://h?sslmode=require&channel_binding=require", "verify-full"),
        ("postgres://h?sslrootcert=system", "verify-full"),
        ("jdbc:postgresql://h/d?ssl=true", "verify-full"),
        ("Host=h;SSL Mode=VerifyFull", "verify-full"),
    ],
)
def test_tls_is_never_weaker_than_asked(text, mode):
    assert target(text).keywords["sslmode"] == mode


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://h?sslmod=require", "Did you mean 'sslmode'"),
        ("postgres://h?sslmode=yes", "should be one of"),
        ("postgres://h?require_auth=scram-sha-256", "cannot enforce require_auth"),
        ("mysql://u:pw@h/d", "not one for PostgreSQL"),
        ("postgres://u:forgot-the-host/d", "malformed"),
        ("postgres://h:99999/d", "port is over"),
        ("jdbc:postgresql://h/d;user=u;password=pw", "dbname contains its password"),
        ("host=h,password=pw", "host contains its password"),
        ("service=none", "does not define"),
        ("", "no database was named"),
    ],
)
def test_what_cannot_be_honoured_stops_the_start(text, expected):
    with pytest.raises(InvalidInputError, match=expected):
        target(text)


def test_the_string_comes_before_the_service_and_that_before_the_environment(monkeypatch, tmp_path):
    (tmp_path / ".pg_service.conf").write_text("[shop]\nhost=h\nuser=other\npassword=50%\n")
    for name, value in {"PGSERVICE": "shop", "PGHOST": "elsewhere", "PGPORT": "6"}.items():
        monkeypatch.setenv(name, value)
    found = target("user=u")
    assert (found.origin, found.keywords["password"]) == ("postgres://u@h:6", "50%")


def test_names():
    given_urls = ["postgres://h/a", "b=postgres://h/a", "c=host=h dbname=a", "dbname=d host=h"]
    assert [found.name for found in find_targets(given_urls)] == ["a", "b", "c", "d"]
    with pytest.raises(InvalidInputError, match="the same name"):
        find_targets(["postgres://h/a", "postgres://i/a"])
