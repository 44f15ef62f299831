import random
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.analysis import reports
from crawladmin.reports.analysis.host_yield import draft_quota
from crawladmin.reports.analysis.trap_rules import candidate_lines
from crawladmin.tuning.advice import Fix
from fetcher import urls
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.rules.traps import pattern_of
from tests.support.web import Reply, html, prose


@pytest.fixture
def suggested(crawler, finished):
    return lambda kind: finished(reports.suggestions, crawler.crawl)[kind]["rows"]


def accept(crawler, suggestion):
    crawler.edit(**Fix(**suggestion["fix"]).applied_to(settings_of(crawler.crawl)).as_dict())


def endless(web, page):
    web.fallback = lambda request: Reply(status=404) if request.path == "/robots.txt" else page(request)


def test_outside_hosts_are_ranked_by_the_kept_hosts_that_link_to_them(crawler, web, suggested):
    many = [
        web.page(f"http://a.test/{n}", links=[f"http://loud.test/{n}", "http://loud.test/"]) for n in range(5)
    ]
    web.page("http://a.test/", links=[*many, "http://liked.test/", "http://ads.test/", "http://10.0.0.1/"])
    web.page("http://www.a.test/", links=["http://loud.test/"])
    web.page("http://b.test/", links=["https://www.liked.test/", "http://a.test/"])
    web.page("http://c.test/", "casino", links=["http://loud.test/"])
    web["http://d.test/"] = html(prose("d") + '<a rel="nofollow" href="http://loud.test/">x</a>')
    web.page("http://liked.test/")
    seeds = "a.test", "www.a.test", "b.test", "c.test", "d.test"
    crawler.crawl_from(*seeds, word_filter="casino:JUSTFOLLOW", disallowed=["ads.test"])
    liked, loud = suggested("outside_hosts")
    assert (liked["hosts"], sorted(liked["linkers"])) == (2, ["a.test", "b.test"])
    assert (loud["name"], loud["hosts"], loud["pages"]) == ("loud.test", 1, 6)
    accept(crawler, liked)
    assert (
        crawler.row("http://liked.test/").outcome
        == crawler.row("https://www.liked.test/").outcome
        == "queued"
    )
    assert [row["name"] for row in suggested("outside_hosts")] == ["loud.test"]


def test_a_flooding_host_gets_a_quota_and_is_then_left_alone(crawler, web, suggested):
    web.site("http://big.test", 249)
    for name in "ab":
        web.site(f"http://{name}.test", 3)
    crawler.crawl_from("big.test", "a.test", "b.test", disallowed=["big.test/p#5"])
    (flood,) = suggested("floods")
    figures = [flood[key] for key in ("name", "fetched", "queued", "percent", "typical_load", "quota")]
    assert figures == ["big.test", 6, 244, 97, 4, 20]
    accept(crawler, flood)
    assert settings_of(crawler.crawl).disallowed.endswith("\nbig.test#20") and not suggested("floods")


def test_the_only_host_of_a_crawl_does_not_flood_it(crawler, web, suggested):
    web.site("http://big.test", 200)
    crawler.crawl_from("big.test", disallowed=["big.test/p#1"])
    assert not suggested("floods")


@pytest.mark.parametrize(
    ("load", "pause", "quota"), [(100, 1, 10), (10**6, 1, 1000), (10**6, 0, 10**5), (500, 7200, 1)]
)
def test_a_drafted_quota_is_round_and_below_what_the_pause_allows(load, pause, quota):
    assert draft_quota(load, pause) == quota


def test_a_traps_rule_spares_the_real_pages_of_its_pattern_or_names_them(crawler, web, suggested):
    def calendar(request):
        year = int(request.url.rpartition("=")[2])
        return html(
            f"Events in {year}. Nothing planned.", [f"?year={year - 1}", f"?year={year + 1}"], f"{year}"
        )

    endless(web, calendar)
    talks = [web.page(f"http://a.test/events?talk={number}") for number in range(5)]
    web.page("http://a.test/", links=["/events?year=1990", *talks])
    crawler.crawl_from("a.test")
    before, trapped = crawler.having("indexed"), crawler.having("trap")
    (trap,) = suggested("traps")
    assert (trap["name"], trap["fix"]["line"], trap["trapped"]) == (
        "a.test/events?",
        "a.test/events?year=",
        len(trapped),
    )
    assert [each["url"] for each in trap["real_examples"]] == ["http://a.test/events?year=1990"]
    accept(crawler, trap)
    assert len(before - crawler.having("indexed")) == trap["kept"]
    assert set(talks) < crawler.having("indexed") and not suggested("traps")


def test_the_rule_for_combinations_of_filters_keeps_the_listing_and_its_products(crawler, web, suggested):
    products = [web.page(f"http://a.test/shop?item={number}") for number in range(5)]

    def listing(request):
        chosen = dict(parse_qsl(urlsplit(request.url).query))
        facets = [(name, value) for name in ("colour", "size", "brand", "cut") for value in "abc"]
        return html(
            prose(request.url),
            [f"/shop?{urlencode(chosen | {name: value})}" for name, value in facets] + products,
        )

    endless(web, listing)
    crawler.crawl_from("a.test/shop")
    (trap,) = suggested("traps")
    assert trap["real"] == 0
    accept(crawler, trap)
    assert {"http://a.test/shop", *products} < crawler.having("indexed") and not crawler.having("trap")


def test_every_drafted_rule_is_valid_and_matches_its_example():
    chance = random.Random(2)
    pieces = ["/", "/", "help/faq/", "?", "&", "=", "a", "B", "2020", "*", "$", ";", "%20", "é", "x=1"]
    for _ in range(500):
        host = chance.choice(["a.test", "www.a.test:81", "x.y.a.test", "[2001:db8::1]"])
        example = urls.normalize(f"http://{host}/{''.join(chance.choices(pieces, k=chance.randrange(12)))}")
        for line in candidate_lines(pattern_of(urls.split(example)), example):
            assert SiteList(parse_site_rules(line)).first_match(example), (example, line)
