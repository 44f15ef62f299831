import json

import pytest

from tests.support import postgres
from tests.support.product import Product

pytestmark = postgres.needs_postgresql

DUMP = ("dumpdata", "--all", "--exclude=django_q", "--exclude=crawls.IndexOwner", "--skip-checks")
ADD_USER = (
    "from django.contrib.auth.models import *;"
    "User.objects.create_user('ada', password='x').user_permissions.add(Permission.objects.last())"
)


@pytest.fixture
def installed(tmp_path, web):
    """On SQLite."""
    product = Product(tmp_path, web, database_url="")
    yield product
    product.close()


def move(product, url, check=True):
    product.env["DATABASE_URL"] = url
    return product.run("move", check=check).stderr


def test_every_row_moves_and_the_crawl_goes_on_with_its_index(installed, empty_database, web):
    first = [web.page(f"http://a.test/{number}", "everywhere tab\there \\N “é”") for number in range(8)]
    later = web.page("http://b.test/", "everywhere")
    installed.run("crawl", installed.crawl_file(*first, word_filter="casino:NOPROCESS"))
    installed.run("shell", "--command", ADD_USER)
    installed.rows("UPDATE sqlite_sequence SET seq = 41 WHERE name = 'crawls_crawl'")
    # As if the indexer had been stopped just before it read these changes.
    installed.rows("INSERT INTO crawls_changelogentry (crawl_id, url_id) SELECT crawl_id, id FROM crawls_url")
    dump = json.loads(installed.run(*DUMP).stdout)
    segments = set(installed.data.glob("search/*/pages/*.idx"))

    assert "crawls_page" in move(installed, empty_database)
    assert json.loads(installed.run(*DUMP).stdout) == dump
    assert segments and segments == set(installed.data.glob("search/*/pages/*.idx"))
    installed.run("crawl", installed.crawl_file(*first, later))
    assert sorted(hit["url"] for hit in installed.search("everywhere")["results"]) == [*first, later]
    assert web.requested() == [*first, later]
    installed.run("crawl", installed.crawl_file(later, name="second"))
    assert installed.rows("SELECT id FROM crawls_crawl WHERE name = 'second'") == [(42,)]

    installed.env["DATABASE_URL"] = ""
    assert "Set DATABASE_URL" in installed.run("search", "test", "everywhere", check=False).stderr


def test_a_move_that_is_refused_changes_nothing(installed, empty_database):
    assert "Set DATABASE_URL" in move(installed, "", check=False)
    assert "There is no" in move(installed, empty_database, check=False)
    installed.env["DATABASE_URL"] = ""
    server = installed.start("--workers", 1)
    assert "Stop it first" in move(installed, empty_database, check=False)
    server.terminate()
    server.wait()
    installed.rows("CREATE TABLE precious (x int)")
    assert "is not empty" in move(installed, empty_database, check=False)
    assert installed.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("precious",)]
    assert not (installed.data / "index_token").exists()
