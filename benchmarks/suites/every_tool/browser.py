"""The browser's workload: its default tools, their other modes, and the tools of `--caps`."""

from contextlib import contextmanager

from tests.browser.site import Site

CONTROLS = """<title>Orders</title><h1>Orders</h1><script>console.warn("loaded")</script>
<input id=name aria-label=Name><select id=size aria-label=Size><option>S<option>L</select>
<input id=file type=file aria-label=File>
<button id=add onclick="this.textContent='Added'">Add</button>
<button id=ask onclick="confirm('Sure?')">Ask</button><div id=item draggable=true>Item</div>
<div id=bin ondragover="event.preventDefault()"
  ondrop="event.preventDefault();this.textContent+='!'">Bin</div>
"""
CAPS = "vision,pdf,storage,network,testing,devtools"


@contextmanager
def browser(folder, scale):
    """A form above a table of 100 rows."""
    rows = "".join(
        f"<tr><td><a href=/{n}>Order {n}</a><td>{n * 7}<td>Open" for n in range(100 * scale)
    )
    (upload := folder / "upload.txt").write_text("x")
    (state := folder / "state.json").write_text('{"cookies": [], "origins": []}')
    with Site() as site:
        url, other = site.add(f"{CONTROLS}<table>{rows}</table>"), site.add("<h1>Other</h1>")
        calls = [
            ("navigate", {"url": other}, "Other"),  # to go back to; the median is the next
            ("navigate", {"url": url}, "Order 99"),
            ("navigate", {"url": url}, "Order 99"),
            *_reading(),
            *_acting(upload),
            *_inspecting(),
            *_capabilities(state),
            ("navigate_back", {}, "Other"),
            ("close", {}, ""),
        ]
        named = [(f"browser_{tool}", *rest) for tool, *rest in calls]
        args = ["--allowed-origins", site.origin, "--caps", CAPS, "--codegen", "none"]
        yield [*args, "--upload-dir", folder, "--output-dir", folder / "out"], {}, lambda _: named


def _reading():
    return [
        ("snapshot", {}, "Order 99"),
        ("snapshot, a further part", {"offset": 1000}, "Order 99"),
        ("snapshot, with boxes", {"boxes": True}, "Order 99 @"),
        ("find", {"text": "Order 77"}, "539"),
        ("extract", {"what": "tables"}, "539"),
        ("extract, Markdown", {}, "[Order 77]"),
        ("take_screenshot", {}, ""),
        ("take_screenshot, full page", {"fullPage": True}, "html@"),
    ]


def _acting(upload):
    field = {"target": "#name", "name": "Name", "type": "textbox", "value": "filled"}
    steps = [
        {"tool": "type", "arguments": {"target": "#name", "text": "stepped"}},
        {"tool": "click", "arguments": {"target": "#ask"}},
    ]
    return [
        ("click", {"target": "#add"}, "Added"),
        ("click, by words", {"target": "Added"}, "No change"),
        ("hover", {"target": "#item"}, ""),
        ("scroll", {"deltaY": 1}, "Scrolled"),
        ("drag", {"startTarget": "#item", "endTarget": "#bin"}, "Bin!"),
        ("drop", {"target": "#bin", "data": {"text/plain": "x"}}, "Bin!!"),
        ("select_option", {"target": "#size", "values": ["L"]}, "L"),
        ("type", {"target": "#name", "text": "typed"}, "typed"),
        ("press_key", {"key": "x"}, "typedx"),
        ("fill_form", {"fields": [field]}, "filled"),
        ("file_upload", {"target": "#file", "paths": [str(upload)]}, "upload.txt"),
        ("steps", {"steps": steps}, "Sure?"),
        ("handle_dialog", {"accept": True}, ""),
    ]


def _inspecting():
    return [
        ("evaluate", {"function": "() => document.links.length"}, "100"),
        ("wait_for", {"text": "Order 99"}, ""),
        ("console_messages", {"level": "warning"}, "loaded"),
        ("network_requests", {"static": True}, "200"),
        ("network_request", {"index": 1}, "200"),
        ("resize", {"width": 1000, "height": 700}, ""),
        ("emulate_media", {"colorScheme": "dark"}, ""),
        ("tabs", {"action": "list"}, "Orders"),
    ]


def _capabilities(state):
    point = {"x": 900, "y": 20}
    calls = [
        ("mouse_move_xy", point, ""),
        ("mouse_click_xy", point, ""),
        ("mouse_down", {}, ""),
        ("mouse_up", {}, ""),
        ("mouse_drag_xy", {"startX": 900, "startY": 20, "endX": 950, "endY": 20}, ""),
        ("mouse_wheel", {"deltaY": 1}, ""),
        ("pdf_save", {}, ".pdf"),
        ("generate_locator", {"target": "#ask"}, "Ask"),
        ("verify_element_visible", {"role": "link", "accessibleName": "Order 99"}, ""),
        ("verify_text_visible", {"text": "Order 99"}, ""),
        ("verify_list_visible", {"target": "table", "items": ["Order 7", "Order 99"]}, ""),
        ("verify_value", {"target": "#name", "value": "stepped"}, ""),
        ("route", {"pattern": "**/api", "body": "{}"}, "added"),
        ("route_list", {}, "**/api"),
        ("unroute", {}, "1 route"),
        ("network_state_set", {"state": "online"}, "online"),
        ("start_tracing", {}, "Tracing"),
        ("stop_tracing", {}, ".zip"),
    ]
    for area, key in (("cookie", "name"), ("localstorage", "key"), ("sessionstorage", "key")):
        calls += [
            (f"{area}_set", {key: "theme", "value": "dark"}, "Set"),
            (f"{area}_get", {key: "theme"}, "dark"),
            (f"{area}_list", {}, "dark"),
            (f"{area}_delete", {key: "theme"}, "Deleted"),
            (f"{area}_clear", {}, ""),
        ]
    return [
        *calls,
        ("storage_state", {}, ".json"),
        ("set_storage_state", {"filename": str(state)}, "Restored"),
    ]
