"""Joins the ES modules in `js/` into the one script that runs in every frame.

A script that runs before a page's own cannot be a module, and users should need no build step. So
each module becomes a function that returns its exports. Only two forms are supported:

    import { a, b } from "./other.js";
    export function a() {}    // or `export async function`, `export class`, `export const`
"""

import functools
import re
from graphlib import TopologicalSorter
from importlib.resources import files

PAGE_API = "globalThis[Symbol.for('handrail')]"
"""The JavaScript expression for the object that `js/main.js` publishes."""

SELECTOR_ENGINE = "handrail"
"""Playwright's name for `SELECTOR_ENGINE_SCRIPT`, which finds an element by its address."""
SELECTOR_ENGINE_SCRIPT = (
    f"({{ queryAll: (_, address) => [{PAGE_API}.elementAtAddress(JSON.parse(address))] }})"
)

SAVED_GLOBALS = ("getComputedStyle", "setTimeout", "Map", "Promise", "Reflect", "Set", "WeakRef")
"""A page may replace these. In the modules, the names always mean the browser's originals."""

_IMPORT = re.compile(r'^import (?P<names>\{[\w\s,]+\}) from "\./(?P<file>\w+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?:async function|function|class|const) (\w+)", re.MULTILINE)


@functools.cache
def page_script() -> str:
    """Return the script. It does nothing in a frame that has already run it."""
    sources = {
        file.name: file.read_text("utf-8")
        for file in files("handrail_browser.dom").joinpath("js").iterdir()
        if file.name.endswith(".js")
    }
    imports = {name: _imported_files(sources[name]) for name in sorted(sources)}
    run_order = TopologicalSorter(imports).static_order()
    modules = [f'modules["{name}"] = {_as_expression(sources[name])};' for name in run_order]
    lines = [
        "(() => {",
        f"if ({PAGE_API}) return;",
        f"const {{ {', '.join(SAVED_GLOBALS)} }} = globalThis;",
        "const modules = {};",
        *modules,
        "})()",
    ]
    return "\n".join(lines)


def _imported_files(source: str) -> list[str]:
    """Return the names of the files that a module imports."""
    return [match["file"] for match in _IMPORT.finditer(source)]


def _as_expression(source: str) -> str:
    """Turn a module into an expression that runs it, and whose value holds its exports."""
    exported_names = ", ".join(_EXPORT.findall(source))
    body = _IMPORT.sub(r'const \g<names> = modules["\g<file>"];', source)
    body = re.sub("^export ", "", body, flags=re.MULTILINE)
    return f"(() => {{\n{body}\nreturn {{ {exported_names} }};\n}})()"
