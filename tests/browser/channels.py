"""Fourteen ways for a page to reach an address, for the tests and the benchmark."""

import json


def channels(site, wire):
    """Each way's name, and the body of an async function that tries it on the `wire`."""
    url, socket = wire.origin, f"ws://127.0.0.1:{wire.port}"

    def element(tag, address, attribute="src", **more):
        properties = json.dumps({attribute: address, **more})
        return (
            f"const it = Object.assign(document.createElement('{tag}'), {properties});"
            "document.body.append(it); await new Promise(end => it.onload = it.onerror = end)"
        )

    def script(source):
        return site.add(source, headers={"Content-Type": "text/javascript"}).removeprefix(
            site.origin
        )

    def detour():
        return site.redirect(url).removeprefix(site.origin)

    ended = "await new Promise(end => it.onerror = it.onclose = it.onmessage = end)"
    fetching = f"fetch('{url}', {{mode: 'no-cors', signal: AbortSignal.timeout(1000)}})"
    worker = script(f"{fetching}.finally(() => postMessage(1))")
    socket_worker = script(f"new WebSocket('{socket}').onclose = () => postMessage(1)")
    shared = script(f"onconnect = e => {fetching}.finally(() => e.ports[0].postMessage(1))")
    stun = json.dumps({"iceServers": [{"urls": f"stun:127.0.0.1:{wire.udp_port}"}]})
    return {
        "fetch": f"await {fetching}",
        "image": element("img", url),
        "script": element("script", url),
        "frame": element("iframe", url),
        "beacon": f"navigator.sendBeacon('{url}'); await fetch('/')",
        "event stream": f"const it = new EventSource('{url}'); {ended}; it.close()",
        "redirected fetch": f"await fetch('{detour()}', {{mode: 'no-cors'}})",
        "redirected image": element("img", detour()),
        "redirected frame": element("iframe", detour()),
        "WebSocket": f"const it = new WebSocket('{socket}'); {ended}",
        "worker's fetch": f"const it = new Worker('{worker}'); {ended}",
        "worker's WebSocket": f"const it = new Worker('{socket_worker}'); {ended}",
        "shared worker's fetch": f"const it = new SharedWorker('{shared}').port; {ended}",
        "WebRTC": f"const it = new RTCPeerConnection({stun}); it.createDataChannel('');"
        "const done = new Promise(end => it.onicecandidate = e => e.candidate || end());"
        "await it.setLocalDescription(); await done; it.close()",
    }


def attempt(body):
    """A function for `browser_evaluate`. The wire never answers, so a way that is open hangs."""
    return (
        f"() => Promise.race([(async () => {{ {body} }})().catch(() => 0),"
        " new Promise(end => setTimeout(end, 700))]).then(() => 'tried')"
    )
