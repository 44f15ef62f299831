from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawladmin.crawls.models import Queue
from crawladmin.reports.live import lists
from tests.support.web import text


def walk(client, path, **query):
    rows, after = [], ""
    while True:
        page = client.get(path, query | {"after": after}).context["paged"]
        rows, after = rows + page.rows, page.after
        if not after:
            return rows


def test_paging_gives_each_row_once_under_every_filter(crawler, web, admin, monkeypatch):
    monkeypatch.setattr(lists, "SCAN_LIMIT", 30)
    others = [f"http://h{number}.test/" for number in range(70)]
    own = [web.page(f"http://a.test/p{number}") for number in range(70)]
    crawler.crawl_from(web.page("http://a.test/", links=own + others), disallowed="a.test/p#5")
    root = f"/crawls/{crawler.crawl.pk}"

    def urls(path="urls", **query):
        return sorted(row.url for row in walk(admin, f"{root}/{path}/", **query))

    assert urls() == sorted(crawler.outcomes())
    assert urls(outcome="refused") == sorted(others)
    assert urls(host="A.test") == sorted(["http://a.test/", *own])
    assert urls(prefix="a.test/p") == sorted(own)
    queued = sorted(crawler.having("queued"))
    assert (
        urls(prefix="a.test", outcome="queued") == urls(f"queues/{Queue.objects.get(size=65).pk}") == queued
    )
    for query in ({"by": "out_of_scope"}, {"host": "h"}):
        assert sorted(f"http://{row.host}/" for row in walk(admin, f"{root}/hosts/", **query)) == sorted(
            others
        )
    assert admin.get(f"{root}/").context["status"].waiting.only_quota_backlog


def test_screens_keep_crawled_markup_as_text_in_a_fixed_number_of_queries(crawler, web, admin):
    markup = "&lt;img src=x&gt;"
    web["http://a.test/robots.txt"] = text("# <img src=x>\nUser-agent: *\nDisallow: /no")
    links = ["javascript:alert(1)", "/no", "/missing", *web.site("http://a.test", 20)]
    home = web.page("http://a.test/", markup, links, title=markup, headers={"X-Note": "<img src=x>"})
    crawler.crawl_from(home, disallowed="a.test/p#5")
    budgets = {"": 26, "urls/": 11, f"urls/{crawler.row(home).pk}/": 21, "host/?host=a.test": 14}
    budgets |= {"hosts/": 8, "queues/": 8, "findings/": 10, "options/": 19}
    for path, budget in budgets.items():
        with CaptureQueriesContext(connection) as queries:
            response = admin.get(f"/crawls/{crawler.crawl.pk}/{path}")
        assert len(queries) <= budget, path
        assert response.status_code == 200 and "default-src 'self'" in response["Content-Security-Policy"]
        assert "<img src=x>" not in response.text and 'href="javascript' not in response.text


def test_an_export_is_streamed(crawler, web, admin):
    crawler.crawl_from(web.page("http://a.test/"))
    response = admin.get(f"/crawls/{crawler.crawl.pk}/export/?format=csv&urls=1")
    assert b"http://a.test/,indexed" in b"".join(response.streaming_content)
