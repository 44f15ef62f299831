"""A crawl whose URLs end in many different ways."""

from django.core.management import call_command

from crawladmin.crawling.trouble.health import remove_host
from tests.support.web import HANG_UP, Reply, html, prose, redirect, text

A = "http://a.test"
TRAPPED = f"{A}/map/tile/map/tile/map/tile/map"
REASONS = {
    f"{A}/ads/1": "disallowed by a.test/ads/",
    "http://elsewhere.test/": "outside the seeds’ hosts and the allowed sites",
    "http://10.0.0.1/": "10.0.0.1 is a private address",
    f"{A}/photo.jpg": ".jpg is not among the file types",
    f"{A}/secret": "robots.txt says Disallow: /secret",
    TRAPPED: "a path that repeats itself, under a.test/map/",
    f"{A}/lost": "HTTP 404 Not Found",
    f"{A}/notes": "text is not among the file types",
    f"{A}/bets": "word filter rule casino:NOPROCESS",
    f"{A}/draft": "its robots meta tag says noindex",
    "http://closed.test/": "the site turns the crawler away: its robots.txt redirects to http://127.0.0.1/",
}


def migrate_reasons_again():
    call_command("migrate", "crawls", "0008", verbosity=0)
    call_command("migrate", verbosity=0)


def crawl_many_outcomes(crawler, keeper, web):
    """Besides `REASONS`, it leaves a retry, a host that is gone and a host whose removals are held."""
    web[f"{A}/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    web["http://closed.test/robots.txt"] = redirect("http://127.0.0.1/")
    web[f"{A}/notes"] = Reply(prose("notes"), content_type="")
    web[f"{A}/draft"] = html(prose("draft"), head='<meta name="robots" content="noindex">')
    web[f"{A}/busy"] = Reply(status=500)
    web.page(f"{A}/bets", "casino")
    web.page(f"{A}/", links=[*REASONS, "/busy", *(web.page(f"{A}/{number}") for number in range(5))])
    vanishing = [web.page(f"http://held.test/{number}") for number in range(8)]
    web.page("http://held.test/", links=vanishing)
    web.page("http://dead.test/")
    crawler.crawl_from(
        *(A, f"{A}/lost", "closed.test", "held.test", "dead.test"),
        allowed=["10.0.0.1"],
        disallowed=["a.test/ads/"],
        file_types=["html"],
        word_filter="casino:NOPROCESS",
    )
    for url in vanishing:
        web[url] = Reply(status=410)
    web["http://dead.test/"] = web["http://dead.test/robots.txt"] = HANG_UP
    keeper.refresh()
    remove_host(crawler.crawl, "dead.test")
    crawler.run_jobs()
    assert {url: crawler.reason(url) for url in REASONS} == REASONS
    assert crawler.reason("http://dead.test/").startswith("its host has been in trouble since")
