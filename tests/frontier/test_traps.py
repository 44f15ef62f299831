import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from crawladmin.crawls.models import Trap
from fetcher.documents.document import Document
from fetcher.reasons import in_english
from fetcher.rules import traps
from tests.support.web import Reply, html, prose


def endless(web, page):
    web.fallback = lambda request: Reply(status=404) if request.path == "/robots.txt" else page(request)


def number_in(request):
    return int(re.search(r"-?\d+$", request.url)[0])


def calendar(request):
    year = number_in(request)
    return html(f"Events in {year}. Nothing planned.", [f"?year={year - 1}", f"?year={year + 1}"], f"{year}")


def test_an_empty_calendar_ends_is_reported_and_can_be_overruled(crawler, web):
    endless(web, calendar)
    articles = [web.page(f"http://a.test/events/talk{n}", links=[f"talk{n + 1}"]) for n in range(60)]
    web.page("http://a.test/events/talk60")
    web.page("http://a.test/", links=["/events?year=1990", articles[0]])
    crawler.crawl_from("a.test")
    assert set(articles) <= crawler.having("indexed")
    assert len(web.requested()) < 62 + 45
    trap = Trap.objects.get(confirmed=True)
    assert (trap.pattern, in_english(trap.kind)) == ("a.test/events?", "an empty calendar")
    assert trap.refused == len(crawler.having("trap")) > 0
    assert trap.pattern in crawler.reason(crawler.having("trap").pop())
    crawler.edit(not_traps=[trap.pattern], max_pages=200)
    crawler.run()
    assert len(web.requested()) == 200 and Trap.objects.get(confirmed=True).refused == 0


@pytest.mark.slow
def test_a_real_archive_is_crawled_whole(crawler, web):
    for page in range(700):
        web.page(
            f"http://a.test/archive?page={page}",
            f"Page {page}",
            [f"?page={min(page + n, 699)}" for n in (1, 9)],
        )
    assert list(crawler.crawl_from("a.test/archive?page=0").values()) == ["indexed"] * 700


def test_thousands_of_pages_that_differ_only_in_numbers_are_too_few_for_a_trap():
    page, archive = Document("html", title="Archive page 9", text="Bulletin 9"), "http://a.test/archive?page="
    sign = traps.sign_of(f"{archive}9", f"{archive}8", page, is_copy=False, is_facet=False)
    assert 0 < 10_000 * sign.weight < traps.EVIDENCE_NEEDED


@pytest.mark.parametrize("path", ["/events/2031", "/rota/week/7", "/diary?d=20310105"])
def test_calendars_are_known_by_addresses_of_many_shapes(path):
    sign = traps.sign_of(f"http://a.test{path}", "", Document("html"), is_copy=False, is_facet=False)
    assert str(sign.kind) == "an empty calendar"


def test_identical_listings_of_numbered_items_are_crawled_whole(crawler, web, monkeypatch):
    monkeypatch.setattr(traps, "EVIDENCE_NEEDED", traps.EVIDENCE_NEEDED // 8)
    for page in range(9):
        web[f"http://a.test/list?page={page}"] = html(
            "Archive", [f"/item/{page}", f"?page={min(page + 1, 8)}"]
        )
        web[f"http://a.test/item/{page}"] = html(f"Item number {page}")
    crawler.crawl_from("a.test/list?page=0")
    assert len(web.requested()) == 18


def test_a_pager_that_runs_on_past_its_last_page_ends(crawler, web):
    def past_the_end(request):
        page = number_in(request)
        return html(f"Page {page}. No more posts.", [f"?page={page + step}" for step in range(1, 9)])

    endless(web, past_the_end)
    crawler.crawl_from("a.test/blog?page=1")
    assert (
        len(web.requested()) < 60
        and in_english(Trap.objects.get(confirmed=True).kind) == "endless empty pages"
    )


def test_look_alike_listings_that_lead_to_real_articles_are_crawled_whole(crawler, web):
    for year in range(1900, 1980):
        links = [web.page(f"http://a.test/story/{year}"), f"?year={min(year + 1, 1979)}"]
        web[f"http://a.test/list?year={year}"] = html(f"Stories of {year}", links, "Archive")
    crawler.crawl_from("a.test/list?year=1900")
    assert len(web.requested()) == 160 and not crawler.having("trap")


def test_a_soft_404_with_a_relative_link_stops_within_a_few_repeats(crawler, web):
    endless(web, lambda request: html(f"We lost that page: {request.path}", ["help/faq/"], "Oops"))
    web.page("http://a.test/", links=["/missing/"])
    crawler.crawl_from("a.test")
    assert len(web.requested()) <= 6
    assert len(crawler.having("indexed")) == 2
    assert "a path that repeats itself" in crawler.reason(crawler.having("trap").pop())


def test_a_soft_404_that_branches_ends(crawler, web):
    endless(web, lambda request: html("We lost that page", [f"{prose(n, 1)}/" for n in range(6)], "Oops"))
    crawler.crawl_from("a.test/missing/")
    assert len(web.requested()) < 200 and len(crawler.having("indexed")) == 1


def test_one_page_that_shows_and_links_to_ever_new_tokens_ends(crawler, web):
    def with_token(request):
        tokens = [f"{prose(request.url + each, 2).replace(' ', '7')}" for each in "abcd"]
        return html(f"{prose(1)}<p>Session {tokens[0]}", [f"?t={token}" for token in tokens], "Home")

    endless(web, with_token)
    crawler.crawl_from("a.test/shop", max_pages=100)
    assert in_english(Trap.objects.get(confirmed=True).kind) == "one page under endless addresses"


def test_faceted_listings_end_and_their_products_are_kept(crawler, web):
    products = [web.page(f"http://a.test/product/{number}") for number in range(20)]

    def listing(request):
        chosen = dict(parse_qsl(urlsplit(request.url).query))
        facets = [(name, value) for name in ("colour", "size", "brand", "cut", "price") for value in "abcdef"]
        links = [f"/shop?{urlencode(chosen | {name: value})}" for name, value in facets]
        return html(prose(request.url), links + products, "Shop")

    endless(web, listing)
    crawler.crawl_from("a.test/shop")
    assert set(products) <= crawler.having("indexed")
    assert len(web.requested()) < 300
    assert in_english(Trap.objects.get(confirmed=True).kind) == "combinations of filters"


def test_endless_subdomains_end(crawler, web):
    endless(web, lambda request: html("This domain is parked", [f"http://{prose(request.url, 1)}.a.test/"]))
    crawler.crawl_from("a.test", scope="domains")
    assert len(web.requested()) < 40
    assert Trap.objects.get(confirmed=True).pattern == "*.a.test/"


def test_a_dynamic_site_with_one_script_is_crawled_whole(crawler, web):
    for topic in range(50):
        url = f"http://a.test/index.php?forum=1&topic={topic}"
        more = [web.page(f"{url}&start={start}") for start in (20, 40)]
        web.page(url, links=[*more, f"?forum=1&topic={min(topic + 1, 49)}"])
    assert list(crawler.crawl_from("a.test/index.php?forum=1&topic=0").values()) == ["indexed"] * 150
