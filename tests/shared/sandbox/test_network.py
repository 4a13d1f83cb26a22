"""The policy function alone: nothing here opens a socket or asks a resolver."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import DeniedError, InvalidInputError, NotFoundError
from handrail_core.sandbox.network import (
    NetworkPolicy,
    OriginRule,
    Zone,
    ZoneError,
    normal_host,
    zone_of,
    zone_of_host,
)

pytestmark = pytest.mark.anyio

EVERY_ZONE = frozenset(Zone)
ZONES = {
    Zone.PUBLIC: "8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
    Zone.PRIVATE: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fc00::1 fec0::1"
    " ::ffff:10.0.0.1 2002:a00:1:: 64:ff9b::a00:1",
    Zone.LOOPBACK: "127.0.0.1 127.9.9.9 0.0.0.0 :: [::1] ::ffff:127.0.0.1 localhost LOCALHOST."
    " app.localhost 2130706433 0x7f.1 0177.0.0.1 127.1 ①②⑦.0.0.1 127。0。0。1 ｌocalhost",
    Zone.FORBIDDEN: "169.254.169.254 169.254.170.2 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254"
    " 2852039166 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: 100.100.100.200 168.63.129.16 fd00:ec2::254"
    " fd00:ec2::254%1 metadata.google.internal Metadata.Google.Internal. 224.0.0.1 ff02::1"
    " 255.255.255.255 0.1.2.3 ::127.0.0.1 2002:7f00:1:: 64:ff9b::7f00:1",
    None: "example.com localhost.example.com notlocalhost 127.0.0.1.example.com",
}
labels = st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True)
names = st.lists(labels, min_size=1, max_size=3).map(lambda parts: ".".join([*parts, "example"]))
ports = st.integers(1, 65535)


def rules(*texts):
    return tuple(map(OriginRule.parse, texts))


@pytest.fixture
async def dns(monkeypatch):
    """Stands in for the resolver. Each answer is given once, so a second look-up fails."""
    answers = {}

    async def getaddrinfo(host, port, **_):
        if host not in answers:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, port)) for address in answers.pop(host)]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", getaddrinfo)
    return answers


@pytest.mark.parametrize(
    ("host", "zone"), [(host, zone) for zone, hosts in ZONES.items() for host in hosts.split()]
)
def test_each_spelling_has_its_zone(host, zone):
    assert zone_of_host(host) is zone


@given(st.ip_addresses(v=4))
def test_no_spelling_of_an_address_changes_its_zone(address):
    number, parts = int(address), address.packed
    spellings = [
        str(number),
        hex(number),
        ".".join(f"0{part:o}" for part in parts),
        f"{parts[0]}.{number & 0xFFFFFF}",
        f"{address}.",
        f"[::ffff:{address}]",
    ]
    assert {normal_host(spelling) for spelling in spellings} == {str(address)}
    assert {zone_of_host(spelling) for spelling in spellings} == {zone_of(address)}


@given(st.ip_addresses(v=4))
def test_a_relay_never_makes_an_address_public(address):
    relayed = IPv6Address(f"64:ff9b::{address}"), IPv6Address(0x2002 << 112 | int(address) << 80)
    for wrapped in relayed:
        assert (zone_of(wrapped) is Zone.PUBLIC) == (zone_of(address) is Zone.PUBLIC)
        assert zone_of(wrapped) is not Zone.LOOPBACK


@given(st.ip_addresses(network="169.254.0.0/16") | st.ip_addresses(network="fe80::/10"), ports)
def test_nothing_opens_a_link_local_address(address, port):
    host = str(address) if isinstance(address, IPv4Address) else f"[{address}]"
    policy = NetworkPolicy(zones=EVERY_ZONE, allowed=rules("*", host))
    with pytest.raises(ZoneError, match="link-local"):
        policy.check_name(host, port)


@given(st.sampled_from(["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/8"]), st.data())
def test_private_ranges_are_opt_in(network, data):
    host = str(data.draw(st.ip_addresses(network=network)))
    NetworkPolicy(zones=frozenset({Zone.PRIVATE})).check_name(host, 80)
    with pytest.raises(ZoneError) as refusal:
        NetworkPolicy().check_name(host, 80)
    assert refusal.value.zone is Zone.PRIVATE


@given(st.text(max_size=30))
def test_any_host_has_one_normal_form(host):
    assert zone_of_host(normal_host(host)) is zone_of_host(host)


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("example.com", "example.com:1 EXAMPLE.com.:443", "www.example.com:443 example.org:1"),
        ("https://example.com/", "example.com:443", "example.com:80"),
        ("*.example.com", "a.example.com:1 a.b.example.com:2", "example.com:1 badexample.com:1"),
        (" HTTP://LocalHost:* ", "localhost:3000", "127.0.0.1:3000"),
        ("http://[::1]:8080", "[0::1]:8080", "[::1]:80"),
        ("*.straße.example", "a.xn--strae-oqa.example:1", "a.strasse.example:1"),
        ("*://*:8443", "example.com:8443", "example.com:443"),
    ],
)
def test_a_rule_opens_what_it_names_and_no_more(rule, inside, outside):
    policy = NetworkPolicy(zones=EVERY_ZONE, allowed=rules(rule))
    for host, _, port in (origin.rpartition(":") for origin in inside.split()):
        policy.check_name(host, int(port))
    for host, _, port in (origin.rpartition(":") for origin in outside.split()):
        with pytest.raises(DeniedError, match="not an allowed origin"):
            policy.check_name(host, int(port))


@pytest.mark.parametrize(
    "rule",
    ["", "a.com/path", "a.com/*", "a*.com", "a.*", ".a.com", "ftp://a.com", "u@a.com", "a.com:0"],
)
def test_a_rule_that_a_socket_cannot_hold_is_refused(rule):
    with pytest.raises(InvalidInputError):
        OriginRule.parse(rule)


@given(names, labels, ports)
def test_a_block_wins_in_any_case_and_with_a_final_dot(name, label, port):
    policy = NetworkPolicy(allowed=rules("*"), blocked=rules(f"*.{name}"))
    policy.check_name(label + name, port)
    with pytest.raises(DeniedError, match="blocked"):
        policy.check_name(f"{label}.{name}.".upper(), port)


async def test_a_denied_name_is_never_looked_up(dns):
    dns["secret.example"] = ["8.8.8.8"]
    with pytest.raises(DeniedError):
        await NetworkPolicy(allowed=rules("other.example")).resolve("secret.example", 80)
    assert "secret.example" in dns


async def test_the_addresses_that_were_checked_are_returned(dns):
    dns["a.example"] = ["8.8.8.8", "8.8.8.8", "2606:4700::1111"]
    found = await NetworkPolicy().resolve("A.example.", 80)
    assert found == [ip_address("8.8.8.8"), ip_address("2606:4700::1111")]
    with pytest.raises(NotFoundError, match="no host is named"):
        await NetworkPolicy().resolve("a.example", 80)


@pytest.mark.parametrize("inner", ["127.0.0.1", "10.0.0.1", "169.254.169.254", "::ffff:10.0.0.1"])
async def test_one_closed_address_among_a_names_refuses_it(dns, inner):
    dns["a.example"] = ["8.8.8.8", inner]
    with pytest.raises(ZoneError):
        await NetworkPolicy(allowed=rules("a.example")).resolve("a.example", 80)


@pytest.mark.parametrize("rule", ["localhost:81", "127.0.0.1:81"])
@pytest.mark.parametrize("alias", ["127.0.0.1", "localhost", "a.localhost", "0.0.0.0", "a.example"])
async def test_a_blocked_port_is_closed_under_every_name(dns, rule, alias):
    policy = NetworkPolicy(zones=EVERY_ZONE, blocked=rules(rule))
    dns["a.example"] = ["127.0.0.1"]
    assert await policy.resolve(alias, 82)
    dns["a.example"] = ["127.0.0.1"]
    with pytest.raises(DeniedError, match="blocked origin"):
        await policy.resolve(alias, 81)
