"""Our wheels and the peers, installed by name outside the checkout."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "handrail-benchmarks")


def _run(*command):
    subprocess.run([str(word) for word in command], check=True, cwd=REPOSITORY, stdout=sys.stderr)


@functools.cache
def ours(name, extra=None):
    """The `bin` folder of a fresh install of `handrail-<name>`: wheels, with bytecode."""
    environment = CACHE / f"ours-{name}"
    with tempfile.TemporaryDirectory() as wheels:
        for package in {"core", name}:
            _run("uv", "build", "-q", "--wheel", "--package", f"handrail-{package}", "-o", wheels)
        built = [
            f"{wheel}[{extra}]" if extra and "core" not in wheel.name else wheel
            for wheel in Path(wheels).glob("*.whl")
        ]
        _run("uv", "venv", "-q", "--clear", "--python", sys.executable, environment)
        _run("uv", "pip", "install", "-q", "--compile-bytecode", "-p", environment, *built)
    return environment / "bin"


@functools.cache
def npm(*packages):
    """The `node_modules` of these packages, each given as `name@version`."""
    folder = CACHE / packages[0].replace("/", "-")
    if not (folder / "node_modules" / ".package-lock.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        _run("npm", "install", "--silent", "--no-audit", "--prefix", folder, *packages)
    return folder / "node_modules"


@functools.cache
def pypi_files(package):
    """A folder with the files of one package, given as `name==version`, and none of its needs."""
    folder = CACHE / package.replace("==", "-")
    if not folder.exists():
        _run("uv", "pip", "install", "-q", "--no-deps", "--target", folder, package)
    return folder


@functools.cache
def pypi_programs(*packages):
    """The `bin` folder of an environment with these packages, each given as `name==version`."""
    folder = CACHE / "-".join(packages).replace("==", "-")
    if not folder.exists():
        _run("uv", "venv", "-q", "--python", sys.executable, folder)
        _run("uv", "pip", "install", "-q", "-p", folder, *packages)
    return folder / "bin"


@functools.cache
def conda(package):
    """The `bin` folder of a conda-forge package, given as `name=version`."""
    folder = CACHE / package.replace("=", "-")
    if not (folder / "bin").exists():
        if not shutil.which("micromamba"):
            sys.exit(f"This suite installs {package} with micromamba, which is not on PATH.")
        _run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", package)
    return folder / "bin"


def count_tokens(text):
    """Tokens in the o200k encoding."""
    counter = _token_counter()
    print(json.dumps(text), file=counter.stdin, flush=True)
    return int(counter.stdout.readline())


@functools.cache
def _token_counter():
    """A process that answers each line of JSON with a count. It ends when we do."""
    script = """
        const { encode } = require(process.argv[1]);
        require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
            console.log(encode(JSON.parse(line), { disallowedSpecial: new Set() }).length);
        });
    """
    encoding = npm("gpt-tokenizer@4.1.2") / "gpt-tokenizer/cjs/encoding/o200k_base.js"
    command = ["node", "-e", script, encoding]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
