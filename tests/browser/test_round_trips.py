"""A local app that goes through public sites and comes back, and what those sites cannot do.

Every socket goes to a server of the test's own, on loopback. `web` plays the public sites.
"""

import ssl
from ipaddress import ip_address

import pytest
import trustme
from mcp.types import ElicitResult

from handrail_browser.network import local_hosts
from handrail_browser.network.boundary import Boundary, Origin
from handrail_core.sandbox import network
from handrail_core.sandbox.network import Zone
from tests.browser.channels import channels
from tests.browser.driving import behind, ref
from tests.browser.site import Site
from tests.browser.test_actions import OUT
from tests.browser.test_boundary import try_together

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

NO_REFERRER = {"Referrer-Policy": "no-referrer"}
SCRIPT = {"Content-Type": "text/javascript"}
REFUSED = "is a loopback address"


def signed_in_page(site, headers):
    """A page that works only if its script, its request and its WebSocket all get through."""
    site.add("Ada", path="/me")
    site.add("live", path="/socket")
    site.add(
        """const socket = new WebSocket(location.origin.replace('http', 'ws') + '/socket');
        socket.onopen = () => socket.send('hello');
        socket.onmessage = async ({data}) =>
          say(`${await (await fetch('/me')).text()} is ${data}`)""",
        path="/app.js",
        headers=SCRIPT,
    )
    page = OUT + "<script src=/app.js></script><iframe src=/me></iframe>"
    return site.add(page, path="/callback", headers=headers)


@pytest.mark.parametrize("headers", [{}, NO_REFERRER])
async def test_an_app_signs_in_by_redirect_by_form_and_in_a_pop_up(web, site, headers):
    callback = signed_in_page(site, headers)
    login = web.add(f"<a href={web.redirect(callback)}>Allow</a>", headers=headers)
    paying = web.add(f"<form method=post action={callback}><button>Pay</button></form>")
    closing = site.add("<script>opener.postMessage('Token', '*'); close()</script>")
    popup = web.add(f"<a href={closing}>Allow</a>", headers=headers)
    widget = web.add("<button onclick=\"parent.postMessage('Rated', '*')\">Rate</button>")
    app = site.add(
        f"""{OUT}<script>onmessage = event => say(event.data)</script>
        <a href={site.redirect(login)}>Sign in</a><iframe src={widget}></iframe>
        <form method=post action={paying}><button name=sum value=5>Check out</button></form>
        <button onclick="window.open('{popup}')">Pop up</button>""",
        headers=headers,
    )
    async with behind(web, site) as browser:
        page = await browser("navigate", url=app)
        assert "Rated" in await browser("click", target=ref(page, "Rate"))
        await browser("click", target="text=Pop up")
        assert "Token" in await browser("click", target="text=Allow")
        for there, back in (("Sign in", "Allow"), ("Check out", "Pay")):
            await browser("navigate", url=app)
            await browser("click", target=f"text={there}")
            await browser("click", target=f"text={back}")
            await browser("wait_for", text="Ada is live")
            assert "<frame>\nAda" in await browser("snapshot")
    assert [body for verb, _, _, body in web.requests if verb == "POST"] == [b"sum=5"]


@pytest.mark.parametrize("with_profile", [False, True])
@pytest.mark.parametrize("way", ["frame", "link", "pop-up"])
async def test_a_public_page_that_an_app_led_to_reaches_nothing_local(
    web, site, wire, tmp_path, way, with_profile
):
    public = web.add("<p id=public>Public", headers=NO_REFERRER)
    app = site.add(
        {
            "frame": f"<iframe src={public}></iframe><a href=#>Go</a>",
            "link": f"<a href={public}>Go</a>",
            "pop-up": f"<a href={public} target=_blank rel=opener>Go</a>",
        }[way]
    )
    settings = {"user_data_dir": tmp_path if with_profile else None}
    async with behind(web, site, settings=settings) as browser:
        await browser("navigate", url=app)
        await browser("click", target="a")
        await try_together(browser, channels(web, wire).values(), target="#public")
        site.requests.clear()
        site.udp_port = wire.udp_port
        await try_together(browser, channels(web, site).values(), target="#public")
        assert [path for _, path, _, _ in site.requests if path != "/favicon.ico"] == []

        rules = f'{{"prefetch": [{{"urls": ["{wire.origin}"]}}]}}'
        leaving = f"""el => {{
            el.ownerDocument.head.append(Object.assign(document.createElement('script'),
                {{type: 'speculationrules', text: `{rules}`}}));
            onpagehide = () => fetch('{wire.origin}', {{mode: 'no-cors', keepalive: true}});
            window.open('{wire.origin}');
            setTimeout(() => location = '{site.add("Back")}', 300) }}"""
        await browser("evaluate", function=leaving, target="#public")
        await browser("wait_for", time=0.5)
    assert not wire.touches()


async def test_a_public_page_returns_only_to_the_origin_that_led_to_it(web, site, wire):
    home = web.add(f"<a href={site.add('Home')}>Home</a>")
    app = site.add(f"<a href={web.redirect(wire.origin)}>Detour</a><a href={home}>Out</a>")
    async with behind(web, site) as browser:
        await browser("navigate", url=app)
        reply = await browser("click", target="text=Detour")
        assert REFUSED in reply
        assert "--share-loopback" in reply
        await browser("navigate", url=app)
        await browser("click", target="text=Out")
        assert (await browser("click", target="a")).endswith("]\nHome")
        await browser("navigate", url=home)  # now the model has led there, and not the app
        assert "Home" in await browser("navigate_back")
        await browser("navigate", url=home)
        assert REFUSED in await browser("click", target="a")
    assert not wire.touches()


async def test_an_app_still_reaches_its_other_ports_beside_a_public_frame(web, site):
    with Site() as api:
        data = api.add("Stock: 3", headers={"Access-Control-Allow-Origin": "*"})
        app = site.add(
            f"""{OUT}<iframe src={web.add("Widget")}></iframe><a href={api.add("Admin")}>On</a>
            <button onclick="fetch('{data}').then(it => it.text()).then(say)">Load</button>"""
        )
        async with behind(web, site) as browser:
            await browser("navigate", url=app.replace("127.0.0.1", "localhost"))
            assert "Stock: 3" in await browser("click", target="button")
            assert (await browser("click", target="a")).endswith("Admin")


async def test_a_sign_in_through_a_public_site_is_saved_and_restored(web, site, tmp_path):
    keep = "<script>localStorage.token = location.hostname</script>"
    app = site.add(f"{keep}<iframe src={web.add(keep)}></iframe>")
    settings = {"caps": ("storage",), "output_dir": tmp_path}
    async with behind(web, site, settings=settings) as browser:
        for url in (web.add(keep), app, web.add("Elsewhere")):
            await browser("navigate", url=url)
        await browser("storage_state", filename="state.json")
        await browser("close")
        await browser("navigate", url=web.add("Elsewhere"))
        await browser("set_storage_state", filename="state.json")
        assert "public.example" in await browser("localstorage_list")
        await browser.show("Home")
        assert "127.0.0.1" in await browser("localstorage_list")


async def test_an_app_on_https_signs_in_and_its_public_frame_gets_no_websocket(web):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Site(tls=tls) as site:
        login = web.add(f"<a href={signed_in_page(site, {})}>Allow</a>")
        async with behind(web, site, settings={"ignore_https_errors": True}) as browser:
            await browser.show(f"<a href={login}>Sign in</a>")
            await browser("click", target="a")
            site.requests.clear()
            socket = f"new WebSocket('wss://127.0.0.1:{site.port}/socket')"
            await browser.js(f"new Promise(end => {socket}.onclose = end).then(() => 0)")
            await browser.js(f"fetch('{site.origin}/me', {{mode: 'no-cors'}}).catch(() => 0)")
            assert not site.requests
            await browser("click", target="a")
            await browser("wait_for", text="Ada is live")


@pytest.mark.parametrize("name", ["shop.test", "shop.lan"])
async def test_a_developers_own_name_for_loopback_is_local(web, site, name, tmp_path, monkeypatch):
    (hosts := tmp_path / "hosts").write_text("127.0.0.1\tapp Shop.lan # mine\n# 127.0.0.1 old\n")
    monkeypatch.setattr(local_hosts, "HOSTS_FILE", hosts)
    site.origin = f"http://{name}:{site.port}"
    login = web.add(f"<a href={signed_in_page(site, NO_REFERRER)}>Allow</a>")
    app = site.add(f"<a href={login}>Sign in</a>", headers=NO_REFERRER)
    async with behind(web, site) as browser:
        assert REFUSED in await browser.fails("navigate", url=web.redirect(app))
        assert not site.requests
        await browser("navigate", url=app.removeprefix("http://"))
        await browser("click", target="a")
        await browser("click", target="a")
        await browser("wait_for", text="Ada is live")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_public_name_for_loopback_is_opened_only_if_the_user_agrees(web, site, mode):
    url = site.add("Mine").replace("127.0.0.1", "rebound.example")
    answers = [
        ElicitResult(action="decline"),
        ElicitResult(action="accept", content={"allow": True}),
    ]
    questions = []

    async def answer(_, question):
        questions.append(question.message)
        return answers.pop(0)

    async with behind(web, site, client={"elicitation_callback": answer, "mode": mode}) as browser:
        assert "did not allow" in await browser.fails("navigate", url=url)
        step = {"tool": "navigate", "arguments": {"url": url}}
        assert "--share-loopback" in await browser.fails("steps", steps=[step])
        assert not site.requests
        for _ in range(2):
            assert (await browser("navigate", url=url)).endswith("Mine")
        assert REFUSED in await browser.fails("navigate", url=web.redirect(url))
    assert len(questions) == 2
    assert questions[0].startswith("rebound.example is a name for this machine.")


async def test_a_private_address_is_opened_by_asking_or_names_its_option(web, site, monkeypatch):
    """127.0.0.2 plays the private address, so that no socket leaves this machine."""
    zone_of = network.zone_of
    monkeypatch.setattr(
        network,
        "zone_of",
        lambda it: Zone.PRIVATE if it == ip_address("127.0.0.2") else zone_of(it),
    )

    async def agree(_, question):
        assert "on your private network" in question.message
        return ElicitResult(action="accept", content={"allow": True})

    try:
        staging = Site(host="127.0.0.2")
    except OSError:
        pytest.skip("This system has only one loopback address.")
    with staging:
        url = staging.add("Staging")
        async with behind(web, site) as browser:
            assert "--allow-private" in await browser.fails("navigate", url=url)
        async with behind(web, site, client={"elicitation_callback": agree}) as browser:
            assert (await browser("tabs", action="new", url=url)).endswith("Staging")
            assert "is a private address" in await browser.fails("navigate", url=web.redirect(url))


async def test_no_question_opens_a_metadata_address_or_a_blocked_origin():
    boundary = Boundary.build(loopback=True, blocked=(network.OriginRule.parse("10.0.0.2"),))
    hosts = local_hosts.LocalHosts(boundary.local_policy)
    zones = [
        await hosts.zone_to_ask_about(Origin(host, 80), boundary.public_policy)
        for host in ("10.0.0.1", "10.0.0.2", "169.254.169.254", "localhost")
    ]
    assert zones == [Zone.PRIVATE, None, None, None]
