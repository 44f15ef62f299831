import gzip

from crawladmin.crawls import stored_pages
from crawladmin.frontier import transaction
from tests.support.web import Reply, prose, redirect, text


def sitemap(urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'\n\n<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def text_of(crawler, url):
    url_id = crawler.row(url).pk
    return stored_pages.documents_of([url_id])[url_id].text


def test_sitemaps_named_by_robots_txt_are_read_in_every_form(crawler, web):
    hidden = [web.page(f"http://a.test/hidden{number}") for number in range(3)]
    maps = ["http://a.test/one.xml", "http://a.test/two.xml.gz", "http://a.test/three.txt"]
    web["http://a.test/robots.txt"] = text("Sitemap: /index.xml")
    web["http://a.test/index.xml"] = Reply(sitemap(maps, "sitemapindex", "sitemap"), content_type="text/xml")
    web[maps[0]] = sitemap([hidden[0], "http://elsewhere.test/"])
    web[maps[1]] = Reply(gzip.compress(sitemap([hidden[1]]).encode()), content_type="application/gzip")
    web[maps[2]] = text(f"{hidden[2]}\r\n")
    crawler.crawl_from(web.page("http://a.test/"))
    assert crawler.having("indexed") == {"http://a.test/", *hidden}
    assert crawler.having("followed") == {"http://a.test/index.xml", *maps}
    assert crawler.having("out_of_scope") == {"http://elsewhere.test/"}


def test_a_big_sitemap_is_queued_whole_but_behind_linked_pages(crawler, web, monkeypatch):
    monkeypatch.setattr(transaction, "MAX_NEW_URLS_PER_PAGE", 500)
    listed = [f"http://a.test/listed{number}" for number in range(3000)]
    web["http://a.test/map.xml"] = sitemap(listed)
    linked = [web.page(f"http://a.test/{number}", links=[f"/{number + 1}"]) for number in range(8)]
    for url in listed:
        web.page(url)
    outcomes = crawler.crawl_from("a.test/map.xml", linked[0], max_pages=40, delay_seconds=0.02)
    assert set(linked) <= crawler.having("indexed")
    assert set(listed) <= set(outcomes)


def test_an_announced_feed_leads_to_its_items(crawler, web):
    item = web.page("http://a.test/story")
    feed = f"<rss version='2.0'><channel><item><title>News</title><link>{item}</link></item></channel></rss>"
    web["http://a.test/feed"] = Reply(feed, content_type="application/rss+xml")
    web.page("http://a.test/", head='<link rel="alternate" type="application/rss+xml" href="/feed">')
    outcomes = crawler.crawl_from("a.test", word_filter="news:NOPROCESS")
    assert (outcomes["http://a.test/feed"], outcomes[item]) == ("followed", "indexed")


def test_a_nofollow_link_is_not_requested(crawler, web):
    web["http://a.test/"] = f'<p>{prose(1)}</p><a rel="ugc nofollow" href="/no">no</a><area href="/yes">'
    crawler.crawl_from("a.test")
    assert web.requested() == ["http://a.test/", "http://a.test/yes"]


def test_a_frames_text_is_part_of_its_parent_and_is_indexed_alone_only_if_linked(crawler, web):
    web["http://a.test/"] = '<title>Club</title><frameset><frame src="/menu"><frame src="/moved"></frameset>'
    web["http://a.test/moved"] = redirect("/main")
    web.page("http://a.test/menu", "quince", [web.page("http://a.test/more")])
    web.page("http://a.test/main", "medlar")
    outcomes = crawler.crawl_from("a.test")
    assert crawler.having("indexed") == {"http://a.test/", "http://a.test/more"}
    assert outcomes["http://a.test/menu"] == outcomes["http://a.test/main"] == "followed"
    assert {"quince", "medlar"} <= set(text_of(crawler, "http://a.test/").split())
    crawler.edit(seeds=["a.test", web.page("http://a.test/links", links=["/main"])])
    assert crawler.run()["http://a.test/main"] == "indexed"


def test_the_word_filter_reads_a_framesets_frames(crawler, web):
    for name, word in (("kept", "Canada"), ("dropped", "France")):
        web[f"http://a.test/{name}"] = f'<frameset><frame src="/{name}-frame"></frameset>'
        web.page(f"http://a.test/{name}-frame", word)
    crawler.crawl_from("a.test/kept", "a.test/dropped", word_filter="-canada:NOPROCESS")
    assert crawler.having("indexed") == {"http://a.test/kept"}


def test_frames_that_hold_each_other_end(crawler, web):
    for name, other in ("ab", "ba"):
        web[f"http://a.test/{name}"] = f'<p>{prose(name)}</p><iframe src="/{other}"></iframe>'
    crawler.crawl_from("a.test/a", word_filter="casino:NOPROCESS")
    assert text_of(crawler, "http://a.test/a") == f"{prose('a')}\n{prose('b')}"


def test_breadth_first_takes_the_nearest_and_importance_the_most_linked(crawler, web):
    hubs = [web.page(f"http://a.test/hub{n}", links=["/star"]) for n in range(4)]
    others = [web.page(f"http://a.test/other{n}") for n in range(30)]
    web.page("http://a.test/star")
    web.page("http://a.test/", links=hubs + others)
    crawler.crawl_from("a.test", delay_seconds=0.01)
    assert web.requested()[-1] == "http://a.test/star"
    web.log.clear()
    crawler.crawl_from("a.test", delay_seconds=0.01, order="importance", name="second")
    assert web.requested().index("http://a.test/star") < 20
