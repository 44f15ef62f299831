import signal
from collections import Counter

import pytest
import requests

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.demo.crawl import demo_web
from crawladmin.search.catch_up import catch_up
from crawladmin.search.service import search
from crawladmin.tuning.revisions import create_crawl


def through(crawl, url):
    crawl.refresh_from_db()
    with requests.Session() as session:
        session.trust_env = False
        return session.get(
            url, proxies=dict.fromkeys(("http", "https"), settings_of(crawl).proxy), timeout=20
        )


def test_the_demo_shows_all_that_it_says_to_try(crawler):
    with demo_web(with_crawl=True) as crawl:
        crawler.crawl = crawl
        crawler.edit(delay_seconds=0)
        outcomes = crawler.run()
        counts = Counter(outcomes.values())
        shown = {"queued", "filtered", "duplicate", "trap", "robots", "gone", "out_of_scope", "disallowed"}
        assert counts.keys() >= shown and counts["indexed"] > 200 and not counts["failed"]
        assert all("daily-gazette.test" in url for url in crawler.having("queued"))
        assert outcomes["http://world-birds.example/"] == "out_of_scope"

        control.pause(crawl)  # links are otherwise analysed only after a while
        catch_up(crawl.pk)
        assert len(search([crawl.pk], "puffin").topics) == 3
        assert "http://revenue.test/" in [each.page.url for each in search([crawl.pk], "tax office").results]

        kept, rules = crawler.having("indexed"), settings_of(crawl)
        crawler.edit(word_filter=f"casino#3,bonus:NOPROCESS\n{rules.word_filter}")
        junk = {url for url in kept if "lucky-shells" in url or "best-deals" in url}
        assert len(junk) > 20 and kept - crawler.having("indexed") == junk

        crawler.edit(allowed=f"{rules.allowed}\nworld-birds.example")
        assert crawler.run()["http://world-birds.example/penguins"] == "indexed"


@pytest.mark.parametrize("with_crawl", [True, False])
def test_a_later_start_points_the_demo_and_its_copies_at_the_new_port(crawler, with_crawl):
    with demo_web(with_crawl=True) as crawl:
        copy = create_crawl("copy", settings_of(crawl), "tester")
    with pytest.raises(requests.exceptions.ProxyError):
        through(crawl, "http://portal.test/")
    with demo_web(with_crawl=with_crawl):
        assert "Testonia" in through(crawl, "http://portal.test/").text
        assert through(copy, "http://portal.test/").ok
    assert Crawl.objects.count() == 2
    assert [each.settings["proxy"] for each in crawl.revisions.all()] == [settings_of(crawl).proxy]


def test_the_proxy_passes_nothing_on(crawler, web):
    with demo_web(with_crawl=True) as crawl:
        assert "The demo has no such page" in through(crawl, f"{web.proxy}/").text
        with pytest.raises(requests.exceptions.ProxyError):
            through(crawl, web.proxy.replace("http:", "https:"))
    assert not web.log


def test_other_crawls_are_left_alone_even_one_named_demo(crawler):
    own = crawler.create("a.test", name="demo")
    before = Crawl.objects.filter(pk=own.pk).values().get()
    with demo_web(with_crawl=False) as crawl:
        assert crawl is None and Crawl.objects.count() == 1
    with demo_web(with_crawl=True) as crawl:
        assert crawl.name == "demo 2"
    assert Crawl.objects.filter(pk=own.pk).values().get() == before


def test_start_with_demo_says_what_to_try_and_stops_cleanly(product):
    server = product.start("--demo", "--workers", 1)
    assert "Search for puffin" in server.log.read_text()
    server.send_signal(signal.SIGTERM)
    assert server.wait() == 0
