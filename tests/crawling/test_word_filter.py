from crawladmin.crawls.models import Page

CANADA = "[domain:wiki.test]\n-canada,-hockey:NOPROCESS"


def wiki(web):
    web.page("http://wiki.test/Canada", "Canada", ["/Hockey", "/France"])
    web.page("http://wiki.test/Hockey", "Ice HOCKEY")
    web.page("http://wiki.test/France", "France", ["/Paris"])
    web.page("http://wiki.test/Paris", "Paris, far from Canada")
    return "http://wiki.test/Canada"


def test_noprocess_drops_the_page_and_its_links_within_its_block(crawler, web):
    outcomes = crawler.crawl_from(wiki(web), web.page("http://other.test/"), word_filter=CANADA)
    assert outcomes == {
        "http://wiki.test/Canada": "indexed",
        "http://wiki.test/Hockey": "indexed",
        "http://wiki.test/France": "filtered",
        "http://other.test/": "indexed",
    }
    assert "-canada,-hockey:NOPROCESS" in crawler.reason("http://wiki.test/France")


def test_justfollow_follows_and_nofollow_indexes(crawler, web):
    outcomes = crawler.crawl_from(wiki(web), word_filter="france:JUSTFOLLOW")
    assert (outcomes["http://wiki.test/France"], outcomes["http://wiki.test/Paris"]) == (
        "followed",
        "indexed",
    )
    outcomes = crawler.crawl_from(wiki(web), word_filter="france:NOFOLLOW", name="second")
    assert outcomes["http://wiki.test/France"] == "indexed" and "http://wiki.test/Paris" not in outcomes


def test_switching_the_filter_off_brings_pages_back_from_storage(crawler, web):
    crawler.crawl_from(wiki(web), word_filter=CANADA)
    crawler.edit(use_word_filter=False)
    assert list(crawler.run().values()) == ["indexed"] * 4
    assert len(web.requested()) == 4


def test_a_tighter_filter_judges_each_stored_page_on_its_own(crawler, web):
    crawler.crawl_from(wiki(web))
    crawler.edit(word_filter=CANADA)
    assert crawler.having("filtered") == {"http://wiki.test/France"}
    assert "http://wiki.test/Paris" in crawler.having("indexed")


def test_a_page_that_was_not_kept_is_fetched_again_only_when_its_rule_goes(crawler, web):
    crawler.crawl_from(wiki(web), word_filter=CANADA, keep_filtered=False)
    page = Page.objects.get(url__url="http://wiki.test/France")
    assert not any(map(bytes, (page.body, page.content, page.links))) and not page.title
    crawler.edit(word_filter=f"{CANADA}\ncasino:NOPROCESS")
    crawler.run()
    assert len(web.requested()) == 3
    crawler.edit(word_filter="")
    assert list(crawler.run().values()) == ["indexed"] * 4
    assert web.requested().count("http://wiki.test/France") == 2
