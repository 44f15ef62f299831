import random

import pytest

from crawladmin.crawls.models import Crawl, Mirror
from tests.support.sites import mirrored
from tests.support.web import Reply, html, prose, redirect

ARTICLE = prose("article", 300)


def copy_with(stamp):
    return f"<title>Pears</title><p>{ARTICLE}</p><p>Last updated 2026-03-0{stamp} at 10:0{stamp}</p>"


@pytest.mark.parametrize("seed", range(4))
def test_a_group_has_the_same_canonical_page_in_any_order(crawler, web, seed):
    stamps = {"/a": 1, "/print/a": 1, "/a?view=full": 2, "/amp/a": 3, "/archive/2026/a": 3}
    urls = [f"http://a.test{path}" for path in stamps]
    web.routes.update(zip(urls, map(copy_with, stamps.values()), strict=True))
    shuffled = random.Random(seed).sample(urls, len(urls))
    if seed % 2:
        crawler.crawl_from(*shuffled)
    else:
        crawler.crawl_from(shuffled[0])
        for count in range(2, len(urls) + 1):
            crawler.edit(seeds=shuffled[:count])
            crawler.run()
    assert crawler.having("indexed") == {urls[0]}
    assert {crawler.reason(url) for url in urls[1:]} == {f"a duplicate of {urls[0]}"}


def test_a_duplicate_takes_over_when_the_canonical_page_is_refused_and_gives_way_again(crawler, web):
    urls = ["http://a.test/a", "http://a.test/copy", "http://a.test/another-copy"]
    web.routes.update(zip(urls, map(copy_with, (1, 1, 2)), strict=True))
    before = crawler.crawl_from(*urls)
    crawler.edit(disallowed=["a.test/a$"])
    assert list(map(crawler.outcomes().get, urls)) == ["disallowed", "indexed", "duplicate"]
    assert crawler.reason(urls[2]) == f"a duplicate of {urls[1]}"
    crawler.edit(disallowed=[])
    assert crawler.outcomes() == before


def test_a_noindex_copy_hides_nothing(crawler, web):
    web["http://a.test/a"] = Reply(copy_with(1), headers={"X-Robots-Tag": "noindex"})
    web["http://a.test/longer"] = copy_with(1)
    assert crawler.crawl_from("a.test/a", "a.test/longer")["http://a.test/longer"] == "indexed"


def test_canonical_is_a_hint_that_is_checked_against_content(crawler, web):
    names_home = '<link rel="canonical" href="/">'
    distinct = [web.page(f"http://a.test/{number}", head=names_home) for number in range(3)]
    names_long = '<link rel="canonical" href="/the-long-name">'
    web["http://a.test/x"] = web["http://a.test/the-long-name"] = names_long + copy_with(1)
    crawler.crawl_from(*distinct, "a.test/x", "a.test/the-long-name")
    assert crawler.having("indexed") == {*distinct, "http://a.test/the-long-name"}


def test_pages_that_share_a_large_menu_or_differ_only_in_their_address_are_distinct(crawler, web):
    menu = "".join(f"<div>{prose(number, 4)}</div>" for number in range(150))
    for number in range(4):
        web[f"http://a.test/{number}"] = f"<title>Club</title>{menu}<p>{prose(f'own {number}', 25)}</p>"
        web[f"http://a.test/n/{number}"] = f"<title>Item</title><p>This is the item at /n/{number}</p>"
    assert set(crawler.crawl_from(*web.routes).values()) == {"indexed"}


def test_a_mirror_is_noticed_and_the_seeds_host_is_the_one_crawled(crawler, web):
    originals = mirrored(web, "http://the-original.test", "http://a-mirror.test")
    crawler.crawl_from("the-original.test/0", scope="web", delay_seconds=0.01)
    assert crawler.having("indexed") == originals
    assert len(web.requested("a-mirror.test")) < 60
    unfetched = crawler.having("duplicate") - set(web.requested())
    assert "its host is a mirror" in crawler.reason(unfetched.pop())
    crawler.edit(not_mirrors=["a-mirror.test"])
    crawler.run()
    assert len(web.requested("a-mirror.test")) == len(originals)


def test_a_page_that_only_the_mirror_has_is_not_lost(crawler, web):
    mirrored(web, "http://the-original.test", "http://a-mirror.test")
    web.page("http://the-original.test/118", links=[web.page("http://a-mirror.test/extra")])
    crawler.crawl_from("the-original.test/0", scope="web", delay_seconds=0.01)
    assert "http://the-original.test/extra" in crawler.having("gone")
    assert "http://a-mirror.test/extra" in crawler.having("indexed")


@pytest.mark.parametrize(
    "answer", [redirect("http://b.test/x"), Reply("x", headers={"X-Robots-Tag": "none"})]
)
def test_a_page_that_the_original_does_not_give_is_taken_from_the_mirror(crawler, web, answer):
    web["http://a.test/x"] = answer
    crawl = crawler.create(web.page("http://a.test/", links=[web.page("http://b.test/x")]), scope="web")
    Mirror.objects.create(crawl=crawl, copy="http://b.test", original="http://a.test", confirmed=True)
    Crawl.objects.update(findings_version=1)
    assert crawler.run()["http://b.test/x"] == "indexed"
    assert web.requested()[1:] == ["http://a.test/x", "http://b.test/x"]


def test_sites_that_share_some_pages_are_not_mirrors(crawler, web):
    for root in ("http://a.test", "http://b.test"):
        shared = [f"{root}/legal{number}" for number in range(15)]
        web.routes.update({url: html(prose(number)) for number, url in enumerate(shared)})
        web.page(f"{root}/", links=shared + [web.page(f"{root}/own{number}") for number in range(30)])
    crawler.crawl_from("a.test", "b.test", delay_seconds=0.01)
    assert len(crawler.having("indexed")) == 2 * 31 + 15
