import pytest

from tests.support.web import Reply, html, prose, redirect


def test_a_permanent_redirects_target_takes_its_place_at_the_back_of_the_queue(crawler, web):
    pages = web.site("http://a.test", 12)
    web[pages[1]] = redirect(web.page("http://a.test/new"), 308)
    crawler.crawl_from("a.test")
    assert web.requested()[-1] == "http://a.test/new"
    assert crawler.reason(pages[1]) == "permanent redirect (HTTP 308) to http://a.test/new"
    assert crawler.row("http://a.test/new").depth == 1


def test_a_temporary_redirect_is_followed_at_once(crawler, web):
    pages = web.site("http://a.test", 12)
    web[pages[1]] = redirect(web.page("http://a.test/now"), 302)
    crawler.crawl_from("a.test")
    assert web.requested()[:3] == [pages[0], pages[1], "http://a.test/now"]
    assert crawler.reason(pages[1]).startswith("temporary redirect")


def test_a_target_that_many_urls_redirect_to_is_fetched_once(crawler, web):
    pages = web.site("http://a.test", 10)
    web.routes.update(dict.fromkeys(pages[1:], redirect(web.page("http://a.test/login"), 302)))
    crawler.crawl_from("a.test")
    assert web.requested().count("http://a.test/login") == 1
    assert crawler.having("redirect") == set(pages[1:])


@pytest.mark.parametrize(
    "how",
    [{"head": '<META HTTP-EQUIV=Refresh CONTENT="0; URL=/one">'}, {"headers": {"Refresh": "0;url=/one"}}],
)
def test_a_refresh_is_a_redirect(crawler, web, how):
    web.page("http://a.test/one")
    assert crawler.crawl_from(web.page("http://a.test/", **how)) == {
        "http://a.test/": "redirect",
        "http://a.test/one": "indexed",
    }


@pytest.mark.parametrize("by_way_of", ["/", "/consent"])
def test_a_redirect_that_sets_a_cookie_and_comes_back_gives_the_page(crawler, web, by_way_of):
    sets_cookie = redirect("/", 302, **{"Set-Cookie": "seen=1; Path=/"})
    first_answer = sets_cookie if by_way_of == "/" else redirect(by_way_of, 302)
    web["http://a.test/consent"] = sets_cookie
    web["http://a.test/"] = lambda request: html(prose(1)) if "Cookie" in request.headers else first_answer
    assert crawler.crawl_from("a.test")["http://a.test/"] == "indexed"


def test_a_cookie_does_not_follow_a_redirect_to_another_host(crawler, web):
    web["http://a.test/"] = redirect(web.page("http://b.test/"), 302, **{"Set-Cookie": "seen=1"})
    assert crawler.crawl_from("a.test", scope="web")["http://b.test/"] == "indexed"
    assert not any("Cookie" in each.headers for each in web.log)


@pytest.mark.parametrize(
    ("answer", "requests", "reason"),
    [
        (lambda count: redirect("/", 302), 1, "loop"),
        (lambda count: redirect("/b" if count % 2 else "/"), 2, "loop"),
        (lambda count: redirect("/", 302, **{"Set-Cookie": f"n={count}"}), 11, "more than 10 redirects"),
        (lambda count: redirect(f"/hop{count}"), 11, "more than 10 redirects"),
        (lambda count: redirect("mailto:someone@a.test"), 1, "not to an http or https address"),
        (lambda count: Reply(status=302), 1, "not to an http or https address"),
    ],
)
def test_redirects_that_lead_nowhere_end_as_a_failure(crawler, web, answer, requests, reason):
    web["http://a.test/robots.txt"] = Reply(status=404)
    web.fallback = lambda request: answer(len(web.requested()))
    crawler.crawl_from("a.test")
    assert len(web.requested()) == requests
    (failed,) = crawler.having("failed")
    assert reason in crawler.reason(failed)


def test_a_seed_may_move_to_its_www_twin_but_not_to_another_site(crawler, web):
    pages = web.site("http://www.orchard.test", 2)
    web["http://orchard.test/"] = redirect(pages[0])
    web["http://old.test/"] = redirect(web.page("http://unrelated.test/"))
    crawler.crawl_from("orchard.test", "old.test")
    assert crawler.having("indexed") == set(pages)
    assert crawler.having("out_of_scope") == {"http://unrelated.test/"}
    crawler.edit(allowed=["unrelated.test"])
    assert crawler.run()["http://unrelated.test/"] == "indexed"
