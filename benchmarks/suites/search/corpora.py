"""Corpora. Each function fills a folder, and returns queries with their right files.

The labels are the documentation's own indexes and the code's own docstrings.
"""

import ast
import html
import random
import re
import shutil
import sysconfig
from collections import defaultdict
from pathlib import Path

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
POSTGRES_DOCS = Path("/usr/share/doc/postgresql-doc-15/html")


def sample(labels, count):
    """Another sample than the one on which the weights were chosen."""
    worded = sorted(item for item in labels.items() if re.search(r"[^\W_]", item[0]))
    return dict(random.Random(2).sample(worded, count))


def _copy_pages(source, folder, left_out):
    assert source.exists(), "Install Debian's python3.11-doc and postgresql-doc-15."
    for page in source.rglob("*.html"):
        if not page.name.startswith(left_out):
            (copy := folder / page.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(page, copy)


def _plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>|\[\d+\]", " ", markup)).split())


def python_docs(folder):
    """Each entry of the general index, a sub-entry after its parent, with its pages."""
    _copy_pages(PYTHON_DOCS, folder, ("genindex", "py-modindex"))
    index = (PYTHON_DOCS / "genindex-all.html").read_text()
    labels, parent = defaultdict(set), ""
    for indent, entry in re.findall(r"\n( {6}| {8})<li>(.*?)(?=</li>|<ul>)", index, re.DOTALL):
        text = _plain(entry).strip(" ,")
        if len(indent) == 6:
            parent = re.sub(r" \(.*\)$", "", text)
        query = text if len(indent) == 6 else f"{parent} {text}"
        if re.search(r"\w", query):
            for page in re.findall(r'href="([^"#]+)', entry):
                labels[query].add(page)
    return labels


def postgres_docs(folder):
    _copy_pages(POSTGRES_DOCS, folder, ("bookindex",))
    index = (POSTGRES_DOCS / "bookindex.html").read_text()
    labels, parent = defaultdict(set), ""
    for is_top, entry in re.findall(r'<dt( id="[^"]*")?>(.*?)</dt>', index, re.DOTALL):
        text = _plain(entry.partition("<a ")[0]).strip(" ,")
        parent = text if is_top else parent
        for page in re.findall(r'class="indexterm" href="([^"#]+)', entry):
            labels[text if is_top else f"{parent} {text}"].add(page)
    return labels


def standard_library(folder):
    library = Path(sysconfig.get_path("stdlib"))
    return _without_docstrings(library, library.rglob("*.py"), folder)


def _without_docstrings(library, modules, folder):
    """Copy modules without their docstrings, whose first lines are the queries."""
    labels = defaultdict(set)
    for module in modules:
        path = module.relative_to(library)
        if {"site-packages", "test", "tests", "idle_test"} & {*path.parts}:
            continue
        lines = module.read_bytes().splitlines(keepends=True)
        for node in ast.walk(ast.parse(b"".join(lines))):
            holds_one = isinstance(
                node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
            )
            if holds_one and (docstring := ast.get_docstring(node)):
                first, last = node.body[0].lineno, node.body[0].end_lineno
                lines[first - 1 : last] = [b""] * (last - first + 1)
                if len((query := docstring.splitlines()[0]).split()) >= 3:
                    labels[query].add(path.as_posix())
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(b"".join(lines))
    return labels


def installed_libraries(folder):
    """As the standard library, from packages that the ranking was not tuned on."""
    packages = Path(sysconfig.get_path("purelib"))
    names = (
        "anyio",
        "click",
        "httpx",
        "hypothesis",
        "jsonschema",
        "psutil",
        "_pytest",
        "starlette",
    )
    return _without_docstrings(
        packages, [m for name in names for m in (packages / name).rglob("*.py")], folder
    )
