import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext, suppress

import anyio
import psutil
import pytest

from handrail_browser.launch import executables
from handrail_browser.launch.chromium import WEBRTC_FLAG
from handrail_core import UnavailableError
from tests.browser.driving import ref, started
from tests.support.clients import executable, installed, refused
from tests.support.processes import has_ended, wait_until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

COUNTER = """<body><script>localStorage.n = +(localStorage.n ?? 0) + 1;
document.write('Visit ' + localStorage.n)</script>"""


def server_process(mark):
    """The server that this test started with `mark` among its arguments."""
    return next(child for child in psutil.Process().children() if str(mark) in child.cmdline())


def with_flag(processes, flag):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] if flag in " ".join(process.cmdline()) else []
    return found


def until_gone(processes):
    wait_until(lambda: all(map(has_ended, processes)), "the processes have ended")


def refusal_to_start(*args):
    command = [executable("mcp-server-browser"), *args]
    ended = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    assert ended.returncode == 2, ended.stderr
    return ended.stderr


@contextmanager
def users_browser(folder, *flags):
    """A Chromium that someone else started, and its DevTools URL."""
    command = [
        executables.find_installed(None),
        *("--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={folder}"),
        *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *flags, "about:blank"),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search("ws://.*", line)))
        finally:
            process.terminate()


async def test_a_crashed_page_browser_or_driver_is_replaced(site, tmp_path):
    async with started(site, "--output-dir", tmp_path) as browser:
        old = ref(await browser.show("<button>Go</button>"), "Go")
        for flag, told in (
            ("--type=renderer", "The page crashed"),
            ("--remote-debugging-pipe", "The browser ended"),
            ("run-driver", "The browser ended"),
        ):
            victims = with_flag(server_process(tmp_path).children(recursive=True), flag)
            for process in victims:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            until_gone(victims)
            reply = await browser("navigate", url=site.add("<button>Again</button>"))
            assert told in reply
            assert ref(reply, "Again") != old
        assert "no longer on the page" in await browser.fails("click", target=old)


async def test_a_call_that_loses_its_driver_does_not_blame_the_site(site, tmp_path):
    async def kill_once_asked():
        await anyio.to_thread.run_sync(wait_until, lambda: site.requests, "the site is asked")
        for process in with_flag(server_process(tmp_path).children(), "run-driver"):
            process.kill()

    async with started(site, "--output-dir", tmp_path) as browser:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(kill_once_asked)
            assert "crashed" in await browser.fails("navigate", url=site.add("Never", delay=100))
        assert (await browser("snapshot")).endswith("Open a page with browser_navigate.]")


async def test_a_hung_page_is_replaced_only_when_the_model_leaves_it(site):
    async with started(site, "--timeout", 3) as browser:
        await browser.show("<button onclick='for (;;);'>Hang</button>")
        assert (await browser.fails("click", target="button")).startswith("Timed out")
        assert "It is kept" in await browser.fails("snapshot")
        reply = await browser("navigate", url=site.add("Next"))
        assert reply.startswith("[The page hung, and a blank one replaces it.")
        assert "Timed out" in await browser.fails("navigate", url=site.add("Never", delay=100))
        assert await browser.show("Fine") == "Fine"


async def test_a_page_that_computes_for_a_while_keeps_its_draft(browser):
    await browser.show(
        """<input><button onclick="setTimeout(() => { const end = Date.now() + 12000;
        while (Date.now() < end); this.innerText = 'Computed' }, 1500)">Go"""
    )
    await browser("type", target="input", text="draft")
    await browser("click", target="button")
    await anyio.sleep(1.6)
    await browser("wait_for", time=13)
    assert '= "draft"] [e' in await browser("snapshot")
    assert "Computed" in await browser("snapshot")


async def test_a_stopped_browser_is_ended_and_replaced(site, tmp_path):
    async with started(site, "--output-dir", tmp_path) as browser:
        await browser.show("Before")
        children = server_process(tmp_path).children(recursive=True)
        (main, *_) = with_flag(children, "--remote-debugging-pipe")
        main.suspend()
        reply = await browser("navigate", url=site.add("After"))
        assert "The browser ended" in reply
        assert reply.endswith("After")
        until_gone([main])


async def test_two_servers_work_at_once_and_a_killed_one_leaves_no_browser(site, tmp_path):
    async with started(site) as other, started(site, "--output-dir", tmp_path) as browser:
        assert [await one.show(COUNTER) for one in (browser, other)] == ["Visit 1"] * 2
        server = server_process(tmp_path)
        children = server.children(recursive=True)
        (main, *_) = with_flag(children, "--remote-debugging-pipe")
        assert ("--no-sandbox" in " ".join(main.cmdline())) == (os.geteuid() == 0)
        server.kill()
        until_gone(children)
        assert await other.show(COUNTER) == "Visit 2"


@pytest.mark.parametrize("attached", [False, True])
async def test_of_its_temporary_files_only_what_was_saved_outlives_the_server(
    site, tmp_path, attached
):
    async def left_by(tool, **arguments):
        # Chromium's socket goes here too, and its path must be short.
        with tempfile.TemporaryDirectory() as folder:
            async with started(site, *args, env={"TMPDIR": folder}) as browser:
                await browser.show("<input type=file>")
                await browser(tool, **arguments)
            return [name for _, folders, files in os.walk(folder) for name in folders + files]

    with users_browser(tmp_path, WEBRTC_FLAG) if attached else nullcontext() as endpoint:
        args = "--allowed-origins", site.origin, *(("--cdp-endpoint", endpoint) * attached)
        assert await left_by("file_upload") == []
        assert (await left_by("snapshot", filename="kept"))[1:] == ["kept"]


async def test_a_profile_is_kept_and_a_stored_state_is_loaded(site, tmp_path):
    for visit in (1, 2):
        async with started(site, "--user-data-dir", tmp_path / "profile") as browser:
            assert await browser.show(COUNTER) == f"Visit {visit}"
            assert len((await browser("tabs", action="list")).splitlines()) == 1
            await browser("close")
    items = [{"name": "n", "value": "41"}]
    stored = [{"origin": it, "localStorage": items} for it in (site.origin, "https://a.invalid")]
    (state := tmp_path / "state.json").write_text(json.dumps({"cookies": [], "origins": stored}))
    async with started(site, "--storage-state", state, "--isolated", "--headless") as browser:
        assert await browser.show(COUNTER) == "Visit 42"


async def test_a_device_is_emulated_and_its_clicks_land(site):
    async with started(site, "--device", "iphone 15") as browser:
        await browser.show(
            "<button style='margin:3000px 0 0 1500px'"
            " onclick='this.innerText = navigator.userAgent'>a"
        )
        assert "iPhone" in await browser("click", target="button")


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["--allowed-origins", "https://example.com/app"], "with no path"),
        (["--allowed-origins", ";"], "is empty"),
        (["--device", "iPhon 15"], "Did you mean 'iPhone 15'?"),
        (["--cdp-endpoint", "http://browser.example:9222"], "--no-network-policy"),
        (["--storage-state", __file__], "is not JSON"),
        (["--browser", "firefox"], "Use chrome, msedge, chromium"),
        (["--caps", "config"], "Use vision, pdf"),
        (["--extension"], "--user-data-dir or --cdp-endpoint"),
        (["--init-page", "a.ts"], "Use --init-script"),
        (["--port", "8931"], "--transport http"),
        (["--extra-header", "no colon"], "Name: value"),
        (["--no-network-policy"], "only for an attached browser"),
        (["--isolated", "--user-data-dir", "profile"], "cannot be used together"),
        (["--transport", "http", "--user-data-dir", "profile"], "among all callers"),
    ],
)
def test_options_that_cannot_hold_stop_the_start(args, reason):
    assert reason in refusal_to_start(*args)


async def test_an_attached_browser_obeys_the_policy(site, wire, tmp_path):
    with users_browser(tmp_path, WEBRTC_FLAG) as endpoint:
        async with started(
            site, "--cdp-endpoint", endpoint, "--allowed-origins", site.origin
        ) as browser:
            assert await browser.show("Attached") == "Attached"
            assert "not an allowed" in await browser.fails(
                "navigate", url=site.redirect(wire.origin)
            )
    assert not wire.touches()


async def test_one_that_cannot_is_used_only_with_the_policy_off(site, tmp_path):
    with users_browser(tmp_path) as endpoint:
        assert WEBRTC_FLAG in refusal_to_start("--cdp-endpoint", endpoint)
        async with started(site, "--cdp-endpoint", endpoint, "--no-network-policy") as browser:
            await browser.show("The user's tab")
        async with started(site, "--cdp-endpoint", endpoint, "--no-network-policy") as browser:
            assert (await browser("snapshot")).endswith("]\nThe user's tab")


async def test_a_playwright_server_can_be_used(site, wire, tmp_path):
    options = {
        "executablePath": executables.find_installed(None),
        "args": [WEBRTC_FLAG, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        "host": "127.0.0.1",
    }
    (config := tmp_path / "server.json").write_text(json.dumps(options))
    command = [sys.executable, "-m", "playwright", "launch-server", "--browser", "chromium"]
    with subprocess.Popen(
        [*command, "--config", config], stdout=subprocess.PIPE, text=True
    ) as remote:
        try:
            args = "--playwright-endpoint", remote.stdout.readline().strip()
            async with started(site, *args, "--allowed-origins", site.origin) as browser:
                assert await browser.show("Remote") == "Remote"
                assert "not an allowed" in await browser.fails(
                    "navigate", url=site.redirect(wire.origin)
                )
        finally:
            for driver in psutil.Process(remote.pid).children():
                driver.terminate()
    assert not wire.touches()


async def test_with_no_browser_one_is_installed_or_the_command_is_given(monkeypatch, tmp_path):
    own = tmp_path / "chrome"
    monkeypatch.setattr(executables, "find_installed", lambda _: None)
    monkeypatch.setattr(executables, "_INSTALL_COMMAND", (sys.executable, "-c", "exit(1)"))
    with pytest.raises(UnavailableError, match=r"or run: .* -c 'exit\(1\)'"):
        await executables.find_or_install(None, str(own))
    monkeypatch.setattr(
        executables, "_INSTALL_COMMAND", (sys.executable, "-c", f"open({str(own)!r}, 'w')")
    )
    assert await executables.find_or_install(None, str(own)) == str(own)
    assert own.exists()


async def test_a_driver_that_cannot_run_is_named():
    async with installed("browser", env={"PLAYWRIGHT_NODEJS_PATH": "/bin/false"}) as client:
        assert "driver did not start" in await refused(client, "browser_snapshot")
