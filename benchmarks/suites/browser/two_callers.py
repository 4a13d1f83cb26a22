"""Over HTTP, one caller fills in a form again and again, while another does heavy things."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import httpx

from benchmarks.installs import ours
from benchmarks.suites.browser import long_page
from benchmarks.suites.browser.contenders import offline_browser
from tests.support.processes import call_request, listening

LIGHT, HEAVY = "the-light-callers-token", "the-heavy-callers-token"
FORM = "<input><button onclick='out.innerText = ++window.clicks'>Add</button><p id=out>"
SCRIPTS = {
    "an endless script": "() => { for (;;); }",
    "an open dialog": "() => alert('Still here?')",
    "a result of 80 MB": "() => 'x'.repeat(8e7)",
    "a result of 9 MB": "() => Array(1e6).fill('abcdef')",
    "a console message of 80 MB": "() => console.log('x'.repeat(8e7))",
    "a thrown error of 80 MB": "() => { throw new Error('x'.repeat(8e7)) }",
    "an uncaught error of 80 MB": "() => { setTimeout(() => { throw Error('x'.repeat(8e7)) }) }",
    "a dialog of 80 MB": "() => alert('x'.repeat(8e7))",
    "100,000 console messages": "() => { for (let n = 0; n < 1e5; n++) console.log(n) }",
    "2,000 requests": "() => { for (let n = 0; n < 2000; n++) fetch('/' + n + '.json') }",
}


class Caller:
    def __init__(self, url, token):
        self._url, self._token = url, token
        self._client = httpx.Client(trust_env=False, verify=False)

    def __call__(self, tool, /, *, patience=120, **arguments):
        headers, body = call_request(f"browser_{tool}", arguments, self._token)
        reply = self._client.post(self._url, headers=headers, json=body, timeout=patience)
        # With progress notes it is a stream of events, of which the last has the result.
        return json.loads(reply.text.strip().rpartition("\n")[2].removeprefix("data:"))["result"]

    def text(self, tool, /, **arguments):
        result = self(tool, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]


def run(report, site, folder):
    browser = "--executable-path", offline_browser(folder), "--allowed-origins", site.origin
    command = map(str, [ours("browser") / "mcp-server-browser", *browser])
    with listening(command, {"MCP_AUTH_TOKEN": f"{LIGHT},{HEAVY}"}) as server:
        light, heavy = Caller(server.url, LIGHT), Caller(server.url, HEAVY)
        light.text("navigate", url=site.add(f"{FORM}<script>clicks = 0</script>"))
        for name, burden in _burdens(heavy, site).items():
            heavy.text("navigate", url=site.add("<p>Ready"))
            longest = _longest_call_during(burden, light)
            report.measure(f"A caller's longest click, beside {name}", "ms", longest * 1000)


def _burdens(heavy, site):
    def read_long_page():
        heavy.text("navigate", url=site.add(long_page.HTML))
        heavy.text("snapshot")

    def hang_up():
        for tool, arguments in [
            ("navigate", {"url": site.add("Slow", delay=20)}),
            ("wait_for", {"time": 30}),
            ("navigate", {"url": site.add(long_page.HTML)}),
        ] * 2:
            with suppress(httpx.TimeoutException):
                heavy(tool, patience=0.5, **arguments)

    def run_script(script):
        heavy("evaluate", function=script)
        heavy("snapshot")

    return {
        "an idle one": lambda: time.sleep(2),
        "a page of 100,000 elements": read_long_page,
        "cancelled calls": hang_up,
        **{name: partial(run_script, script) for name, script in SCRIPTS.items()},
    }


def _longest_call_during(burden, light):
    """Click until the burden is over. Each reply must show the next number, and nothing else."""
    clicks = int(light.text("evaluate", function="clicks"))
    longest = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(burden)
        while not running.done():
            started = time.perf_counter()
            reply = light.text("click", target="button")
            longest = max(longest, time.perf_counter() - started)
            clicks += 1
            assert reply.startswith(f"[Changed:]\n{clicks}"), reply
        running.result()
    return longest
