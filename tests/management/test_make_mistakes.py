"""What newcomers get wrong. Each message says what to do."""

import os
import signal
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command, load_command_class

from crawladmin import environment
from crawladmin.data_folder import data_folder, secret_key
from crawladmin.database import sqlite_in
from crawladmin.management import main
from crawladmin.management.commands import start
from crawladmin.management.progress import CrawlProgress
from tests.support.product import ROOT
from tests.support.web import HANG_UP, Reply


@pytest.fixture
def run(monkeypatch):
    def in_this_process(*arguments):
        monkeypatch.setattr(os, "environ", dict(os.environ))
        monkeypatch.setattr(sys, "argv", ["crawladmin", *arguments])
        main.main()

    return in_this_process


def test_the_version_is_the_products_own(run, capsys):
    run("--version")
    assert capsys.readouterr().out == f"Crawladmin {main.VERSION}\n"
    assert f"## {main.VERSION}\n" in (ROOT / "CHANGELOG.md").read_text()


@pytest.mark.parametrize(("typed", "hint"), [("strat", "Did you mean start"), ("serve", "are start, crawl")])
def test_a_mistyped_command_leads_to_one_of_ours(run, typed, hint):
    with pytest.raises(SystemExit, match=hint):
        run(typed)


def test_ctrl_c_while_django_loads_shows_no_traceback():
    script = (
        "import signal, sys; from crawladmin.management.main import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        "sys.addaudithook(lambda event, details: event == 'import' and details[0] == 'django' "
        "and signal.raise_signal(signal.SIGINT)); main()"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (128 + signal.SIGINT, "")


@pytest.mark.parametrize(
    "arguments", [["maple", "syrup"], ["--json", "maple", "syrup"], ["--limit", "3", "--", "maple", "syrup"]]
)
def test_a_query_needs_no_quotes_and_may_follow_an_option(arguments):
    parser = load_command_class("crawladmin", "search").create_parser("crawladmin", "search")
    assert parser.parse_args(["docs", *arguments]).words == ["maple", "syrup"]


def test_an_address_or_a_name_in_place_of_a_crawl_file_is_shown_the_way(crawler):
    crawler.create("a.test", name="my docs")
    with pytest.raises(CommandError, match="needs only two lines"):
        call_command("preview", "https://a.test/")
    with pytest.raises(CommandError, match="crawladmin export 'my docs' --format toml"):
        call_command("preview", "my docs")


def test_the_crawl_command_says_which_line_would_let_a_seed_in(product, web):
    web.routes["http://old.test/"] = Reply(status=301, headers={"Location": "http://new.test/"})
    said = product.run("crawl", product.crawl_file("old.test", "localhost:9"), "--workers", 1).stderr
    assert said.count('add "127.0.0.1" to the list private_networks') == 1
    assert 'add "http://new.test/" to the list allowed' in said
    assert "Site owners cannot reach you" in said


def test_a_crawl_that_reaches_no_host_says_what_to_check(crawler, web):
    web["http://a.test/robots.txt"] = HANG_UP
    crawler.crawl_from("a.test")
    assert "Check this machine's network" in CrawlProgress(crawler.crawl).summary()[-1]


def test_start_warns_of_plain_http_on_the_network_and_of_a_short_key(settings):
    assert list(start.security_warnings(is_loopback=True)) == []
    assert "plain http" in next(start.security_warnings(is_loopback=False))
    settings.PUBLIC_ORIGIN = "https://crawl.test"
    settings.IS_SECRET_KEY_GIVEN, settings.SECRET_KEY = True, "change-me"
    assert "SECRET_KEY is short" in next(start.security_warnings(is_loopback=False))


@pytest.mark.parametrize("name", ["crawladmin.sqlite3", "crawladmin.sqlite3-shm", "locks/start", "search/1"])
def test_a_file_that_belongs_to_someone_else_is_named(tmp_path, monkeypatch, name):
    foreign = tmp_path / name
    foreign.parent.mkdir(exist_ok=True)
    foreign.touch()
    monkeypatch.setenv("CRAWLADMIN_DATA_DIR", str(tmp_path))
    # No mode keeps root out, and the suite may run as root.
    monkeypatch.setattr(os, "access", lambda path, mode: path != foreign)
    with pytest.raises(SystemExit, match=f"{name}. Run this as the user who owns it"):
        sqlite_in(data_folder())


def test_a_secret_key_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "secret_key").mkdir()
    with pytest.raises(SystemExit, match=r"Cannot read .*secret_key"):
        secret_key(tmp_path)


@pytest.mark.parametrize("value", ["Toronto", "America", "../etc", "0", "nan"])
def test_a_mistyped_variable_is_named(monkeypatch, value):
    monkeypatch.setenv("SETTING", value)
    with pytest.raises(SystemExit, match="SETTING must name a time zone"):
        environment.time_zone("SETTING")
    with pytest.raises(SystemExit, match="SETTING must be a number"):
        environment.seconds("SETTING", 10)


def test_spaces_in_variables_do_not_matter(monkeypatch):
    monkeypatch.setenv("HOSTS", " a.test, b.test,")
    monkeypatch.setenv("BLANK", " ")
    assert environment.names("HOSTS") == ["a.test", "b.test"]
    assert (environment.time_zone("BLANK"), environment.seconds("BLANK", 10)) == ("UTC", 10)
