import base64

import pytest

from tests.browser.driving import ref, started

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

SHOP = """<title>Loading</title><main></main><script>
fetch('/product.json').then(reply => reply.json()).then(product => {
  document.title = product.name;
  document.querySelector('main').innerHTML = `<h1>${product.name}</h1>
    <img alt="Front" src="${product.image}"><button>Add to basket</button><p id=basket>Empty</p>`;
  document.querySelector('button').onclick = () => basket.textContent = 'In the basket: 1';
})</script>"""


async def test_read_a_scripted_page_click_and_take_a_picture(site):
    site.add('{"name": "Blue kettle", "image": "/kettle.svg"}', path="/product.json", delay=0.2)
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    image = site.add(svg, path="/kettle.svg", headers={"Content-Type": "image/svg+xml"})
    async with started(site) as browser:
        page = await browser("navigate", url=site.add(SHOP))
        assert page.startswith("[Page: Blue kettle | ")
        assert (await browser("extract", what="images")).splitlines()[1] == f"Front|{image}"
        assert "In the basket: 1" in await browser("click", target=ref(page, "Add to basket"))
        (picture,) = (await browser.client.call_tool("browser_take_screenshot", {})).content
        assert base64.b64decode(picture.data).startswith(b"\x89PNG")
