import pytest

from crawladmin.tuning.revisions import save_installation
from tests.support.web import Reply, redirect

LINKS = [
    "http://a.test/docs/two",
    "http://a.test/blog",
    "http://www.a.test/docs/three",
    "http://shop.a.test/",
    "http://b.test/",
    "http://c.test/",
]


@pytest.mark.parametrize(
    ("scope", "kept"),
    [("folders", [0, 2, 4]), ("seeds", [0, 1, 2, 4]), ("domains", [0, 1, 2, 3, 4]), ("web", range(6))],
)
def test_scope_decides_which_links_are_requested(crawler, web, scope, kept):
    seed = web.page("http://a.test/docs/index.html", links=map(web.page, LINKS))
    crawler.crawl_from(seed, scope=scope, allowed=["domain:b.test"])
    expected = {seed, *(LINKS[number] for number in kept)}
    assert set(web.requested()) == crawler.having("indexed") == expected
    assert crawler.having("out_of_scope") == set(LINKS) - expected
    assert {each.host for each in web.log} == {url.split("/")[2] for url in expected}


def test_the_allowed_scope_refuses_even_a_seed(crawler, web):
    seeds = web.page("http://a.test/"), web.page("http://b.ca/")
    assert crawler.crawl_from(*seeds, scope="allowed", allowed=["domain:ca"]) == {
        "http://a.test/": "out_of_scope",
        "http://b.ca/": "indexed",
    }
    assert not web.requests("a.test")


def test_disallowed_beats_allowed_and_names_its_line(crawler, web):
    web.page("http://a.test/", links=[web.page("http://a.test/ads/1")])
    crawler.crawl_from("a.test", allowed=["a.test/ads/"], disallowed=["a.test/ads/#0"])
    assert web.requested() == ["http://a.test/"]
    assert crawler.reason("http://a.test/ads/1") == "disallowed by a.test/ads/#0"


def test_the_rules_hold_at_every_hop(crawler, web):
    targets = ["http://a.test/no/1", "http://b.test/", "http://a.test/secret", "http://127.0.0.1/admin"]
    web["http://a.test/robots.txt"] = Reply("User-agent: *\nDisallow: /secret", content_type="text/plain")
    web["http://a.test/r0"] = redirect(targets[0])
    web["http://a.test/r1"] = redirect(targets[1], 302)
    web.page("http://a.test/r2", head=f'<meta http-equiv=refresh content="0; url={targets[2]}">')
    web["http://a.test/r3"] = redirect(targets[3], 307)
    sources = [f"http://a.test/r{number}" for number in range(4)]
    outcomes = crawler.crawl_from(*sources, disallowed=["a.test/no/"], allowed=["127.0.0.1"])
    assert [outcomes[url] for url in targets] == ["disallowed", "out_of_scope", "robots", "private"]
    assert sorted(web.requested()) == sources


def test_the_blocklist_holds_for_every_crawl_and_empties_the_index(crawler, web):
    web.page("http://a.test/", links=[web.page("http://b.test/"), web.page("http://c.test/")])
    save_installation(contact="", requests_per_address=20, blocklist="domain:b.test")
    crawler.crawl_from("a.test", scope="web")
    assert not web.requests("b.test")
    assert "blocklist: domain:b.test" in crawler.reason("http://b.test/")
    save_installation(contact="", requests_per_address=20, blocklist="domain:b.test\nc.test")
    crawler.run_jobs()
    assert crawler.having("indexed") == {"http://a.test/"}


def test_query_urls_can_be_skipped(crawler, web):
    seed = web.page(
        "http://a.test/?home", links=[web.page("http://a.test/a?b=1"), web.page("http://a.test/c")]
    )
    crawler.crawl_from(seed, skip_query_urls=True)
    assert web.requested() == [seed, "http://a.test/c"]


def test_a_private_address_is_not_requested_unless_listed(crawler, web):
    seed = web.page(f"{web.root}/")
    assert crawler.crawl_from(seed, proxy="") == {seed: "private"}
    assert not web.log
    crawler.edit(private_networks=["127.0.0.0/8"])
    assert crawler.run() == {seed: "indexed"}


def test_a_name_that_resolves_to_a_private_address_is_refused(crawler, web, every_name_is_loopback):
    seed = web.page(web.root.replace("127.0.0.1", "intranet.test") + "/")
    assert crawler.crawl_from(seed, proxy="") == {seed: "private"}
    assert "resolves to 127.0.0.1" in crawler.reason(seed)
    assert not web.log
    crawler.edit(private_networks=["127.0.0.1"])
    assert crawler.run() == {seed: "indexed"}
