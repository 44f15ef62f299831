from contextlib import closing

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from tests.support import postgres
from tests.support.product import ROOT, Product

# Kills the command just before a statement that starts so, and has this value among its parameters.
KILLED_AT = """
import os, signal
from django.db.backends.signals import connection_created
from crawladmin.management.main import main

def kill(execute, statement, params, *more):
    if statement.startswith({start!r}) and {value!r} in str(params):
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(statement, params, *more)

def watch(connection, **_):
    connection.execute_wrappers.append(kill)

connection_created.connect(watch)
main()
"""


@pytest.fixture
def fresh(tmp_path):
    url = postgres.SERVER_URL and postgres.create_database()
    with closing(Product(tmp_path, None, url)) as product:
        yield product
    if url:
        postgres.drop_database(url)


def check_first_use(product):
    assert "No crawl is named" in product.run("export", "nothing", check=False).stderr
    content_types = product.rows("SELECT app_label, model FROM django_content_type")
    assert set(content_types) == {(each._meta.app_label, each._meta.model_name) for each in apps.get_models()}
    assert ("change_user",) in product.rows("SELECT codename FROM auth_permission")
    if not postgres.SERVER_URL:
        assert product.rows("PRAGMA auto_vacuum") == [(2,)]
        assert (product.data / "crawladmin.sqlite3").stat().st_mode & 0o077 == 0


def test_first_use_runs_every_migration_and_post_migrate_in_a_private_file_that_can_shrink(fresh):
    fresh.data.mkdir(mode=0o755)
    check_first_use(fresh)
    assert "No migrations to apply" in fresh.run("migrate").stdout
    assert "No changes detected" in fresh.run("makemigrations", "--check").stdout


def schema():
    found = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            columns = connection.introspection.get_table_description(cursor, table)
            constraints = connection.introspection.get_constraints(cursor, table).values()
            found[table] = (
                sorted((each.name, each.type_code, each.null_ok, each.collation) for each in columns),
                sorted((each["columns"], each["unique"], str(each["foreign_key"])) for each in constraints),
            )
    return found


@pytest.mark.slow
def test_the_squashed_migration_makes_the_tables_that_its_parts_do(transactional_db):
    squashed = schema()
    call_command("migrate", "crawls", "0001_initial", verbosity=0)
    assert "crawls_likeness" in schema()
    call_command("migrate", verbosity=0)
    assert schema() == squashed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "value"), [("django_migrations", "crawls"), ("auth_permission", "change_user")]
)
def test_a_first_use_that_is_killed_is_completed_by_the_next(fresh, table, value):
    usual = fresh.program
    fresh.program = [usual[0], "-c", KILLED_AT.format(start=f'INSERT INTO "{table}"', value=value)]
    fresh.env["PYTHONPATH"] = str(ROOT)
    assert fresh.run("export", "nothing", check=False).returncode == -9
    fresh.program = usual
    check_first_use(fresh)


def test_in_an_open_data_folder_nothing_stored_can_be_read_by_others_but_an_export_can(product, web):
    product.data.mkdir(mode=0o755, exist_ok=True)
    product.run("crawl", product.crawl_file(*web.site("http://a.test", 1), name="private"))
    product.run("export", "private", "--output", "pages.jsonl")
    assert (product.data / "search").is_dir()
    assert [path.name for path in product.data.iterdir() if path.stat().st_mode & 0o077] == []
    (product.folder / "usual").touch()
    assert (product.folder / "pages.jsonl").stat().st_mode == (product.folder / "usual").stat().st_mode
