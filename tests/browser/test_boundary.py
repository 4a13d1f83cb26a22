"""Every socket here goes to a server of the test's own, on loopback.

A "public" page has a name under `.example`, which is never looked up, and is served by a stand-in
for the user's proxy.
"""

import base64
import ssl
from contextlib import ExitStack

import pytest
import trustme

from handrail_browser.network.boundary import Boundary
from handrail_browser.network.proxy import PolicyProxy
from handrail_browser.network.upstream import UpstreamProxy
from tests.browser.channels import attempt, channels
from tests.browser.driving import behind, ref, started
from tests.browser.site import Site, Tripwire
from tests.support.processes import wait_until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def try_together(browser, bodies, target=""):
    together = ", ".join(f"({attempt(body)})()" for body in bodies)
    reply = await browser("evaluate", function=f"() => Promise.all([{together}])", target=target)
    assert reply.count("tried") == 14
    return reply


async def test_each_channel_does_reach_an_open_address(browser, site, wire):
    """So that the tests below can fail. WebRTC's UDP is closed even here."""
    await browser.show("<p>Hello")
    with ExitStack() as stack:
        wires = {way: stack.enter_context(Tripwire()) for way in channels(site, wire)}
        await try_together(browser, [channels(site, own)[way] for way, own in wires.items()])
        webrtc = wires.pop("WebRTC")
        wait_until(lambda: all(own.touches() for own in wires.values()), "each has connected")
        assert not webrtc.touches()


@pytest.mark.parametrize("option", ["--allowed-origins", "--blocked-origins"])
async def test_no_channel_passes_an_origin_list(site, wire, option):
    listed = site.origin if option == "--allowed-origins" else f"a.example;localhost:{wire.port}"
    async with started(site, option, listed) as browser:
        await browser.show("<p>Hello")
        assert f"[Not connected: 127.0.0.1:{wire.port} " in await try_together(
            browser, channels(site, wire).values()
        )
        for url in (wire.origin, site.redirect(wire.origin)):
            failure = await browser.fails("navigate", url=url)
            assert failure.startswith(f"Denied: 127.0.0.1:{wire.port} ")
            assert " origin." in failure
        await browser.show(f"<a href={wire.origin} target=_blank>Out</a>")
        assert " origin." in await browser("click", target="a")
    assert not wire.touches()


async def test_a_public_page_never_reaches_loopback_though_it_is_open_in_another_tab(
    web, site, wire
):
    async with behind(web, site) as browser:
        local = await browser.show("<button onclick=\"fetch('/').then(() => this.remove())\">Go")
        await browser("tabs", action="new", url=web.add("<p>Public"))
        assert "is a loopback address" in await try_together(browser, channels(web, wire).values())
        for url in (wire.origin, f"http://rebound.example:{wire.port}"):
            assert "is a loopback address" in await browser.fails("navigate", url=web.redirect(url))
        await browser("navigate", url=web.add(f"<a href={wire.origin}>In</a>"))
        assert "is a loopback address" in await browser("click", target="a")
        await browser("tabs", action="select", index=0)
        assert "Removed" in await browser("click", target=ref(local, "Go"))
    assert not wire.touches()


async def test_loopback_can_be_shared_or_closed(web, site):
    async with behind(web, site, shared=True) as browser:
        assert "Back" in await browser("navigate", url=web.redirect(site.add("Back")))
    site.requests.clear()
    async with behind(web, site, loopback=False) as browser:
        assert "--allow-loopback" in await browser.fails("navigate", url=site.origin)
    assert not site.requests


async def test_the_users_proxy_gets_requests_tunnels_and_its_login(web, site):
    web.add("Through", path="/page")
    async with behind(web, site) as browser:
        for url in ("http://public.example/page", "http://public.example:8080/page"):
            assert (await browser("navigate", url=url)).endswith("Through")
    asked = {
        (verb, path): headers["Proxy-Authorization"] for verb, path, headers, _ in web.requests
    }
    login = "Basic " + base64.b64encode(b"user:p@ss").decode()
    assert asked["GET", "http://public.example/page"] == login
    assert asked["CONNECT", "public.example:8080"] == login


async def test_the_users_proxy_may_speak_socks(web, site):
    socks = PolicyProxy(Boundary.build(upstream=UpstreamProxy.parse(web.address)))
    url, web.address = web.add("Through both"), await socks.open()
    try:
        async with behind(web, site) as browser:
            assert (await browser("navigate", url=url)).endswith("Through both")
    finally:
        await socks.close()


async def test_https_passes_the_proxy_and_is_still_verified(browser):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Site(tls=tls) as secure:
        assert "--ignore-https-errors" in await browser.fails("navigate", url=secure.add("Safe"))
        async with started(secure, "--ignore-https-errors") as trusting:
            assert await trusting.show("Safe") == "Safe"
