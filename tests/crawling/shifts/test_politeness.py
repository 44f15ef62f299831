import time
from email.utils import formatdate

import pytest

from crawladmin.crawls import control
from crawladmin.tuning.revisions import save_installation
from tests.support.web import Reply, in_turn, redirect, text


def test_the_pause_is_kept_after_robots_txt_pages_and_hops(crawler, web):
    pages = web.site("http://a.test", 3)
    web[pages[1]] = redirect(web.page("http://a.test/hop"), 302)
    crawler.crawl_from("a.test", delay_seconds=0.15)
    assert len(web.log) == 6 and min(web.pauses("a.test")) >= 0.15


def test_crawl_delay_holds_from_the_first_page_even_with_no_pause(crawler, web):
    web["http://a.test/robots.txt"] = text("User-agent: *\nCrawl-delay: 0.2")
    crawler.crawl_from(web.site("http://a.test", 2)[0])
    assert len(web.log) == 4 and min(web.pauses("a.test")) >= 0.2


def test_a_slow_host_gets_a_longer_pause(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 2, delay=0.15)[0], delay_seconds=0.01)
    assert min(web.pauses("a.test")[1:]) >= 0.3


def test_two_crawls_never_ask_one_host_at_once(crawler, web):
    seed = web.site("http://a.test", 8, delay=0.01)[0]
    control.start(crawler.create(seed, name="first", delay_seconds=0.03))
    crawler.crawl_from(seed, delay_seconds=0.03)
    assert len(web.requested()) == 18 and min(web.pauses("a.test")) >= 0.03


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_stops_the_whole_host_and_loses_no_page(crawler, web, as_date):
    pages = web.site("http://a.test", 4)
    value = formatdate(time.time() + 900, usegmt=True) if as_date else "900"
    web[pages[1]] = in_turn(Reply(status=429, headers={"Retry-After": value}), web.routes[pages[1]])
    crawler.crawl_from("a.test", web.site("http://b.test", 4)[0])
    crawler.skip(800)
    crawler.run(patience=0)
    assert web.requested("a.test") == pages[:2] and len(web.requested("b.test")) == 5
    assert "asked the crawler to slow down" in crawler.reason(pages[3])
    assert set(crawler.run(patience=200).values()) == {"indexed"}


def test_503_slows_the_whole_host(crawler, web):
    pages = web.site("http://a.test", 2)
    web[pages[1]] = in_turn(Reply(status=503), web.routes[pages[1]])
    crawler.crawl_from("a.test")
    assert web.pauses("a.test")[2] >= 2 - crawler.skipped
    assert web.pauses("a.test")[3] >= 1 - crawler.skipped


def test_a_site_can_have_its_own_pause(crawler, web):
    seeds = web.site("http://slow.test", 2)[0], web.site("http://quick.test", 2)[0]
    crawler.crawl_from(*seeds, delay_seconds=3600, site_access="[quick.test]\ndelay_seconds = 0.1")
    assert not web.requested("slow.test") and len(web.requested("quick.test")) == 3
    assert min(web.pauses("quick.test")) >= 0.1


def test_a_shorter_pause_takes_effect_at_once(crawler, web):
    pages = web.site("http://a.test", 2)
    crawler.crawl_from(pages[0], delay_seconds=3600)
    crawler.edit(delay_seconds=0)
    assert crawler.run(patience=0) == dict.fromkeys(pages, "indexed")


def test_hosts_that_share_a_public_address_share_a_rate(crawler, web, monkeypatch, every_name_is_loopback):
    monkeypatch.setattr("crawladmin.crawling.shifts.addresses.is_public", lambda address: True)
    save_installation(contact="", requests_per_address=40, blocklist="")
    seeds = [web.site(web.root.replace("127.0.0.1", f"h{number}.test"), 3)[0] for number in range(8)]
    outcomes = crawler.crawl_from(*seeds, proxy="", private_networks=["127.0.0.1"])
    assert list(outcomes.values()) == ["indexed"] * 32
    assert web.log[-1].started - web.log[0].started >= 38 / 40
