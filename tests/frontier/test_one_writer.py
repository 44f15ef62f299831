"""Only the frontier changes a URL. `lint-imports` keeps its insides private, and this checks the rest."""

import ast

import pytest

from crawladmin.crawls.models import Url
from tests.support.product import ROOT

COLUMNS = {field.attname for field in Url._meta.concrete_fields}
NAMES_OF_URLS = {"url", "child", "parent", "source", "target"}
WRITES = {"create", "update", "delete", "bulk_create", "bulk_update", "get_or_create", "update_or_create"}


def writes_in(code):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Attribute(ast.Name(name), column, ast.Store()):
                if name in NAMES_OF_URLS and column in COLUMNS:
                    yield node.lineno
            case ast.Attribute(rows, method) if method in WRITES and ast.unparse(rows).startswith(
                "Url.objects"
            ):
                yield node.lineno


@pytest.mark.parametrize(
    "code",
    ["url.due_at = 0", "url.credit += 1", "a, child.via = b", "Url.objects.filter(pk=1).update(depth=0)"],
)
def test_a_write_is_noticed(code):
    assert list(writes_in(code)) == [1]


def test_no_other_package_writes_a_url():
    files = [
        path for path in ROOT.glob("crawladmin/**/*.py") if not {"frontier", "migrations"} & set(path.parts)
    ]
    assert files and not [(path.name, line) for path in files for line in writes_in(path.read_text())]
