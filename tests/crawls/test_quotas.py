from crawladmin.crawls.models import QuotaUse
from tests.support.web import Reply, redirect


def test_urls_over_quota_wait_for_the_next_hour_and_none_is_lost(crawler, web):
    pages = web.site("http://news.test", 24)
    crawler.crawl_from(pages[0], disallowed=["news.test#10"])
    assert len(web.requested()) == 10 and crawler.crawl.state == "running"
    assert "waits for the quota news.test#10 until" in crawler.reason(crawler.having("queued").pop())
    crawler.skip(3500)
    crawler.run()
    assert len(web.requested()) == 10
    crawler.skip(110)
    crawler.run()
    assert len(web.requested()) == 20
    assert crawler.run(patience=4000) == dict.fromkeys(pages, "indexed")
    assert sorted(web.requested()) == sorted(pages)


def test_the_hour_slides_and_does_not_reset(crawler, web):
    first = web.site("http://a.test", 3)
    crawler.crawl_from(first[0], disallowed=["domain:test#6"])
    crawler.skip(1800)
    crawler.edit(seeds=[first[0], web.site("http://b.test", 20)[0]])
    crawler.run()
    assert len(web.requested()) == 6
    crawler.skip(1810)
    crawler.run()
    assert len(web.requested()) == 10


def test_a_full_quota_holds_up_no_other_url_on_its_host(crawler, web):
    limited = [web.page(f"http://a.test/archive/{number}") for number in range(30)]
    free = [web.page(f"http://a.test/news/{number}") for number in range(30)]
    web.page("http://a.test/", links=limited + free)
    crawler.crawl_from("a.test", disallowed=["a.test/archive/#3"])
    assert len(set(web.requested()) & set(limited)) == 3
    assert set(free) <= crawler.having("indexed")


def test_every_matching_quota_applies_across_hosts(crawler, web):
    seeds = [web.site(f"http://{name}.news.test", 10)[0] for name in "abc"]
    crawler.crawl_from(*seeds, disallowed=["domain:news.test#12", "a.news.test#2"])
    assert len(web.requested()) == 12
    assert len(web.requested("a.news.test")) <= 2


def test_retries_and_hops_count_against_a_quota(crawler, web):
    web["http://a.test/0"] = Reply(status=500)
    for number in range(1, 9):
        web[f"http://a.test/{number}"] = redirect(f"/{number + 1}", 302)
    crawler.crawl_from("a.test/0", "a.test/1", disallowed=["a.test#5"])
    assert len(web.requested()) == QuotaUse.objects.count() == 5


def test_changing_a_quota_keeps_what_was_used(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 20)[0], disallowed=["http://www.a.test/#5"])
    crawler.edit(disallowed=["https://a.test/#8"])
    crawler.run()
    assert len(web.requested()) == 8
    crawler.edit(disallowed=[])
    crawler.run()
    assert len(web.requested()) == 21


def test_a_new_quota_catches_urls_that_are_already_queued(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 20)[0], disallowed=["a.test/p#1"])
    crawler.edit(disallowed=["domain:a.test#3"])
    crawler.run()
    assert len(web.requested()) == 2 + 3
