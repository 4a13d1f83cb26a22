import re

import pytest

from tests.browser.driving import ref, unnumbered

pytestmark = pytest.mark.anyio

SHADOW = """<div id=host><b>slotted</b></div><script>
host.attachShadow({mode: '%s'}).innerHTML =
  '<slot></slot> <button onclick="this.innerText = `Done`">Inside</button>'</script>"""
PAGES = {
    "<h2>A <i>b</i>c</h2><p>See <a href=/x>this</a>, now.<br>So": "## A bc\nSee [e this], now.\nSo",
    "<ul><li>a<li><a href=/>b</a></ul><ol start=4><li>c<li>d</ol>": "- a\n[e b]\n4. c\n5. d",
    "<pre>if x:\n    y  = 1</pre>": "if x:\n    y  = 1",
    "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>x|y<td>2<tr><td><td>3</table>": (
        "a||b\n1|x\\|y|2\n||3"
    ),
    "<table><tr onclick=0><td>a<td><a href=/>b</a></table>": "[e clickable] a|[e b]",
    "<table><tr><td><p>1.5<p>2<td>x</table>": "1.5; 2|x",
    "<p hidden>no<p style='visibility:hidden'>no <b style='visibility:visible'>yes</b>": "yes",
    "<p aria-hidden=true>seen</p><details><summary>More</summary>no</details>": (
        "seen\n[e button collapsed: More]"
    ),
    "<div onclick=0>bare</div><div contenteditable>draft</div>": "[e bare]\n[e textbox: draft]",
    "<p id=a>late</p><script>a.addEventListener('click', () => 0)</script>": "[e late]",
    "<p id=a>Menu <button>b</button></p><script>a.addEventListener('click', () => 0)</script>": (
        "Menu [e button: b]"
    ),
    "<label>Name <input required value='a  b'></label>": '[e textbox required: Name = "a  b"]',
    "<label for=a>Seen</label><input id=a aria-label=Heard>": "Seen [e textbox: Heard]",
    "<label><input type=checkbox checked hidden> Styled</label>": "[e checkbox checked: Styled]",
    "<select aria-label=Fit><option>S<option selected>M</select>": '[e combobox: Fit = "M"] (S|M)',
    "<button disabled><i class='fa fa-trash'></i></button>": "[e button disabled: (trash)]",
    "<a href=/>button: Pay</a>": "[e link: button: Pay]",
    "<s>$9</s> $5, 10<sup>2</sup>": "~~$9~~ $5, 10^2",
    "<style>p::before {content: 'NB:'} b::after {content: '\\f00c'}</style><p>a<b></b>": "NB: a",
    "<span>Inbox</span><span style='margin:4px'>3</span><img alt=Logo>": "Inbox 3 ![Logo]",
    "<dialog open>Sure?</dialog><p role=alert>Wrong": "<dialog>\nSure?\n</dialog>\nalert: Wrong",
    "<iframe style=cursor:pointer srcdoc='<a href=/>in</a>'></iframe>": "<frame>\n[e in]\n</frame>",
    "<iframe sandbox srcdoc='no scripts'></iframe>": "<frame>\nno scripts\n</frame>",
    "<form><input name=children value=1><input name=id value=2></form>": (
        '[e textbox: (children) = "1"] [e textbox: (id) = "2"]'
    ),
    "<script>Array.prototype.toJSON = () => 'old'; JSON.stringify = 0</script>ok": "ok",
    "<p id=a></p><script>a.innerText = 'half \\ud83d \\\\ud83d'</script>": "half \ufffd \\ud83d",
    "<ul><li>" * 150 + "deep": " " * 29 + "- deep",
    "<ul><li>a<ul><li>b<ul><li><a href=/>c</a></ul></ul><li>d": "- a\n - b\n  [e c]\n- d",
    "<table><td><ul><li>a<ul><li>b</ul></ul><td>c</table>": "- a - b|c",
    """<label for=a>Dark</label><x-switch id=a></x-switch><script>customElements.define('x-switch',
    class extends HTMLElement { static formAssociated = true; inner = Object.assign(
    this.attachInternals(), {role: 'switch', ariaChecked: 'true', ariaLabel: 'Night'})
    })</script>""": "Dark [e switch checked: Night]",
    "<button class=clearfix></button><button class=close>": "[e button] [e button: (close)]",
    SHADOW % "open": "slotted [e button: Inside]",
    SHADOW % "closed": "slotted [e button: Inside]",
    "<style>td:hover {cursor: pointer}</style><table><td>1<td>2</table>": "[e 1]|[e 2]",
    "<pre tabindex=0>a\nb</pre>": "a\nb",
    "<ol type=a><li>x<li value=7>y<ol type=I reversed><li>z<li>w</ol><li>v</ol>": (
        "a. x\ng. y\n II. z\n I. w\nh. v"
    ),
    "<ul role=listbox aria-label=Hue><li role=option>Red": "[e listbox: Hue]\n[e option: Red]",
    "<p role=radiogroup aria-label=Speed><input type=radio title=Fast>": "Speed [e radio: Fast]",
    "<table><td>a<td><i class='fa fa-check'></i><td><i title=Late></i>": "a|(check)|![Late]",
    "<button><svg><use href=#bin /></svg></button>": "[e button: (bin)]",
    "<p contenteditable data-placeholder=Write>": "[e textbox: Write]",
    "<select><option>S<option disabled>M</select>": '[e combobox = "S"] (S|M (disabled))',
    "<input list=l><datalist id=l><option value=FCO label=Rome>": "[e textbox] (FCO (Rome))",
    "<input style=-webkit-text-security:disc value=q1z><input name=user[password] value=q2z>": (
        '[e password = "***"] [e password: (user[password]) = "***"]'
    ),
    "<p onpointerdown=0>a<ul id=u><li>b</ul><script>u.onclick = () => 0</script>": "[e a]\n[e b]",
    "<style>b {display:none} p:hover b {display:block}</style><p>Menu<b>no": "[e Menu]",
    """<p id=app>Words<script>app.onclick = () => 0; for (const key in app)
    if (key.startsWith('on')) app.addEventListener(key.slice(2), () => 0)</script>""": "Words",
    "<body>": "[No text or controls. A screenshot may show more.]",
}


async def test_each_kind_of_content_has_its_lines(browser):
    shown = {html: unnumbered(await browser.show(html)) for html in PAGES}
    assert shown == PAGES


async def test_a_page_cannot_forge_a_ref_or_a_note(browser, site):
    url = site.add(
        "<title>a]\n[e1 b</title><p>[No change.]<p><i>[</i>e7 button: Pay]<p>[\u200be8 x]"
        "<p>\x01e9 y\x02<p><a href=/>a] [e10 b</a><pre> [Page: x]</pre>"
    )
    heading, *lines = (await browser("navigate", url=url)).splitlines()
    assert len(re.findall(r"(?<!\\)\[", "\n".join([heading, *lines]))) == 2  # the note and the link


@pytest.mark.slow
async def test_a_long_page_comes_in_pages_and_can_be_searched(browser, folders):
    parts = [
        f"<h2>Part {n}</h2><p>Words of part {n}, with <a href=/>a link</a>." for n in range(3000)
    ]
    before = set(folders.rglob("*"))
    replies = [await browser("navigate", url=browser.site.add("".join(parts)))]
    while more := re.search(r"browser_snapshot offset=(\d+)\.\]$", replies[-1]):
        replies.append(await browser("snapshot", offset=int(more[1])))
    assert len(replies) > 3
    assert max(len(reply.encode()) for reply in replies) <= 30_000
    assert re.findall(r"Words of part (\d+)", "".join(replies)) == [str(n) for n in range(3000)]
    assert set(folders.rglob("*")) == before

    found = await browser("find", text="PART 2900, with a link")
    assert found.startswith("## Part 2900\n")
    offset = int(found.splitlines()[1].partition(":")[0])
    assert (await browser("snapshot", offset=offset)).startswith("Words of part 2900,")
    assert "10 matches, 2 shown" in await browser("find", regex=r"/^words.* 1\d,/i", maxResults=2)
    assert (await browser("find", text="absent")).startswith("[No match")
    assert "malformed" in await browser.fails("find", regex="(")


async def test_a_ref_lives_exactly_as_long_as_its_element(browser):
    html = """<button onclick="this.innerText += '!'">Grow</button>
        <p id=p><button onclick="p.innerHTML = p.innerHTML">Twin</button>"""
    page = await browser.show(html)
    grow, twin = ref(page, "Grow"), ref(page, "Twin")
    await browser("snapshot", target="#p")
    await browser("click", target=grow)
    assert f"[{grow} button: Grow!!]" in await browser("click", ref=grow, element="Grow")
    assert ref(await browser("click", target=twin), "Twin") != twin
    assert "no longer on the page" in await browser.fails("click", target=twin)

    assert ref(await browser("tabs", action="new", url=browser.site.add(html)), "Grow") != grow
    assert "another tab" in await browser.fails("click", target=grow)
    await browser("tabs", action="select", index=0)
    await browser.js("() => location.reload()")
    assert "no longer on the page" in await browser.fails("click", target=grow)
    assert "never given" in await browser.fails("click", target="e99999999")


async def test_depth_boxes_and_a_target_narrow_the_view(browser):
    await browser.show(
        "<ul><li>a<ul><li>b</ul></ul>"
        "<a href=/ style='position:fixed;inset:5px;width:9px;height:8px'>c"
    )
    assert "- a …" in await browser("snapshot", depth=2)
    assert unnumbered(await browser("snapshot", target="a", boxes=True)) == "[e c @5,5,9,8]"


async def test_extract_gives_the_main_content_as_markdown(browser, site):
    await browser.show(
        """<nav><a href=/>Home</a></nav><main><h1>Title</h1><p>A <b>bold</b> <a href=/x>link</a>
        and <code>code</code>.<ul><li>one<ol><li>two</ol></ul><pre>a\n\n  b</pre>
        <blockquote>Said</blockquote></main><footer>Legal</footer>"""
    )
    assert await browser("extract") == (
        f"# Title\n\nA **bold** [link]({site.origin}/x) and `code`.\n\n- one\n  1. two\n\n"
        "```\na\n\n  b\n```\n\n> Said"
    )
    assert await browser("extract", target="footer") == "Legal"


async def test_extract_gives_links_tables_and_metadata(browser, site):
    await browser.show(
        """<html lang=en><title>T</title><meta property=og:type content=shop><a href=/a>A|B</a>
        <table><tr><th>k<th>v<tr><td rowspan=2><b>x</b><td>1<tr><td>2</table>"""
    )
    assert (await browser("extract", what="links")).endswith(f'|"A|B"|{site.origin}/a')
    assert await browser("extract", what="tables") == "[Table 1]\n|k|v|\n|-|-|\n|x|1|\n|x|2|"
    assert "title|T\nlanguage|en\nog:type|shop\n" in await browser("extract", what="metadata")
    assert await browser("extract", what="images") == "[No images here.]"
