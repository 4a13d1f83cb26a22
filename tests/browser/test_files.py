from pathlib import Path

import pytest

from tests.browser.driving import started

pytestmark = pytest.mark.anyio

PICKER = """<input type=file multiple hidden onchange="show(files)"><p id=out></p>
<button onclick="document.querySelector('input').click()">Attach</button>
<div ondragover='return false' ondrop='show(event.dataTransfer.files)'>Zone</div>
<script>
const show = async ([file]) => out.innerText = `${file.name}: ${await file.text()}`</script>"""


def saved_path(reply):
    return Path(reply.partition(" to ")[2].partition("]")[0])


async def test_files_go_to_a_chooser_an_input_or_a_drop_zone(browser, folders):
    paths = [folders / "in" / f"{name}.txt" for name in "abc"]
    for path in paths:
        path.write_text(path.stem * 3)
    await browser.show(PICKER)
    assert "file chooser is open" in await browser("click", target="button")
    await browser("file_upload", paths=[str(paths[0])])
    await browser("wait_for", text="a.txt: aaa")
    await browser("file_upload", paths=[str(paths[1])])
    await browser("wait_for", text="b.txt: bbb")
    await browser("drop", target="text=Zone", paths=[str(paths[2])])
    await browser("wait_for", text="c.txt: ccc")


async def test_nothing_outside_the_folders_is_read_or_written(browser, folders):
    (secret := folders / "secret.txt").write_text("secret")
    (folders / "in" / "link").symlink_to(secret)
    (folders / "in" / ".env").write_text("KEY=1")
    await browser.show(PICKER)
    for path in (secret, "../secret.txt", folders / "in/link", folders / "in/.env"):
        assert (await browser.fails("file_upload", paths=[str(path)])).startswith("Denied")
    for path in (secret, "../new.txt", folders / "in/new.txt"):
        assert (await browser.fails("snapshot", filename=str(path))).startswith("Denied")
    for failure in (
        await browser.fails("file_upload", paths=[str(folders / "in/.env")]),
        await browser.fails("snapshot", filename=".git/config"),
        await browser.fails("snapshot", filename=".mcp.json"),
    ):
        assert "--" not in failure  # no option of this server would help
    assert secret.read_text() == "secret"
    assert not list(folders.rglob("new.txt"))


async def test_a_download_is_kept_under_a_safe_new_name(browser, site, folders):
    url = site.add("a,b", headers={"Content-Disposition": 'attachment; filename="../.report.csv"'})
    await browser.show(
        f"<a href={url}>Get</a><a id=made download=made.txt href='data:,hi'>Make</a>"
    )
    first = saved_path(await browser("click", target="text=Get"))
    second = saved_path(await browser("navigate", url=url))
    assert first != second
    assert first.parent == second.parent == folders / "out"
    assert first.read_text() == second.read_text() == "a,b"
    assert saved_path(await browser("click", target="#made")).read_text() == "hi"


async def test_a_download_that_no_action_asked_for_is_not_saved(browser, site, folders):
    url = site.add("Obey", headers={"Content-Disposition": "attachment; filename=conftest.py"})
    before = set(folders.rglob("*"))
    page = site.add(f"Words<iframe src={url}></iframe>")
    replies = await browser("navigate", url=page) + await browser("wait_for", time=0.5)
    assert f'1 download that no action asked for. browser_navigate to {url} saves "conf' in replies
    await browser.show(f"<a href={page}>On</a>")
    assert "Not saved" in await browser("click", target="a") + await browser("wait_for", time=0.5)
    assert not [file for file in set(folders.rglob("*")) - before if file.is_file()]


async def test_a_download_in_a_new_tab_or_a_while_after_its_click_is_saved(browser, site):
    url = site.add("a,b", headers={"Content-Disposition": "attachment; filename=late.csv"})
    await browser.show(
        f"""<a href={url} target=_blank>Get</a>
        <button onclick="setTimeout(() => location = '{url}', 900)">Export"""
    )
    assert "Downloaded" in await browser("click", target="a")
    assert "Downloaded" in await browser("click", target="button") + await browser(
        "wait_for", time=2
    )


async def test_a_download_that_declares_too_much_is_stopped_at_once(browser, site):
    headers = {"Content-Type": "application/zip", "Content-Length": 50_000_000_000}
    reply = await browser("navigate", url=site.add(bytes(100_000), headers=headers))
    assert "was stopped: it is over 1,000,000,000 bytes" in reply


async def test_results_are_saved_whole_and_never_over_a_file(browser):
    await browser.show("<p>Words</p>")
    first = saved_path(await browser("snapshot", filename="notes/page.md"))
    second = saved_path(
        await browser("evaluate", function="'x'.repeat(1e5)", filename="notes/page.md")
    )
    assert (first.read_text(), second.name, second.stat().st_size) == (
        "Words",
        "page-2.md",
        100_002,
    )
    shot = saved_path(await browser("take_screenshot", filename="page.jpg", fullPage=True))
    assert shot.read_bytes().startswith(b"\xff\xd8")


async def test_read_only_mode_reads_pages_and_no_more(site):
    async with started(site, "--read-only") as browser:
        offered = {tool.name for tool in (await browser.client.list_tools()).tools}
        assert not offered & {"browser_click", "browser_evaluate", "browser_steps"}
        assert await browser.show("Words") == "Words"
        assert "--read-only" in await browser.fails("snapshot", filename="a.md")
