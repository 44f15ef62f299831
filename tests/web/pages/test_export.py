import gzip
import html
import json
import re


def test_the_lists_export_links_keep_its_filters(crawler, web, admin, monkeypatch):
    monkeypatch.setattr("crawladmin.exchange.export.selection.URLS_AT_ONCE", 3)
    web.site("http://a.test", 2)
    wanted = set(web.site("http://b.test", 12)[1:]) - {"http://b.test/p7"}
    web["http://b.test/p7"] = None
    crawler.crawl_from("a.test", "b.test")

    def downloads(query):
        shown = admin.get(f"/crawls/{crawler.crawl.pk}/urls/?{query}").text
        links = map(html.unescape, re.findall(r'href="([^"]*/export/[^"]*)"', shown))
        return [b"".join(admin.get(link).streaming_content) for link in links]

    pages, _, archive, _, _ = downloads("prefix=b.test/p&after=http://b.test/p5")
    assert {json.loads(line)["url"] for line in pages.splitlines()} == wanted
    assert set(re.findall(r"WARC-Target-URI: (\S+)", gzip.decompress(archive).decode())) == wanted
    pages, _, _, urls, _ = downloads("outcome=errors&host=b.test")
    assert not pages and json.loads(urls)["url"] == "http://b.test/p7"
