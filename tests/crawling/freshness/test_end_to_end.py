import pytest

from tests.crawling.freshness.listings import feed
from tests.support.waiting import wait_until
from tests.support.web import Reply

HOME, SAME, CHANGING, LEAVING, FEED, ITEM = (
    f"http://site.test/{path}" for path in ("", "same", "changing", "leaving", "feed", "item")
)


@pytest.mark.slow
def test_a_304_a_change_a_removal_and_a_feed_item_each_reach_the_index(product, web):
    web.page(HOME, links=[SAME, web.page(CHANGING, "marker caterpillar"), web.page(LEAVING, "marker dodo")])
    web.page(SAME, "marker granite", headers={"ETag": '"v1"'})
    web[FEED] = feed()
    file = product.crawl_file(HOME, FEED, stay_fresh=True, feed_minutes=0.1)
    product.run("crawl", file, "--workers", 1)
    by_depth = {(8.0,), (4.0,)}
    assert set(product.rows("SELECT importance FROM crawls_revisitschedule WHERE score > 0")).isdisjoint(
        by_depth
    )

    web[SAME] = lambda request: Reply(status=304 if request.headers["If-None-Match"] == '"v1"' else 404)
    web.page(CHANGING, "marker butterfly")
    del web.routes[LEAVING]
    assert "stays fresh" in product.run("crawl", file, "--refresh", "--workers", 1).stderr
    assert product.rows("SELECT COUNT(*) FROM crawls_visit WHERE status = 304") == [(1,)]

    web[FEED] = feed(web.page(ITEM, "marker scoop"))
    product.start("--workers", 1)
    wait_until(lambda: product.rows("SELECT 1 FROM crawls_change WHERE kind = 'new'"))
    unindexed = "SELECT 1 FROM crawls_changelogentry WHERE id > (SELECT position FROM crawls_changelogcursor)"
    wait_until(lambda: not product.rows(unindexed))
    found = {hit["url"]: hit["snippet"] for hit in product.search("marker")["results"]}
    assert set(found) == {SAME, CHANGING, ITEM}
    assert "granite" in found[SAME] and "butterfly" in found[CHANGING] and "scoop" in found[ITEM]
    assert product.rows("SELECT state FROM crawls_crawl") == [("running",)]
