"""Has a released version write the installations that the upgrade test opens.

    git worktree add ../released daf06e0
    .venv/bin/python -m tests.upgrade.make_fixtures ../released

It needs PostgreSQL's programs. The files stand for what users have, so never make them with later code.
"""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support import postgres
from tests.support.browser import PASSWORD
from tests.support.product import Product, descendants, kill_all, living
from tests.support.session import Session
from tests.support.waiting import wait_until
from tests.support.web import HANG_UP, Reply, Web
from tests.upgrade import sites
from tests.upgrade.released import FIXTURES

ROLES = {"vera": 0, "otto": 1}


def write_fixture(checkout, database_url, target):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Web()) as web,
        closing(Product(Path(folder), web, database_url)) as product,
    ):
        product.program = [sys.executable, str(checkout / "manage.py")]
        _hide_this_machine(product)
        facts = _use_and_kill(product, web)
        (product.folder / "facts.json").write_text(json.dumps(facts))
        if database_url:
            _dump(product, database_url)
        _pack(product, target, unwanted=[folder, str(checkout), sys.prefix])


def _hide_this_machine(product):
    (product.folder / "sitecustomize.py").write_text(
        "import socket\nsocket.gethostname = lambda: 'old-server'"
    )
    product.env |= {"PYTHONPATH": str(product.folder), "LOGNAME": "operator"}


def _use_and_kill(product, web):
    sites.build(web, edited=False)
    for root in (sites.LIBRARY, sites.HARBOUR):
        web[f"{root}/robots.txt"] = HANG_UP
    files = {name: product.crawl_file(name=name, **options) for name, options in sites.CRAWLS.items()}
    product.run("crawl", files["town"])
    product.run("crawl", files["wiki"])
    sites.build(web, edited=True)
    web.routes |= dict.fromkeys(sites.VANISHED, Reply(status=404))
    assert "vanished at once" in product.run("crawl", files["town"], "--refresh").stderr

    server = product.start()
    admin = Session.set_up(server)
    tokens = _add_users(server, admin)
    _publish_and_correct(admin, admin.crawls()["town"]["id"])
    _crawl_halfway(admin, web)
    exports = {name: product.export(name=name) for name in files}
    outcomes = {name: product.outcomes(name) for name in files}
    if not product.env["DATABASE_URL"]:
        product.run("backup", "backup.sqlite3")
    processes = [server.pid, *descendants(server.pid)]
    kill_all(processes)
    wait_until(lambda: not living(processes))
    return {
        "killed_at": time.time(),
        "proxy": web.proxy,
        "tokens": tokens,
        "exports": exports,
        "outcomes": outcomes,
    }


def _add_users(server, admin):
    """Gives each user's token."""
    tokens = {"admin": admin.token}
    for name, role in ROLES.items():
        admin.submit(
            "/users/auth/user/add/", username=name, password1=PASSWORD, password2=PASSWORD, role=role
        )
        tokens[name] = Session(server).log_in(name).make_token()
    return tokens


def _publish_and_correct(admin, town):
    admin.call("POST", f"/crawls/{town}/make-default")
    admin.submit("/settings/public-search/", enabled="on", title="Ask the town", requests_per_minute=600)
    urls = admin.urls(town)
    admin.submit(f"/crawls/{town}/urls/{urls[sites.HIDDEN]['id']}/correct/", hidden="on")
    admin.submit(f"/crawls/{town}/urls/{urls[sites.RETITLED]['id']}/correct/", title="Hôtel de ville")


def _crawl_halfway(admin, web):
    """One request is in flight, one host has used its quota, and another is unreachable."""
    web[sites.STORIES[6]] = Reply(delay=600)
    settings = sites.CRAWLS["news"] | {"proxy": web.proxy, "delay_seconds": 0}
    news = admin.call("POST", "/crawls", {"name": "news", "settings": settings}, expect=201)["id"]
    admin.call("POST", f"/crawls/{news}/start")
    wait_until(lambda: len(web.requests("harbour.example.org")) >= 2)
    wait_until(lambda: admin.status(news)["counts"]["pages"] == 6 + sites.QUOTA)


def _dump(product, database_url):
    product.rows("UPDATE crawls_home SET folder = '/var/lib/crawladmin'")
    command = [postgres.find_program("pg_dump"), "--no-owner", "--inserts", database_url]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines(True)
    # Those are commands of psql, which the test does without.
    kept = (line for line in lines if not line.startswith(("\\restrict", "\\unrestrict")))
    (product.folder / "dump.sql").write_text("".join(kept))


def _pack(product, target, unwanted):
    patterns = ("data/**/*", "facts.json", "backup.sqlite3", "dump.sql")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
        for path in sorted(path for pattern in patterns for path in product.folder.glob(pattern)):
            if path.is_file():
                assert not any(text.encode() in path.read_bytes() for text in unwanted), path
                archive.write(path, path.relative_to(product.folder))


def main(checkout):
    FIXTURES.mkdir(exist_ok=True)
    write_fixture(checkout, "", FIXTURES / "sqlite.zip")
    with postgres.running_server() as server:
        write_fixture(checkout, postgres.create_database(server.url), FIXTURES / "postgresql.zip")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
