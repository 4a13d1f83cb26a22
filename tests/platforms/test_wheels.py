"""Every package installs from wheels alone, on each system and Python that we allow."""

import os
import subprocess
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.contract.test_dependencies import PACKAGES, requirements_of
from tests.support.clients import REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
SYSTEMS = [
    *("aarch64-apple-darwin", "x86_64-apple-darwin"),
    *("aarch64-pc-windows-msvc", "x86_64-pc-windows-msvc"),
    *("aarch64-manylinux_2_28", "x86_64-manylinux_2_28"),
]
# The gap that the Postgres server's README names.
WITHOUT_POSTGAST = {"x86_64-apple-darwin", "aarch64-pc-windows-msvc"}


def allowed_pythons():
    projects = [REPOSITORY, *PACKAGES]
    pyprojects = [tomllib.loads((one / "pyproject.toml").read_text("utf-8")) for one in projects]
    (allowed,) = {pyproject["project"]["requires-python"] for pyproject in pyprojects}
    return list(SpecifierSet(allowed).filter(f"3.{minor}" for minor in range(30)))


def uv(*arguments, **options):
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    run = subprocess.run(
        ["uv", *arguments], env=env, capture_output=True, text=True, check=False, **options
    )
    assert run.returncode == 0, run.stderr
    return run.stdout + run.stderr


def assert_has_wheels(versions, system, python, folder):
    target = "--python-platform", system, "--python-version", python
    # The index is slow to ask, so its pages are read from the cache, which `fetched` has filled.
    uv(
        "pip",
        "compile",
        "-",
        "--offline",
        "--no-deps",
        "--only-binary=:all:",
        *target,
        input=versions,
        cwd=folder,
    )


def exported(*options):
    """The locked versions. fusepy is plain Python with no wheel, and only tests use it."""
    export = "export", "--quiet", "--no-emit-workspace", "--no-hashes", "--no-emit-package=fusepy"
    return uv(*export, *options, cwd=REPOSITORY)


@pytest.fixture(scope="module", autouse=True)
def fetched(tmp_path_factory):
    resolve = "pip", "compile", "-", "--no-deps", "--universal", "--python-version=3.11"
    uv(*resolve, input=exported("--all-packages", "--all-extras"), cwd=tmp_path_factory.mktemp("a"))


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    """What uvx would take today. It takes the newest version even if that must be compiled."""
    requirements = [one for package in PACKAGES for one in requirements_of(package)]
    wanted = "\n".join(str(one) for one in requirements if not one.name.startswith("handrail-"))
    resolve = "pip", "compile", "-", "--quiet", "--universal", "--python-version=3.11"
    return uv(*resolve, input=wanted, cwd=tmp_path_factory.mktemp("resolve"))


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_pins_and_the_newest_versions_have_wheels(system, newest, tmp_path):
    for resolved in (exported("--all-packages", "--all-extras", "--no-dev"), newest):
        lines = [line for line in resolved.splitlines() if "==" in line]
        if system in WITHOUT_POSTGAST:
            lines = [line for line in lines if not line.startswith("postgast==")]
        for python in allowed_pythons():
            assert_has_wheels("\n".join(lines), system, python, tmp_path)


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_readmes_first_command_needs_no_compiler(system, tmp_path):
    assert_has_wheels(exported(), system, allowed_pythons()[-1], tmp_path)
