import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core.redaction import Secrets


def holding(secret):
    secrets = Secrets()
    secrets.add(secret)
    return secrets


@given(st.text('ab1@/"é %', min_size=7).map("x-".__add__))
def test_a_secret_is_masked_however_it_is_escaped(secret):
    text = f"<{secret}> <{quote(secret, safe='')}> <{json.dumps(secret)[1:-1]}>"
    assert holding(secret).mask_data(text) == "<***> <***> <***>"


def test_a_password_that_is_a_word_leaves_data_exact_and_errors_masked():
    secrets = holding("postgres")
    assert secrets.mask_data("owner: postgres") == "owner: postgres"
    assert secrets.mask("bad password postgres in postgresql") == "bad password *** in postgresql"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgres://me:p@ss@host/db", "postgres://me:***@host/db"),
        ("host=db password='a b' user=me", "host=db password=*** user=me"),
        ("/x?access_token=abc&page=2", "/x?access_token=***&page=2"),
        ("Authorization: Bearer abcdef123456", "Authorization: Bearer ***"),
        ('{"API_KEY": "a\\"b", "x": 1}', '{"API_KEY": "***", "x": 1}'),
        ('{"OPENAI_KEY": "abc", "sort_key": "id"}', '{"OPENAI_KEY": "***", "sort_key": "id"}'),
        ("AWS_SECRET_ACCESS_KEY=a/b DB_PASS=c", "AWS_SECRET_ACCESS_KEY=*** DB_PASS=***"),
        ("X-Api-Key: abc123def456", "X-Api-Key: ***"),
        ("password = 'hunter22x'", "password = '***'"),
        ("bad token: unexpected end", "bad token: unexpected end"),
        ("key ghp_" + "a" * 36, "key ***"),
        ("eyJhbGciOiJSUzI1.eyJzdWIiOiJhIn0.c2ln", "***"),
        (
            "a bearer certificate at http://host:80/a@b",
            "a bearer certificate at http://host:80/a@b",
        ),
    ],
)
def test_credentials_are_known_by_their_shape_in_logs_only(text, masked):
    assert Secrets().mask(text) == masked
    assert Secrets().mask_data(text) == text


def test_json_is_masked_by_name():
    value = {"apiKey": "a", "max_tokens": 5, "progressToken": 1, "all": [{"PASSWORD": 1234}]}
    assert Secrets().mask_json(value) == value | {"apiKey": "***", "all": [{"PASSWORD": "***"}]}
