"""Builds the small apps in `apps/` on real widget libraries, and serves them."""

import mimetypes
import os
import subprocess
from pathlib import Path


def build(modules, folder):
    """Bundle each app into `folder`, with the libraries in a `node_modules` folder."""
    apps = [app for app in Path(__file__).with_name("apps").iterdir() if app.stem != "state"]
    (esbuild,) = modules.glob("@esbuild/*/bin/esbuild")
    flags = "--bundle", "--minify", "--jsx=automatic", "--log-level=error", f"--outdir={folder}"
    loaders = "--loader:.ttf=dataurl", "--loader:.png=dataurl"
    environment = os.environ | {"NODE_PATH": str(modules)}
    subprocess.run([esbuild, *apps, *flags, *loaders], check=True, env=environment)


def serve(site, folder):
    """Serve each built app at `/<name>`."""
    for file in folder.iterdir():
        headers = {"Content-Type": f"{mimetypes.guess_type(file)[0]}; charset=utf-8"}
        site.add(file.read_bytes(), path=f"/{file.name}", headers=headers)
    for script in folder.glob("*.js"):
        has_style = script.with_suffix(".css").exists()
        style = f"<link rel=stylesheet href=/{script.stem}.css>" if has_style else ""
        page = f"<!doctype html>{style}<div id=app></div><script src=/{script.name}></script>"
        site.add(page, path=f"/{script.stem}")
