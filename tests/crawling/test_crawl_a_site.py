from crawladmin.crawls import stored_pages
from tests.support.web import Reply, html, prose


def test_every_linked_page_is_requested_once_and_indexed(crawler, web):
    pages = web.site("http://a.test", 30)
    assert crawler.crawl_from("a.test") == dict.fromkeys(pages, "indexed")
    assert sorted(web.requested()) == sorted(pages)
    assert web.log[0].url == "http://a.test/robots.txt"
    assert crawler.crawl.state == "finished"


def test_the_user_agent_names_the_bot_and_its_contact(crawler, web):
    crawler.crawl_from(web.page("http://a.test/"), contact="https://example.test/bot")
    assert {each.headers["User-Agent"] for each in web.log} == {
        "Mozilla/5.0 (compatible; CrawladminBot/0.1; +https://example.test/bot)"
    }


def test_spellings_of_one_url_cost_one_request(crawler, web):
    links = [
        "/caf%C3%A9",
        "/café",
        " /caf%c3%a9#top\n",
        "/café?utm_source=x",
        "http://[your-site-here/",
        "/end",
    ]
    web.page("http://a.test/", links=links)
    crawler.crawl_from("a.test")
    assert web.requested() == ["http://a.test/", "http://a.test/caf%C3%A9", "http://a.test/end"]


def test_an_overlong_link_is_refused_with_a_reason(crawler, web):
    web.page("http://a.test/", links=["/" + "x" * 4000, web.page("http://a.test/next", title="t" * 1000)])
    crawler.crawl_from("a.test")
    (refused,) = crawler.having("limit")
    assert "longer than 2,048" in crawler.reason(refused)
    assert crawler.having("indexed") == {"http://a.test/", "http://a.test/next"}


def test_nul_in_a_page_is_stored(crawler, web):
    web["http://a.test/"] = Reply(html(f"oak\0 {prose(1)}", ["/a\0b"], "elm\0 tree"))
    assert crawler.crawl_from("a.test")["http://a.test/"] == "indexed"
    (document,) = stored_pages.documents_of([crawler.row("http://a.test/").pk]).values()
    assert "oak" in document.text and "elm" in document.title
