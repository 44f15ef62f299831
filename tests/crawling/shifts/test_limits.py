import pytest

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl
from crawladmin.db import disk
from fetcher import pipeline
from tests.support.waiting import wait_until
from tests.support.web import Reply, prose


def chain(web, length):
    return [web.page(f"http://a.test/{number}", links=[f"/{number + 1}"]) for number in range(length)]


def test_the_depth_limit_counts_links_from_a_seed(crawler, web):
    pages = chain(web, 6)
    crawler.crawl_from(pages[0], max_depth=2)
    assert web.requested() == pages[:3]
    assert crawler.reason(pages[3]) == "depth 3 is past max_depth = 2"


def test_a_shorter_way_to_a_fetched_page_brings_its_links_within_the_limit(crawler, web):
    pages = chain(web, 8)
    crawler.crawl_from(pages[0], max_depth=3)
    crawler.edit(seeds=[pages[0], pages[2]])
    crawler.run()
    assert web.requested() == pages[:6]
    assert [crawler.row(url).depth for url in pages[:7]] == [0, 1, 0, 1, 2, 3, 4]


def test_the_page_limit_is_exact_and_raising_it_goes_on(crawler, web):
    seeds = [web.site(f"http://h{number}.test", 20)[0] for number in range(5)]
    crawler.crawl_from(*seeds, max_pages=37)
    assert len(web.requested()) == len(crawler.having("indexed")) == 37
    assert crawler.crawl.state == "finished" and not crawler.having("queued")
    assert "max_pages = 37" in crawler.reason(crawler.having("limit").pop())
    crawler.edit(max_pages=None)
    crawler.run()
    assert len(web.requested()) == len(crawler.having("indexed")) == 105


def test_the_limit_for_each_host_leaves_other_hosts_alone(crawler, web):
    seeds = web.site("http://big.test", 40)[0], web.site("http://small.test", 4)[0]
    crawler.crawl_from(*seeds, max_pages_per_host=7)
    assert (len(web.requested("big.test")), len(web.requested("small.test"))) == (7, 5)
    assert len(crawler.having("limit")) == 34


def test_the_disk_limit_pauses_the_crawl_until_it_is_raised(crawler, web):
    pages = [web.page(f"http://a.test/{n}", prose(n, 2000), [f"/{n + 1}"]) for n in range(20)]
    crawler.crawl_from(pages[0], max_gigabytes=0.00005)
    assert crawler.crawl.state == "paused" and "max_gigabytes" in crawler.crawl.state_reason
    assert 1 < len(web.requested()) < 10
    with pytest.raises(control.Refused):
        control.start(crawler.crawl)
    crawler.edit(max_gigabytes=1)
    crawler.run()
    assert crawler.having("indexed") == set(pages)


def test_nothing_is_fetched_while_the_disk_is_nearly_full(crawler, web, monkeypatch):
    pages = web.site("http://a.test", 3)
    control.start(crawler.create(pages[0]))
    with monkeypatch.context() as patch:
        patch.setattr(disk, "MIN_FREE_BYTES", 10**18)
        patch.setattr(disk, "MIN_FREE_SHARE", 1.1)
        crawler.run_due()
        assert "nearly full" in disk.shortage()
    assert not web.log and Crawl.objects.get().state == "running"
    assert crawler.run() == dict.fromkeys(pages, "indexed")


def test_an_unwanted_type_is_not_downloaded_until_it_is_wanted(crawler, web):
    web.page("http://a.test/", links=["/notes", "/photo.jpg"])
    web["http://a.test/notes"] = Reply(prose("notes"), content_type="text/plain")
    crawler.crawl_from("a.test", file_types=["html"])
    assert crawler.having("unsupported") == {"http://a.test/notes", "http://a.test/photo.jpg"}
    assert "http://a.test/photo.jpg" not in web.requested()
    crawler.edit(file_types=["html", "text"])
    assert crawler.run()["http://a.test/notes"] == "indexed"


def test_large_pages_that_wait_for_the_parser_and_the_batch_hold_up_no_small_page(crawler, web, monkeypatch):
    for name in ("HEAVY_BODY_BYTES", "MAX_UNPARSED_HEAVY_BYTES"):
        monkeypatch.setattr(pipeline, name, 5000)
    monkeypatch.setattr(pipeline, "MAX_UNSTORED_BYTES", 1)
    large = [
        web.page(f"http://h{host}.test/{each}", prose((host, each), 1000)) for host in "ab" for each in "xyz"
    ]
    small = web.site("http://small.test", 8)
    submit, has_waited = pipeline.shared_parser(True).submit, []

    def submit_after_the_small(*task):
        wait_until(lambda: set(small) <= set(web.requested()))
        has_waited.append(len(set(large) & set(web.requested())))
        submit(*task)

    monkeypatch.setattr(pipeline.shared_parser(True), "submit", submit_after_the_small)
    assert crawler.crawl_from(*large, small[0]) == dict.fromkeys(large + small, "indexed")
    assert has_waited[0] <= 3
