"""What the architecture says of the source and the tests. `lint-imports` checks the imports."""

import ast
import re

import pytest
from django.apps import apps

from tests.support.product import ROOT

ARCHITECTURE = ROOT / "docs/architecture.md"
PACKAGES = [ROOT / "fetcher", *(each.parent for each in ROOT.glob("crawladmin/*/__init__.py"))]
PRIVATE_NAME = re.compile(r"([\w.]+\.)?_[A-Za-z]\w*")
PUBLIC_BY_DOCUMENTATION = {"_meta", "_replace", "_asdict", "_fields"}


def lines_in(folder):
    return sum(path.read_text().count("\n") for path in folder.rglob("*.py"))


def test_no_package_holds_more_than_a_quarter_of_the_source():
    limit = (lines_in(ROOT / "crawladmin") + lines_in(ROOT / "fetcher")) / 4
    assert [package.name for package in PACKAGES if lines_in(package) > limit] == []


def test_the_tests_mirror_the_packages():
    folders = {path.relative_to(ROOT / "tests").parts[0] for path in ROOT.glob("tests/*/**/test_*.py")}
    assert folders - {"end_to_end", "upgrade"} == {package.name for package in PACKAGES} - {"demo"}


def test_the_architecture_lists_every_table():
    tables = ARCHITECTURE.read_text().partition("## Tables")[2].partition("\n## ")[0]
    listed = {
        name for row in re.findall(r"^\| (.*?) \|", tables, re.M) for name in re.findall(r"`(\w+)`", row)
    }
    assert listed == {each.__name__ for each in apps.get_models() if each.__module__.startswith("crawladmin")}


@pytest.mark.parametrize("page", [ARCHITECTURE, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_every_path_in_the_guides_exists(page):
    paths = re.findall(r"`([a-z_]+/[a-z_/]*(?:\.py)?)`", page.read_text())
    assert len(paths) > 5
    assert [
        each for each in paths if not ((ROOT / each).exists() or (ROOT / "crawladmin" / each).exists())
    ] == []


def private_names_in(code):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(attr="setattr"), [*target, _]):
                names = (each.value for each in target if isinstance(each, ast.Constant))
                yield from filter(PRIVATE_NAME.fullmatch, names)
            case ast.Attribute(owner, name) if ast.unparse(owner) not in ("self", "cls"):
                if PRIVATE_NAME.fullmatch(name) and name not in PUBLIC_BY_DOCUMENTATION:
                    yield name


@pytest.mark.parametrize("code", ['m.setattr("a.b._c", 1)', 'm.setattr(a, "_B", 1)', "a._b = 1", "a._b()"])
def test_a_private_name_is_noticed(code):
    assert len(list(private_names_in(code))) == 1


def test_no_test_patches_or_calls_a_private_name():
    found = [
        (path.name, name)
        for path in ROOT.glob("tests/**/*.py")
        for name in private_names_in(path.read_text())
    ]
    assert found == []
