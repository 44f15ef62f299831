"""The promises hold across machines, whatever happens to one of them or to the database."""

import os
import signal
import time
from contextlib import suppress

import pytest

from tests.support import postgres
from tests.support.product import descendants, kill_all
from tests.support.sites import HOSTS, QUOTA, tangled_web
from tests.support.waiting import PATIENCE, wait_until
from tests.support.web import redirect, text

pytestmark = postgres.needs_postgresql

DELAY = 0.2
# With the tangled ones, twelve hosts: every machine gets a share, whether three or four are at work.
PLAIN_HOSTS = [f"plain{number}.test" for number in range(8)]
HOSTILE_TITLE = "&lt;script&gt;\x1b[2J\0 hostile"
REFUSED = {
    "http://h0.test/ads": "disallowed",
    "http://h1.test/closed": "robots",
    "http://127.0.0.1:9/private": "private",
}


@pytest.fixture
def server():
    """One of its own, to be restarted."""
    with postgres.running_server() as running:
        yield running
        assert "deadlock" not in running.log()


def send_to_all(process, number):
    for pid in [process.pid, *descendants(process.pid)]:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def wait_until_fetching(product, process):
    leased = (
        "SELECT 1 FROM crawls_host h JOIN crawls_shift s ON s.id = h.shift_id "
        f"JOIN crawls_supervisor m ON m.id = s.supervisor_id WHERE m.pid = {process.pid} AND m.requests > 3"
    )
    wait_until(lambda: product.rows(leased), what=f"a lease for {process.log}")


def wait_for_requests(web, count):
    before = len(web.log)
    wait_until(lambda: len(web.log) >= before + count)


def web_with_refusals(web):
    expected = tangled_web(web, pages=130)
    for host in PLAIN_HOSTS:
        expected |= dict.fromkeys(web.site(f"http://{host}", 130), "indexed")
    web["http://h1.test/robots.txt"] = text("User-agent: *\nDisallow: /closed")
    hops = [f"http://h2.test/hop{number}" for number in range(len(REFUSED))]
    for hop, target in zip(hops, REFUSED, strict=True):
        web[hop] = redirect(target)
    filtered = web.page("http://h3.test/casino", "everywhere casino")
    web.page("http://h0.test/", "everywhere", ["/0", filtered, *hops], title=HOSTILE_TITLE)
    return (
        expected
        | REFUSED
        | dict.fromkeys(hops, "redirect")
        | {filtered: "filtered", "http://h0.test/": "indexed"}
    )


def test_the_promises_hold_while_one_is_killed_one_freezes_and_the_database_restarts(server, machine, web):
    expected = web_with_refusals(web)
    url = postgres.create_database(server.url)
    main, ahead, behind = (
        machine("main", url),
        machine("ahead", url, hours_ahead=5),
        machine("behind", url, hours_ahead=-7),
    )
    killed, frozen = ahead.launch("worker", "--workers", 1), behind.launch("worker", "--workers", 1)
    main.start("--workers", 1)
    options = {"scope": "web", "delay_seconds": DELAY, "word_filter": "casino:NOPROCESS"}
    file = main.crawl_file(
        "h0.test", *PLAIN_HOSTS, disallowed=["h0.test/ads", f"news.test#{QUOTA}"], **options
    )
    run = main.launch("crawl", file, "--workers", 1)

    wait_until_fetching(main, killed)
    clocks = sorted(
        round(seconds / 3600) for (seconds,) in main.rows("SELECT clock_ahead FROM crawls_supervisor")
    )
    assert clocks == [-7, 0, 0, 5]
    kill_all([killed.pid, *descendants(killed.pid)])

    wait_until_fetching(main, frozen)
    send_to_all(frozen, signal.SIGSTOP)
    try:
        its_id = f"SELECT id FROM crawls_supervisor WHERE pid = {frozen.pid}"
        wait_until(lambda: not main.rows(f"SELECT 1 FROM crawls_shift WHERE supervisor_id IN ({its_id})"))
        wait_for_requests(web, 10)
    finally:
        send_to_all(frozen, signal.SIGCONT)

    wait_for_requests(web, 20)
    assert not set(expected) - set(REFUSED) <= set(web.requested()), "the crawl ended too soon"
    server.stop()
    time.sleep(2)
    server.start()
    (before,) = main.rows(f"SELECT requests FROM crawls_supervisor WHERE pid = {frozen.pid}")
    wait_until(lambda: set(expected) - set(REFUSED) <= set(web.requested()))
    assert main.rows(f"SELECT requests FROM crawls_supervisor WHERE pid = {frozen.pid}") > [before]
    assert run.poll() is None, "`crawl` outlasts the restart, and waits for the quota"
    waiting = {url for url, outcome in main.outcomes().items() if "news.test" in url and outcome == "queued"}
    assert len(waiting) > 100

    main.run(
        "crawl",
        main.crawl_file(
            "h0.test", *PLAIN_HOSTS, disallowed=["h0.test/ads", "h3.test/7$", "news.test"], **options
        ),
    )
    assert run.wait(PATIENCE) == 0
    rows = [row for row in main.export("--urls") if "news.test" not in row["url"]]
    expected["http://h3.test/7"] = "disallowed"
    assert {row["url"]: row["outcome"] for row in rows} == expected
    assert all(row["reason"] for row in rows if row["outcome"] != "indexed")
    found = [hit["url"] for hit in main.search("everywhere")["results"]]
    assert sorted(found) == sorted(
        url for url, outcome in expected.items() if outcome == "indexed" and "plain" not in url
    )
    assert not set(REFUSED) & set(web.requested())
    assert 0 < len(web.requested("news.test")) <= QUOTA
    assert min(pause for host in [*HOSTS, *PLAIN_HOSTS, "news.test"] for pause in web.pauses(host)) >= DELAY
    shown = main.run("search", "test", "hostile").stdout
    assert "<script>" in shown and "\x1b" not in shown
    assert not list(ahead.data.glob("search")) and not list(behind.data.glob("search"))
    assert main.rows("SELECT 1 FROM crawls_workerwarning WHERE message LIKE 'The database is not answering%'")


def test_a_worker_frozen_with_the_crawl_locked_holds_up_nobody_past_its_lease(product, web):
    pages = web.site("http://a.test", 150) + web.site("http://b.test", 150)
    product.env["CRAWLADMIN_LEASE_SECONDS"] = "2.5"
    run = product.launch("crawl", product.crawl_file("a.test", "b.test", delay_seconds=0.03), "--workers", 2)
    wait_for_requests(web, 10)
    with product.connect() as database, database.transaction():
        # The first shift to wait for this lock gets it while frozen.
        database.execute("SELECT 1 FROM crawls_crawl FOR NO KEY UPDATE")
        waiting = (
            "SELECT s.pid FROM crawls_shift s JOIN pg_stat_activity a ON a.backend_xid = s.xmax "
            "WHERE a.wait_event = 'transactionid'"
        )
        ((pid,),) = wait_until(lambda: product.rows(waiting))
        os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: set(web.requested()) == set(pages))
    finally:
        os.kill(pid, signal.SIGCONT)
    assert run.wait(PATIENCE) == 0
    assert "froze in the middle of a transaction" in run.log.read_text()
    assert product.outcomes() == dict.fromkeys(pages, "indexed")
    assert min(web.pauses("a.test") + web.pauses("b.test")) >= 0.03


def test_crawls_that_find_the_same_hosts_at_once_never_deadlock(server, machine, web):
    hosts = [f"http://h{number}.test/" for number in range(240)]
    for number, host in enumerate(hosts):
        web.page(host, links=[hosts[(number * 7 + step) % len(hosts)] for step in range(1, 9)])
    web.page("http://up.test/", links=hosts)
    web.page("http://down.test/", links=hosts[::-1])
    main = machine("main", postgres.create_database(server.url))
    runs = [
        main.launch("crawl", main.crawl_file(f"{name}.test", name=name, scope="web"), "--workers", 2)
        for name in ("up", "down")
    ]
    assert [run.wait(PATIENCE) for run in runs] == [0, 0]
    for name in ("up", "down"):
        assert list(main.outcomes(name).values()) == ["indexed"] * (len(hosts) + 1)
    assert min(pause for number in range(len(hosts)) for pause in web.pauses(f"h{number}.test")) >= 0
