"""What went wrong on Spirit, Oscar and Wagtail, and in bug reports of other browser servers."""

import re

import pytest

from tests.browser.driving import ref, started, unnumbered

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

SELECT2 = """<select aria-hidden=true tabindex=-1
  style="position:absolute;width:200px;clip:rect(0 0 0 0)"><option>Open</select>
<span role=combobox tabindex=0 aria-expanded=false aria-labelledby=shown>
<span id=shown role=textbox aria-readonly=true>Open</span></span>"""
CLAUSES = """<style>
body { counter-reset: part }
h2 { counter-increment: part; counter-reset: clause }
h2::before { content: counter(part, upper-roman) ". " }
p::before { counter-increment: clause; content: counter(part) "." counter(clause) }
ol { list-style: none } li::before { content: counters(list-item, "-") ")" }
pre span::before { counter-increment: line; content: counter(line) }
</style><h2>One</h2><p>a<p hidden>gone<p>b<h2>Two</h2><p>c</p>
<ol start=4><li>x<ol><li>y</ol><li>z</ol><pre><span>code()</span></pre>"""


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (SELECT2, "[e combobox collapsed: Open]"),
        (
            (
                "<label for=t>Text</label><textarea id=t hidden>old</textarea>"
                "<div contenteditable aria-label=Editor>new</div>"
            ),
            "Text\n[e textbox: Editor = new]",
        ),
        (
            "<label for=n>Number</label><input id=n><label for=n hidden>Number</label>",
            "[e textbox: Number]",
        ),
        (
            (
                "<p><i class='fa fa-comment'></i> 12<p><i class='fa fa-star'></i> Rated"
                "<p><a href=/><i class='fa fa-eye'></i> <b>1.5k</b></a>"
            ),
            "(comment) 12\nRated\n[e (eye) 1.5k]",
        ),
        (
            CLAUSES,
            "## I. One\n1.1 a\n1.2 b\n## II. Two\n2.1 c\n- 4) x\n - 4-1) y\n- 5) z\ncode()",
        ),
    ],
    ids=["select2", "editor over a hidden field", "two labels", "counts", "css counters"],
)
async def test_a_snapshot_has_what_a_user_sees(browser, html, expected):
    assert unnumbered(await browser.show(html)) == expected


async def test_text_stays_out_of_a_field_that_takes_the_focus_back(browser):
    await browser.show(
        "<input id=mail value=old onblur='this.onblur = null; setTimeout(() => this.focus())'>"
        "<input id=secret type=password value=old>"
    )
    fields = [{"target": "#mail", "value": "a@b.example"}, {"target": "#secret", "value": "s3cr3t"}]
    assert "not what it was given" not in await browser("fill_form", fields=fields)
    assert await browser.js("() => [mail.value, secret.value.length]") == '["a@b.example",6]'


async def test_the_way_past_a_cards_own_cover_works(browser):
    page = await browser.show(
        "<div style='position:relative' onclick='this.append(`Opened`)'>"
        "<button>Open</button><div style='position:absolute;inset:0'></div></div>"
    )
    button = ref(page, "button: Open")
    assert "add @50%,50%" in await browser.fails("click", target=button)
    assert "Opened" in await browser("click", target=f"{button}@50%,50%")


@pytest.mark.parametrize("state", ["readonly", "disabled"])
async def test_a_protected_field_keeps_its_value(browser, state):
    await browser.show(f"<input {state} value=kept>")
    await browser.fails("type", target="input", text="new")
    assert '= "kept"' in await browser("snapshot")


async def test_a_host_that_every_page_misses_is_named_once(site, wire):
    html = f"<img src='{wire.origin}/logo.png'><a href='{wire.origin}/'>Away</a>"
    async with started(site, "--allowed-origins", site.origin) as limited:
        assert "Not connected" in await limited("navigate", url=site.add(html))
        assert "Not connected" not in await limited("navigate", url=site.add(html))
        assert "Not connected" in await limited("click", target="Away")


async def test_a_control_is_named_by_its_words_on_a_page_not_yet_seen(browser, site):
    form = site.add(
        "<menu><li>Items</menu><button onclick='o.append(`menu `)'>Menu</button>"
        "<label>Search: * <input id=q></label><input type=button value=Search"
        " onclick='o.append(q.value)'><button style=opacity:0>Menu</button><p id=o>"
    )
    await browser.show(f"<a href={form}><img alt='next (2)'></a> <a href={form}>next (2)</a>")
    steps = [
        {"tool": "click", "arguments": {"target": "next (2)"}},
        {"tool": "click", "arguments": {"target": "Menu"}},
        {"tool": "type", "arguments": {"target": "textbox: search", "text": "tea"}},
        {"tool": "click", "arguments": {"target": "button: Search"}},
    ]
    assert (await browser("steps", steps=steps)).endswith("menu tea")
    assert "matches 2 elements" in await browser.fails("click", target="Search")
    assert "nothing matches" in await browser.fails("click", target="Sea")


async def test_steps_that_end_by_reading_show_no_more_of_a_new_page(browser, site):
    url = site.add("<p>Other words<p>The first draft is ready, and waits for <a href=#x>review</a>")
    opening = {"tool": "navigate", "arguments": {"url": url}}
    found = await browser(
        "steps", steps=[opening, {"tool": "find", "arguments": {"text": "draft"}}]
    )
    assert "Other words" not in found
    assert found.endswith(f"[Page: {url}]\n[browser_snapshot shows all of it.]")
    assert await browser("click", target=ref(found, "review")) == f"[Page: {url}#x]"

    failing = {"tool": "snapshot", "arguments": {"target": "#none"}}
    assert "Other words" in await browser.fails("steps", steps=[opening, failing])


async def test_links_with_the_same_words_to_two_pages_are_not_guessed_between(browser):
    await browser.show("<a href=/1>Delete</a> <a href=/2>Delete</a><a href=#>X</a><a href=#>X</a>")
    for words in ("Delete", "X"):
        assert "matches 2 elements" in await browser.fails("click", target=words)


@pytest.mark.parametrize("rule", ["opacity: 0", "transform: translateX(-200vw)"])
async def test_a_rule_that_hides_a_part_of_an_untouched_long_list_is_seen(browser, rule):
    rows = "".join(f"<div><p id=r{n}>Row {n}</div>" for n in range(150))
    await browser.show(
        f"<style>body:has(:checked) #r3 {{ {rule} }}</style>"
        f"<input type=checkbox><button>Nothing</button><div>{rows}</div>"
    )
    await browser("click", target="button")
    assert "[Removed: Row 3]" in await browser("click", target="input")


LONG = "<input><iframe srcdoc='<p>Inner'></iframe>" + "<p>A line that fills the first part" * 2000


async def test_a_further_part_does_not_read_the_page_again(browser):
    # A capture reads each element's role. This page tells of that in its console.
    spy = """<script>document.querySelector("p").getAttribute = (name) => {
        if (name === "role") console.log(performance.now());
        return null;
    }</script>"""
    offset = int(re.search(r"offset=(\d+)\.\]$", await browser.show(LONG + spy))[1])
    reads = await browser("console_messages")
    assert (await browser("snapshot", offset=offset)).count("A line") > 500
    assert await browser("console_messages") == reads
    await browser("snapshot")
    assert await browser("console_messages") != reads


@pytest.mark.parametrize(
    "change",
    [
        "document.querySelector('p').remove()",
        "document.querySelector('input').value = 'new'",
        "frames[0].document.body.append('new')",
        "document.styleSheets[0].insertRule('p { visibility: hidden }')",
    ],
)
async def test_a_further_part_says_that_the_page_has_changed_by_itself(browser, site, change):
    await browser.show(f"<style></style>{LONG}")
    await browser.js(f"() => {{ onstorage = () => {change} }}")
    offset = int(re.search(r"offset=(\d+)\.\]$", await browser("snapshot"))[1])
    assert not (await browser("snapshot", offset=offset)).startswith("[The page may have changed")

    await browser("tabs", action="new", url=site.add("<script>localStorage.x = 1</script>"))
    await browser("tabs", action="close")
    assert (await browser("snapshot", offset=offset)).startswith("[The page may have changed")
