"""Each package declares all that it imports, with a floor and a ceiling."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.clients import REPOSITORY

PACKAGES = [REPOSITORY / "shared", REPOSITORY / "cli", *sorted(REPOSITORY.glob("servers/*"))]
# Their version is a date, and a newer one is only newer data.
DATA_PACKAGES = {"tzdata", "airportsdata"}
each_package = pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)


def requirements_of(package):
    project = tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project.get("optional-dependencies", {}).values()]
    return [Requirement(line) for group in groups for line in group]


def imported_by(package):
    for path in package.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@each_package
def test_every_import_is_declared(package):
    declared = {canonicalize_name(requirement.name) for requirement in requirements_of(package)}
    providers = packages_distributions()
    outside = {*imported_by(package)} - sys.stdlib_module_names - {"_typeshed"}
    undeclared = [
        module
        for module in outside
        if not module.startswith("handrail_")
        and not declared & {*map(canonicalize_name, providers.get(module, [module]))}
    ]
    assert not undeclared


@each_package
def test_every_dependency_has_a_floor_and_a_ceiling(package):
    def is_bounded(requirement):
        operators = {specifier.operator for specifier in requirement.specifier}
        has_ceiling = {"<", "<="} & operators or requirement.name in DATA_PACKAGES
        return "==" in operators or (">=" in operators and has_ceiling)

    assert [str(one) for one in requirements_of(package) if not is_bounded(one)] == []
