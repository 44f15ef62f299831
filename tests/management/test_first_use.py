import re

import pytest

from tests.support.product import Product

SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'"


def schema_of(product):
    """A migration may order a table's columns otherwise, so each statement is a sorted list of its words."""
    return {(kind, name): sorted(re.findall(r"\w+", sql)) for kind, name, sql in product.rows(SCHEMA)}


@pytest.mark.slow
def test_the_tables_made_on_first_use_are_private_and_those_that_the_migrations_make(tmp_path):
    folders = tmp_path / "first-use", tmp_path / "migrated"
    for folder in folders:
        folder.mkdir()
    first_use, migrated = (Product(folder, None, database_url="") for folder in folders)
    first_use.data.mkdir(mode=0o755)
    first_use.run("export", "nothing", check=False)
    assert (first_use.data / "crawladmin.sqlite3").stat().st_mode & 0o077 == 0
    migrated.run("migrate")
    assert len(schema_of(migrated)) > 50 and schema_of(first_use) == schema_of(migrated)
    assert "No migrations to apply" in first_use.run("migrate").stdout


def test_in_an_open_data_folder_nothing_stored_can_be_read_by_others_but_an_export_can(product, web):
    product.data.mkdir(mode=0o755, exist_ok=True)
    product.run("crawl", product.crawl_file(*web.site("http://a.test", 1), name="private"))
    product.run("export", "private", "--output", "pages.jsonl")
    assert (product.data / "search").is_dir()
    assert [path.name for path in product.data.iterdir() if path.stat().st_mode & 0o077] == []
    (product.folder / "usual").touch()
    assert (product.folder / "pages.jsonl").stat().st_mode == (product.folder / "usual").stat().st_mode
