import json

import pytest

from crawladmin.reports.analysis import reports
from crawladmin.reports.analysis.settings_difference import compare_settings
from crawladmin.search.catch_up import catch_up
from crawladmin.search.comparison import TooManyQueries, compare_queries


def test_pages_and_hosts_gained_and_lost(crawler, web, finished, monkeypatch):
    monkeypatch.setattr("crawladmin.reports.analysis.comparison.READ_AHEAD", 2)
    monkeypatch.setattr("crawladmin.reports.analysis.comparison.SAMPLES", 4)
    sites = {name: web.site(f"http://{name}.test", 5) for name in ("both", "old", "new")}
    crawler.crawl_from("both.test", "old.test", name="first", disallowed=["both.test/p1"])
    first = crawler.crawl
    crawler.crawl_from("both.test", "new.test", name="second", disallowed=["both.test/p2", "new.test/p"])

    def read(table):
        return finished(reports.comparison, first, crawler.crawl, table)

    summary = read("")["summary"]
    assert (summary["pages_in_both"], summary["hosts_in_both"]) == (4, 1)
    assert summary["causes"]["lost"] == [["unseen", 6], ["disallowed", 1]]
    gained = [(row["name"], row["cause"]) for row in read("gained-pages")["table"]["rows"]]
    assert gained == [("http://both.test/p1", "disallowed"), ("http://new.test/", "unseen")]
    lost = read("lost-pages")["table"]
    assert (lost["total"], lost["stored"]) == (7, 4)
    assert {row["name"] for row in lost["rows"]} < {*sites["old"], "http://both.test/p2"}
    assert [read(f"{fate}-hosts")["table"]["rows"] for fate in ("gained", "lost", "changed")] == [
        [{"name": "new.test", "before": 0, "after": 1, "gained": 1, "lost": 0}],
        [{"name": "old.test", "before": 6, "after": 0, "gained": 0, "lost": 6}],
        [{"name": "both.test", "before": 5, "after": 5, "gained": 1, "lost": 1}],
    ]


def test_settings_show_as_differences_with_no_secret(crawler):
    seeds = [f"s{number}.test" for number in range(300)]
    first = crawler.create(
        *seeds,
        name="first",
        allowed=["a.test", "b.test"],
        word_filter="[a.test]\ncasino:NOPROCESS",
        site_access="[a.test]\nlogin = me:hunter2\nCookie: key=hunter2",
        proxy="http://me:hunter2@127.0.0.1:1",
    )
    second = crawler.create(
        *seeds[150:],
        "new.test",
        name="second",
        allowed=["; why", "b.test", "a.test"],
        word_filter="[b.test]\ncasino:NOPROCESS",
        max_depth=2,
    )
    options = {row["option"]: row for row in compare_settings(first, second)}
    assert "hunter2" not in json.dumps(options)
    assert [name for name, row in options.items() if not row["is_same"]] == [
        "seeds",
        "word_filter",
        "max_depth",
        "site_access",
        "proxy",
    ]
    assert options["seeds"]["before"] == {"count": 150, "lines": seeds[:100]}
    assert (options["seeds"]["after"]["lines"], options["seeds"]["both"]["count"]) == (["new.test"], 150)


def test_test_queries_mark_what_moved(crawler, web):
    best = web.page("http://a.test/best", "maple " * 9, title="maple")
    other = web.page("http://a.test/other", "maple")
    crawler.crawl_from(best, other, name="first")
    first = crawler.crawl
    crawler.crawl_from(other, name="second")
    for crawl in (first, crawler.crawl):
        catch_up(crawl.pk)
    maple, nothing = compare_queries(first.pk, crawler.crawl.pk, "\ufeffmaple\r\n\r\n maple \r\nqqqq")
    assert [(each["url"], each["move"]) for each in maple["before"]["results"]] == [(best, None), (other, -1)]
    assert [(each["url"], each["move"]) for each in maple["after"]["results"]] == [(other, 1)]
    assert (maple["shared"], maple["is_same"], nothing["is_same"]) == (1, False, True)
    with pytest.raises(TooManyQueries, match="26 queries"):
        compare_queries(first.pk, first.pk, "\n".join(map(str, range(26))))
