import socket
import sys

import pytest

from tests.support import postgres
from tests.support.product import ROOT
from tests.support.waiting import PATIENCE, wait_until

WITHOUT_DRIVER = f"""
import sys
sys.modules["psycopg"] = None
sys.path[0] = {str(ROOT)!r}
from crawladmin.management.main import main
main()
"""


def refusal(product, *arguments):
    done = product.run(*arguments, check=False)
    assert done.returncode == 1, done.stderr
    return done.stderr


@postgres.needs_sqlite
def test_a_worker_on_sqlite_with_nothing_to_join_says_what_to_set(product):
    assert "set DATABASE_URL" in refusal(product, "worker")


def test_a_missing_driver_is_named_with_its_install_command(machine):
    worker = machine("worker", "postgresql://someone@127.0.0.1:1/nothing")
    worker.program = [sys.executable, "-c", WITHOUT_DRIVER]
    assert 'pip install "psycopg[binary]"' in refusal(worker, "worker")


@pytest.mark.parametrize("url", ["mysql://u:hunter2@127.0.0.1/db", "postgresql://u:hunter2/x@127.0.0.1/db"])
def test_a_malformed_database_url_is_refused_without_showing_its_password(machine, url):
    message = refusal(machine("worker", url), "worker")
    assert "DATABASE_URL must look like" in message and "hunter2" not in message


@postgres.needs_postgresql
def test_an_unreachable_database_is_named_with_what_to_check(machine):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://someone:hunter2@127.0.0.1:{closed.getsockname()[1]}/pages"
        message = refusal(machine("worker", url), "worker")
    assert "“pages”" in message and "pg_hba.conf" in message and "hunter2" not in message


@postgres.needs_postgresql
def test_a_worker_needs_the_secret_and_nothing_else(product, machine):
    product.start("--workers", 1)
    url = product.env["DATABASE_URL"]
    missing = refusal(machine("missing", url, secret=""), "worker")
    assert "CRAWLADMIN_SECRET_KEY is not set" in missing and str(product.data) in missing
    assert "not this installation's secret key" in refusal(machine("wrong", url), "worker")
    worker = machine("right", url, secret=(product.data / "secret_key").read_text() + "\n").launch("worker")
    wait_until(lambda: "fetch workers are running" in worker.log.read_text())


@postgres.needs_postgresql
def test_machines_that_all_start_at_once_make_the_tables_once(empty_database, machine):
    runs = [machine(f"m{number}", empty_database).launch("export", "nothing") for number in range(4)]
    for run in runs:
        run.wait(PATIENCE)
        assert "No crawl is named" in run.log.read_text()


@postgres.needs_postgresql
def test_a_worker_older_than_the_tables_stops_and_will_not_start(product, machine):
    older = machine("older", product.env["DATABASE_URL"])
    running = older.launch("worker", "--workers", 1)
    wait_until(lambda: "fetch workers are running" in running.log.read_text())
    product.rows("INSERT INTO django_migrations (app, name, applied) VALUES ('crawls', '9999_later', now())")
    assert running.wait(PATIENCE) == 1 and "upgraded by a newer Crawladmin" in running.log.read_text()
    assert "upgraded by a newer Crawladmin" in refusal(older, "worker")


@postgres.needs_postgresql
def test_only_the_main_machine_upgrades_the_tables_and_only_when_alone(product, machine):
    server = product.start("--workers", 1)
    product.rows("DROP TABLE django_session")
    product.rows("DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "newer than the database" in refusal(machine("newer", product.env["DATABASE_URL"]), "worker")
    assert "an older Crawladmin is using it" in refusal(product, "export", "nothing")
    server.terminate()
    server.wait()
    assert "No crawl is named" in refusal(product, "export", "nothing")
    assert product.rows("SELECT * FROM django_session") == []


@postgres.needs_postgresql
def test_another_data_folder_crawls_for_the_one_index_and_never_feeds_on_it(product, machine, web):
    pages = web.site("http://a.test", 5)
    server = product.start("--workers", 1)
    other = machine("other", product.env["DATABASE_URL"], secret=(product.data / "secret_key").read_text())
    other.run("crawl", other.crawl_file("a.test"), "--workers", 1)
    assert product.search("site:a.test")["total"] == len(pages)
    assert str(product.data) in refusal(other, "search", "test", "anything")
    assert "Run `crawladmin worker` here" in refusal(other, "start", "--port", 0)
    assert not (other.data / "search").exists()

    server.terminate()
    server.wait()
    assert "leave `crawladmin start` running there" in refusal(other, "crawl", other.crawl_file("a.test"))
    assert "built anew here" in other.start("--workers", 1).log.read_text()
    assert other.search("site:a.test")["total"] == len(pages)
    assert str(other.data) in refusal(product, "search", "test", "anything")
