import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawladmin.search.catch_up import catch_up
from crawladmin.web.shared.roles import Role
from tests.support.api import Api


@pytest.fixture
def api(transactional_db):
    return Api(Role.VIEWER)


def test_lists_are_filtered_and_paged_to_their_end(api, root, crawler):
    def found(name, **query):
        return sorted(each["url"] for each in api.every_row(f"{root}/{name}", limit=2, **query))

    assert found("urls") == sorted(crawler.outcomes())
    assert found("pages") == sorted(crawler.having("indexed"))
    assert found("urls", outcome="errors") == ["http://a.test/dead"]
    assert found("urls", host="B.test") == ["http://b.test/"]
    assert found("pages", prefix="a.test/s") == ["http://a.test/syrup"]
    assert found("pages", text="maple") == ["http://a.test/", "http://a.test/hockey", "http://a.test/syrup"]
    assert api.get(f"{root}/urls", 422, outcome="indxed")["problems"][0]["option"] == "outcome"


def test_a_page_has_its_text_visits_and_links(api, root, crawler):
    path = f"{root}/pages/{crawler.row('http://a.test/').pk}"
    page = api.get(path)
    assert (page["page"]["text"][:5], page["visits"][0]["status"]) == ("maple", 200)
    assert api.get(f"{path}/links")["rows"][0]["url_id"] == crawler.row("http://a.test/hockey").pk
    assert api.get(f"{root}/pages/{crawler.row('http://b.test/').pk}")["page"] is None


def test_hosts_are_ranked_and_described(api, root):
    assert [each["host"] for each in api.get(f"{root}/hosts", by="out_of_scope")["rows"]] == ["b.test"]
    host = api.get(f"{root}/host", host="a.test")
    assert (host["counts"]["pages"], host["errors"][0]["url"]) == (4, "http://a.test/dead")


def test_reports_arrive_by_polling(api, root, crawler):
    assert api.get(f"{root}/yield")["status"]["state"] == "working"
    crawler.run_jobs()
    assert api.get(f"{root}/yield", table="broken-links")["table"]["rows"][0]["name"] == "http://a.test/dead"
    assert api.get(f"{root}/suggestions")["outside_hosts"]["rows"][0]["name"] == "b.test"


def test_two_crawls_are_compared(api, root, crawler):
    crawler.crawl_from("http://a.test/", name="other", disallowed=["a.test/hockey"])
    catch_up(crawler.crawl.pk)
    api.get(path := f"{root}/compare/{crawler.crawl.pk}")
    crawler.run_jobs()
    assert api.get(path, table="lost-pages")["table"]["rows"][0]["name"] == "http://a.test/hockey"
    assert [each["option"] for each in api.get(f"{path}/settings") if not each["is_same"]] == ["disallowed"]
    (compared,) = api.get(f"{path}/queries", q="maple")
    assert (compared["before"]["total"], compared["after"]["total"]) == (3, 2)
    totals = [api.get("/search", q="maple", **query)["total"] for query in ({}, {"crawl": crawler.crawl.pk})]
    assert totals == [3, 2]


def test_an_export_follows_the_filters(api, root):
    def lines(**query):
        return b"".join(api.send("GET", f"{root}/export", **query).streaming_content).splitlines()

    assert [len(lines(urls=each)) for each in ("false", "true")] == [4, 6]
    assert len(lines(format="csv", urls="true", host="b.test")) == 2
    api.get(f"{root}/export", 422, format="warc", urls="true")


def test_lists_and_the_status_take_as_many_queries_whatever_the_size(api, crawler, web):
    def count(path):
        api.get(path)
        with CaptureQueriesContext(connection) as queries:
            api.get(path)
        return len(queries)

    for size in (1, 6):
        seeds = [web.site(f"http://h{size}-{number}.test", size)[0] for number in range(size)]
        crawler.crawl_from(*seeds, name=f"size {size}", disallowed=[f"{seeds[0]}#1"])
        root = f"/crawls/{crawler.crawl.pk}"
        counts = {name: count(f"{root}/{name}") for name in ("urls", "pages", "hosts", "revisions", "status")}
        assert counts == {"urls": 6, "pages": 5, "hosts": 4, "revisions": 3, "status": 15}
        assert count("/crawls") == 5
