from itertools import pairwise

import pytest

from tests.support.web import HANG_UP, Reply, html, in_turn, redirect, text

ROBOTS = "http://a.test/robots.txt"
DAY = 86_400


def test_a_refused_url_is_not_requested_and_names_the_line(crawler, web):
    web[ROBOTS] = Reply("\ufeffUser-agent: *\nDisallow: cgi-bin\n", content_type="text/plain")
    web.page("http://a.test/", links=[web.page("http://a.test/cgi-bin/x")])
    crawler.crawl_from("a.test")
    assert web.requested() == ["http://a.test/"]
    assert crawler.reason("http://a.test/cgi-bin/x") == "robots.txt says Disallow: cgi-bin"


@pytest.mark.parametrize("trouble", [Reply(status=503), Reply(status=429), HANG_UP])
def test_no_page_is_requested_until_robots_txt_can_be_read(crawler, web, trouble):
    web[ROBOTS] = in_turn(trouble, trouble, text("User-agent: *\nDisallow: /p0"))
    pages = web.site("http://a.test", 2)
    crawler.crawl_from("a.test")
    assert [each.url for each in web.log] == [ROBOTS] * 3 + [pages[0], pages[2]]


def test_a_change_applies_to_queued_and_stored_urls_the_next_day(crawler, web):
    web[ROBOTS] = in_turn(text("User-agent: *\nDisallow: /old"), text("User-agent: *\nDisallow: /p"))
    pages = web.site("http://a.test", 6)
    web.page(pages[0], links=[*pages[1:], web.page("http://a.test/old")])
    crawler.crawl_from("a.test", disallowed=["a.test/p#2"])
    crawler.skip(DAY + 1)
    crawler.run()
    assert web.requested() == [*pages[:3], "http://a.test/old"]
    assert crawler.having("robots") == set(pages[1:])


def test_five_hops_are_followed_and_the_rules_apply_to_the_first_host_only(crawler, web):
    hops = [ROBOTS, *(f"http://files.test/hop{number}" for number in range(4)), "http://b.test/rules"]
    for source, target in pairwise(hops):
        web[source] = redirect(target)
    web[hops[-1]] = text("User-agent: *\nDisallow: /p0")
    crawler.crawl_from(web.site("http://a.test", 2)[0], web.site("http://b.test", 2)[0])
    assert crawler.having("robots") == {"http://a.test/p0"}
    assert len(crawler.having("indexed")) == 5


def test_robots_txt_that_leads_to_the_sites_own_page_has_no_rules(crawler, web):
    web[ROBOTS] = redirect("http://www.a.test/")
    web["http://www.a.test/"] = html("User-agent: *\nDisallow: /")
    assert crawler.crawl_from(web.page("http://a.test/")) == {"http://a.test/": "indexed"}


@pytest.mark.parametrize(
    "target",
    ["http://127.0.0.1/", "http://localhost/robots.txt", "http://203.0.113.9/", "http://other.test/go-away"],
)
def test_a_site_that_redirects_everything_away_is_left_alone_until_the_next_day(crawler, web, target):
    web.page("http://other.test/go-away")
    web.fallback = lambda request: redirect(target, 302)
    seeds = ["http://a.test/1", "http://a.test/2"]
    assert crawler.crawl_from(*seeds) == dict.fromkeys(seeds, "robots")
    assert f"turns the crawler away: its robots.txt redirects to {target}" in crawler.reason(seeds[0])
    assert {each.url for each in web.log} <= {ROBOTS, "http://other.test/go-away"}
    crawler.skip(DAY / 2)
    crawler.run()
    assert len(web.requests("a.test")) == 1
    web.fallback = lambda request: None
    crawler.skip(DAY / 2 + 1)
    assert crawler.run() == dict.fromkeys(seeds, "gone")


def test_pages_that_keep_redirecting_off_site_have_robots_txt_read_again(crawler, web):
    pages = web.site("http://a.test", 30)
    away = redirect("http://other.test/go-away")
    web.page("http://other.test/go-away")
    web[ROBOTS] = in_turn(text(""), away)
    web.routes.update(dict.fromkeys(pages[1:], away))
    crawler.crawl_from("a.test")
    assert [each.url for each in web.requests("a.test")] == [ROBOTS, *pages[:4], ROBOTS, pages[0], ROBOTS]
    assert crawler.having("robots") == set(pages[1:])


@pytest.mark.parametrize("how", ["redirect to itself", "redirect to a check", "page", "403", "meta refresh"])
def test_robots_txt_is_read_through_a_cookie_check(crawler, web, how):
    def check(request):
        if request.path.startswith("/cookiecheck"):
            return redirect(request.path.partition("=")[2], 302, **cookie)
        return (
            None
            if "Cookie" in request.headers
            else {
                "redirect to itself": redirect(request.path, 302, **cookie),
                "redirect to a check": redirect(f"/cookiecheck?back={request.path}", 307),
                "page": Reply(html(), headers=cookie) if request.url == ROBOTS else None,
                "403": Reply(html(), 403, cookie) if request.url == ROBOTS else None,
                "meta refresh": html(head=refresh) if request.url == ROBOTS else None,
            }[how]
        )

    cookie = {"Set-Cookie": "ok=1; Path=/"}
    refresh = '<meta http-equiv="refresh" content="0; url=/cookiecheck?back=/robots.txt">'
    web[ROBOTS] = text("User-agent: *\nDisallow: /p0")
    pages = web.site("http://a.test", 4)
    web.overrides["a.test"] = check
    crawler.crawl_from("a.test")
    assert crawler.having("robots") == {pages[1]} and pages[1] not in web.requested()
    assert crawler.having("indexed") == set(pages) - {pages[1]}


def test_a_very_long_crawl_delay_is_kept_and_shown(crawler, web):
    web[ROBOTS] = text("User-agent: *\nCrawl-delay: 100000")
    crawler.crawl_from(web.site("http://a.test", 2)[0])
    assert not web.requested()
    assert "Crawl-delay of 100,000 s" in crawler.reason("http://a.test/")
    crawler.skip(100_001)
    crawler.run()
    assert web.requested() == ["http://a.test/"]


def test_meta_tags_and_headers_keep_pages_out_and_links_unfollowed(crawler, web):
    def page(name, **options):
        return web.page(f"http://a.test/{name}", links=[web.page(f"http://a.test/{name}-link")], **options)

    seeds = [
        page("comment", head='<!-- <meta name="robots" content="noindex"> -->'),
        page("meta", head='<META NAME="ROBOTS" CONTENT="NOINDEX">'),
        page("nofollow", head='<meta name="CrawladminBot" content="nofollow">'),
        page("header", headers={"X-Robots-Tag": "none"}),
        page("other", headers={"X-Robots-Tag": "otherbot: none"}),
    ]
    outcomes = crawler.crawl_from(*seeds)
    assert [outcomes[url] for url in seeds] == ["indexed", "noindex", "indexed", "noindex", "indexed"]
    assert [f"{url}-link" in outcomes for url in seeds] == [True, True, False, False, True]
    assert "X-Robots-Tag" in crawler.reason(seeds[3])
