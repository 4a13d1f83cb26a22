"""The parts that decide, with no browser and no socket."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_browser.dom.outline import Node
from handrail_browser.dom.passwords import Passwords
from handrail_browser.network.boundary import Boundary
from handrail_browser.network.upstream import UpstreamProxy
from handrail_browser.network.urls import complete_url
from handrail_browser.render.changes import changes
from handrail_browser.render.extracts import markdown
from handrail_browser.render.snapshot import SnapshotWriter
from handrail_core import HandrailError
from handrail_core.sandbox.network import OriginRule

tricky = st.lists(
    st.sampled_from(
        [*"[]\n\r\x01\x02\x03\x1f\u200b\u200d\ufe0f\u3164\u2800\u2028 \\e1", "[e1 ", "[No change.]"]
    ),
    max_size=8,
).map("".join)


@pytest.mark.parametrize(
    "url", ["http://169.254.169.254/", "http://[fe80::1]/", "http://metadata.google.internal/"]
)
def test_no_option_opens_link_local_or_metadata_addresses(url):
    everything = {"allowed": (OriginRule.parse("*"),), "private": True, "shared": True}
    assert "link-local, metadata" in str(Boundary.build(**everything).refusal(url))


def test_private_ranges_are_opt_in_and_public_ones_open():
    assert "--allow-private" in str(Boundary.build(loopback=True).refusal("http://192.168.0.1/"))
    assert Boundary.build(private=True).refusal("http://192.168.0.1/") is None
    assert Boundary.build().refusal("https://example.com/") is None


def test_an_allowed_list_with_public_and_loopback_origins_keeps_them_apart():
    allowed = tuple(map(OriginRule.parse, ["localhost:3000", "example.com"]))
    boundary = Boundary.build(allowed=allowed)
    assert boundary.refusal("http://localhost:3000/") is None
    with pytest.raises(HandrailError, match="loopback"):
        boundary.public_policy.check_name("localhost", 3000)
    assert Boundary.build(allowed=allowed, separable=False).refusal("http://localhost:3000/")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" example.com/a ", "https://example.com/a"),
        ("example.com:8443", "https://example.com:8443"),
        ("localhost:3000/a", "http://localhost:3000/a"),
        ("shop.test/a", "http://shop.test/a"),
        ("[::1]:3000", "http://[::1]:3000"),
        ("HTTP://Example.com", "HTTP://Example.com"),
    ],
)
def test_an_address_is_completed_as_in_an_address_bar(typed, url):
    assert complete_url(typed) == url


@given(st.text(max_size=12), st.sampled_from(["", "file:", "http://", "about:", "http://a\\@"]))
def test_whatever_is_typed_is_a_web_url_or_refused(rest, start):
    try:
        url = complete_url(start + rest)
    except HandrailError:
        return
    assert re.match(r"(?i)https?://[^\\/]+(/|$|[?#])|data:|about:blank$", url)


def test_loopback_and_bypassed_domains_go_around_the_proxy():
    upstream = UpstreamProxy.parse("proxy.example:3128", (".corp.example",))
    hosts = "localhost", "corp.example", "a.corp.example", "notcorp.example"
    assert [upstream.handles(host) for host in hosts] == [False, False, False, True]


@given(st.lists(tricky, max_size=4), tricky, tricky)
def test_no_text_forges_a_ref_or_a_note(texts, name, value):
    control = Node("control", list(texts), name, ref="e9", role="textbox", value=value)
    control.options, control.hint = (name,), value
    page = Node("page", [*texts, control, Node("pre", list(texts)), Node("image", name=name)])
    for text, refs in (
        (SnapshotWriter().render(page), ["9"]),
        (markdown(page, "", whole=True), []),
    ):
        assert re.findall(r"(?<!\\)\[e(\d+) ", text) == refs
        assert not re.search("(?m)^[ \u200d\ufe0f\u3164\u2800]*\\[No change", text)


@given(*[st.lists(st.sampled_from([f"line number {n}" for n in range(8)]), unique=True)] * 2)
def test_every_new_line_is_among_the_changes(old, new):
    shown = changes(old, new)
    assert set(new) - set(old) <= set(shown)
    assert bool(shown) == (old != new)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("/a?user=b&new_password=c%20d&e=f", "/a?user=b&new_password=***&e=f"),
        ('{"Password": "a\\"b", "c": 1}', '{"Password": "***", "c": 1}'),
        ('name="passwd"\r\n\r\nabc\r\n--', 'name="passwd"\r\n\r\n***\r\n--'),
        ('<input type="password" value="a b">', '<input type="password" value="***">'),
        ("https://me:abc@example.com/", "https://me:***@example.com/"),
    ],
)
def test_a_password_that_was_never_seen_is_masked_by_its_name(text, masked):
    assert Passwords().mask(text) == masked


def test_a_plain_word_stays_in_a_pages_text():
    passwords = Passwords()
    passwords.add("admin")
    passwords.add("x")
    passwords.add("s3cret")
    assert passwords.mask_page("The admin got s3cret, pin=admin") == "The admin got ***, pin=***"
    assert passwords.mask("a=admin&b=x&next=xylophone") == "a=***&b=***&next=xylophone"
