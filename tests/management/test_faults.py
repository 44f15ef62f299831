"""Nothing is lost, and no promise is broken, whichever process is killed and whenever."""

import os
import random
import signal
import time
from collections import Counter

import pytest

from tests.support.product import descendants, kill_all, living
from tests.support.sites import HOSTS, QUOTA, tangled_web
from tests.support.waiting import PATIENCE, wait_until
from tests.support.web import Reply, html, prose

DELAY = 0.1


def victims(chance, run):
    processes = descendants(run.pid)
    kind = chance.choice(["everything", "supervisor", "fetch", "index", "reading"])
    if kind == "everything":
        return [run.pid, *processes]
    if kind == "supervisor":
        return [run.pid]
    matching = sorted(
        pid for pid, command in processes.items() if f" {kind}-" in command or f".{kind}." in command
    )
    return chance.sample(matching, chance.randint(0, len(matching)) or min(1, len(matching)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_five_kills_at_random_moments_change_nothing(product, web, seed):
    chance = random.Random(seed)
    expected = tangled_web(web, pages=70)
    product.env["CRAWLADMIN_LEASE_SECONDS"] = "2.5"
    options = {"scope": "web", "delay_seconds": DELAY}
    file = product.crawl_file("h0.test/0", disallowed=[f"news.test#{QUOTA}"], **options)
    run = product.launch("crawl", file)
    for _ in range(5):
        requests = len(web.log)
        wait_until(lambda: len(web.log) > requests + 4)  # noqa: B023
        time.sleep(chance.uniform(0, 0.8))
        killed = victims(chance, run)
        kill_all(killed)
        if run.pid in killed:
            run.wait()
            run = product.launch("crawl", file)
    wait_until(lambda: set(expected) <= set(web.requested()))
    run.terminate()
    run.wait()
    product.run("crawl", product.crawl_file("h0.test/0", disallowed=["news.test"], **options))

    outcomes = product.outcomes()
    assert {url: outcomes[url] for url in outcomes if "news.test" not in url} == expected
    found = [hit["url"] for hit in product.search("everywhere")["results"]]
    assert sorted(found) == sorted(url for url, outcome in expected.items() if outcome == "indexed")
    assert 0 < len(web.requested("news.test")) <= QUOTA
    assert min(pause for host in [*HOSTS, "news.test"] for pause in web.pauses(host)) >= DELAY


@pytest.mark.slow
def test_a_page_in_flight_when_everything_is_killed_is_not_lost_and_stored_ones_are_not_repeated(
    product, web
):
    pages = web.site("http://a.test", 8)
    p7 = html(prose("p7"), [web.page("http://a.test/deep")])
    web[pages[-1]] = Reply(p7, delay=30)
    file = product.crawl_file("a.test")
    run = product.launch("crawl", file)
    wait_until(lambda: pages[-1] in web.requested())
    wait_until(lambda: list(product.outcomes().values()).count("indexed") == 8)
    kill_all([run.pid, *descendants(run.pid)])
    web[pages[-1]] = p7
    product.run("crawl", file)
    assert product.outcomes() == dict.fromkeys([*pages, "http://a.test/deep"], "indexed")
    assert [url for url, count in Counter(web.requested()).items() if count > 1] == [pages[-1]]


@pytest.mark.slow
def test_workers_killed_while_idle_are_replaced(product, web):
    server = product.start("--workers", 1)

    def cluster_of(queue):
        return sorted(pid for pid, command in descendants(server.pid).items() if f" {queue}-" in command)

    wait_until(lambda: len(cluster_of("fetch")) == 6 and len(cluster_of("index")) == 5)
    time.sleep(0.5)
    kill_all(cluster_of("fetch")[2:4] + cluster_of("index")[2:3])
    pages = web.site("http://a.test", 30)
    first = product.launch("crawl", product.crawl_file("a.test", delay_seconds=0.1))
    wait_until(lambda: web.requested())
    first.kill()
    wait_until(lambda: set(web.requested()) == set(pages))


@pytest.mark.slow
def test_a_shift_that_was_frozen_past_its_lease_sends_and_stores_nothing_more(product, web):
    pages = web.site("http://a.test", 60)
    product.env["CRAWLADMIN_LEASE_SECONDS"] = "2.5"
    frozen = []

    def freeze(request):
        if not frozen:
            time.sleep(0.3)
            frozen.extend(product.freeze_shifts())
        return html(prose("frozen"))

    web[pages[10]] = freeze
    run = product.launch("crawl", product.crawl_file("a.test", delay_seconds=0.05), "--workers", 1)
    wait_until(lambda: pages[30] in web.requested())
    assert living(frozen)
    for pid in frozen:
        os.kill(pid, signal.SIGCONT)
    assert run.wait(PATIENCE) == 0
    assert product.outcomes() == dict.fromkeys(pages, "indexed")
    assert all(web.requested().count(url) == 1 for url in pages[11:])
    assert min(web.pauses("a.test")) >= 0.05
