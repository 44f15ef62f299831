import re
from html import unescape

import pytest
from django.urls import reverse

from crawladmin.reports.analysis import reports
from crawladmin.search.catch_up import catch_up
from tests.support.web import redirect


@pytest.fixture
def viewer(crawler, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("viewer"))
    return client


@pytest.fixture
def crawls(crawler, web):
    links = ["/junk", "/missing", "/ads/1", "http://outside.test/", "http://b.test/"]
    web.page("http://a.test/", "maple", links, title="&lt;script&gt;maple")
    web.page("http://a.test/junk", "casino <b>", links=["/missing"])
    web.page("http://b.test/", "maple")
    web["http://moved.test/"] = redirect("/gone")
    crawler.crawl_from(
        "a.test",
        "moved.test",
        name="first",
        allowed=["b.test"],
        disallowed=["a.test/ads/", "a.test#99", "c.test"],
        word_filter="casino:NOPROCESS\n<script>x:NOINDEX",
    )
    first = crawler.crawl
    crawler.crawl_from("a.test", name="second")
    return first, crawler.crawl


def address(route, crawl):
    return reverse(route, args=[crawl.pk])


def test_a_viewer_gets_every_table_of_the_yield_and_its_links_lead_somewhere(crawler, crawls, viewer):
    start = address("yield", crawls[0])
    assert "Reading the crawl" in viewer.get(start).text
    crawler.run_jobs()
    links = set()
    for table in ("", *reports.YIELD_TABLES):
        page = viewer.get(start, {"table": table}).text.partition('id="report"')[2]
        assert "<td" in page and "<script" not in page, table
        links.update(re.findall(r'href="(/[^"#]+)', page))
    assert {link: code for link in links if (code := viewer.get(unescape(link)).status_code) != 200} == {}
    assert (
        "No row holds that text" in viewer.get(start, {"table": "seeds", "find": "\0zz", "after": "x"}).text
    )


def test_a_poll_brings_the_report_only_when_it_is_new(crawler, crawls, viewer):
    def poll(page):
        shown = re.search(r'"X-Report-Shown": "(.*?)"', page.text)[1]
        return viewer.get(address("yield", crawls[0]), headers={"X-Report-Shown": shown})

    waiting = poll(viewer.get(address("yield", crawls[0])))
    assert "Working out the report" in waiting.text and "HX-Retarget" not in waiting.headers
    crawler.run_jobs()
    ready = poll(waiting)
    assert ready.headers["HX-Retarget"] == "#report" and "Depths" in ready.text
    assert "nothing has changed since" in poll(ready).text and "Depths" not in poll(ready).text


def test_only_operators_get_the_button_that_previews_a_suggestion(crawler, crawls, viewer, django_user_model):
    suggestions, preview = address("suggestions", crawls[0]), address("crawl-preview-change", crawls[0])
    viewer.get(suggestions)
    crawler.run_jobs()
    page = viewer.get(suggestions).text
    assert "outside.test" in page and preview not in page
    django_user_model.objects.update(is_staff=True)
    form = viewer.get(suggestions).text.partition(f'action="{preview}"')[2].partition("</form>")[0]
    fields = dict(re.findall(r'name="(option|line)" value="(.*?)"', form))
    assert fields == {"option": "allowed", "line": "http://outside.test/"}
    assert "http://outside.test/" in viewer.post(preview, fields, follow=True).text


def test_a_viewer_compares_pages_settings_and_queries(crawler, crawls, viewer):
    def compared(**query):
        return viewer.get(address("compare", crawls[0]), {"other": crawls[1].pk} | query).text

    assert all("Choose another crawl" in compared(other=other) for other in ("", "x", 10**30, crawls[0].pk))
    compared()
    crawler.run_jobs()
    assert "http://a.test/junk" in compared() and "http://b.test/" in compared(table="lost-pages")
    assert "b.test" in compared(table="lost-hosts") and "No host was gained" in compared(table="gained-hosts")
    assert "&lt;script&gt;x:NOINDEX" in compared(part="settings")
    for crawl in crawls:
        catch_up(crawl.pk)
    results = compared(part="queries", queries="maple")
    assert ">lost<" in results and "&lt;script&gt;maple" in results
    assert "at most 25" in compared(part="queries", queries="\n".join(map(str, range(30))))


def test_each_number_of_the_yield_that_is_a_link_lists_that_many_urls(crawler, web, viewer):
    web.page("http://a.test/", links=[web.page("http://a.test/junk", "casino"), "/x.php", "//b.test/y.php"])
    web["http://b.test/"] = redirect(web.site("http://www.b.test", 2)[0])
    shared = web.page("http://c.test/1"), web.page("http://c.test/2")
    options = {"allowed": ["domain:test"], "disallowed": ["*/*.php$"], "word_filter": "casino:NOPROCESS"}
    crawler.crawl_from("a.test", "b.test", *shared, **options)
    viewer.get(address("yield", crawler.crawl))
    crawler.run_jobs()

    def linked(table):
        page = viewer.get(address("yield", crawler.crawl), {"table": table}).text
        links = re.findall(r'<a href="([^"]*/urls/(?:\?[^"]*)?)">(\d+)</a>', page)
        for link, count in links:
            assert len(viewer.get(unescape(link)).context["rows"]) == int(count), link
        return sorted(int(count) for _, count in links)

    assert {table: linked(table) for table in ("", "seeds", "allowed", "disallowed", "words")} == {
        "": [1, 6, 6, 7, 7],
        "seeds": [1, 2, 3, 3],
        "allowed": [6, 7, 10],
        "disallowed": [2],
        "words": [1],
    }
