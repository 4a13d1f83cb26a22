"""Real pages on loopback, with their links to other hosts rewritten."""

import json
import mimetypes
import random
import re
import sys
from pathlib import Path

from benchmarks.installs import npm
from tests.browser.site import Site

FORM = "admin-lte/pages/forms/general.html"
TABLE = "admin-lte/pages/tables/data.html"
TODO = "todomvc/examples/vanillajs/index.html"
TEN = (
    "python/library/json.html",
    "python/tutorial/datastructures.html",
    "postgres/sql-createindex.html",
    "postgres/functions-math.html",
    "admin-lte/index2.html",
    "admin-lte/pages/mailbox/mailbox.html",
    FORM,
    TABLE,
    TODO,
    "swagger-ui-dist/index.html",
)

_OUTSIDE = re.compile(rb"""((?:src|href)=["']|url\(["']?|\.src ?= ?["'])(?:https?:)?//""")
_API = {
    "openapi": "3.0.0",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        f"/{things}/{{id}}": {
            method: {"tags": [things], "summary": f"{verb} one of the {things}", "responses": {}}
            for method, verb in (("get", "Read"), ("put", "Replace"), ("delete", "Remove"))
        }
        for things in ("orders", "products", "customers", "invoices", "returns", "coupons")
    },
}


class _Files(dict):
    """A site's routes, each read from its folder when it is first asked for."""

    def __init__(self, folders):
        self.folders = folders

    def get(self, path, missing):
        name, _, rest = path.lstrip("/").partition("/")
        file = self.folders[name] / rest if name in self.folders else None
        if path not in self and file and file.is_file():
            content = file.read_bytes()
            if file.suffix in (".html", ".css"):
                content = _OUTSIDE.sub(rb"\1/outside/", content)
            kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
            self[path] = 200, {"Content-Type": kind, "Cache-Control": "max-age=3600"}, content, 0
        return super().get(path, missing)


def drawn(site):
    """Thirty more pages, by a seeded draw, so that no one's choice decides the result."""
    chance = random.Random(1)
    draws = (
        ("python", "**/*.html", 10),
        ("postgres", "*.html", 10),
        ("admin-lte", "pages/**/*.html", 10),
    )
    return [
        f"{name}/{file.relative_to(site.routes.folders[name])}"
        for name, pattern, number in draws
        for file in chance.sample(sorted(site.routes.folders[name].glob(pattern)), number)
    ]


def serve():
    modules = npm("admin-lte@2.4.18", "todomvc@0.1.1", "swagger-ui-dist@5.36.0")
    folders = {name: modules / name for name in ("admin-lte", "todomvc", "swagger-ui-dist")}
    folders["python"] = Path("/usr/share/doc/python3.11/html")
    folders["postgres"] = Path("/usr/share/doc/postgresql-doc-15/html")
    if not all(folder.is_dir() for folder in folders.values()):
        sys.exit("This suite needs Debian's python3.11-doc and postgresql-doc-15.")
    site = Site()
    site.routes = _Files(folders)
    site.add(json.dumps(_API), path="/shop.json")
    site.add(
        "onload = () => SwaggerUIBundle({url: '/shop.json', dom_id: '#swagger-ui'})",
        path="/swagger-ui-dist/swagger-initializer.js",
        headers={"Content-Type": "text/javascript"},
    )
    return site
