from datetime import UTC, datetime

import pytest

from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawls import control
from crawladmin.crawls.models import Job, RevisitSchedule, Url
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from crawladmin.db import clock
from crawladmin.tuning.explain import explain
from tests.crawling.freshness.listings import feed, sitemap
from tests.support.web import Reply, in_turn, text

HOME, A, B, FEED, MAP = (f"http://site.test/{path}" for path in ("", "a", "b", "feed", "sitemap.xml"))
DAY = 86_400
ONLY_BASE = {"stay_fresh": True, "daily_budget": 0, "realtime_budget": 0}


def test_the_base_layer_is_visited_a_segment_a_day(crawler, web, keeper):
    pages = web.site("http://site.test", 15)
    crawler.crawl_from(HOME)
    assert not RevisitSchedule.objects.exists()
    crawler.edit(cycle_days=4, **ONLY_BASE)
    assert Job.objects.get(kind="apply").arguments == {"urls": False, "words": False, "sites": []}
    assert keeper.after(0) == [] and not Url.objects.filter(queue__isnull=False).exists()
    keeper.after(DAY)
    days = [keeper.after(DAY) for _ in range(4)]
    assert sorted(url for day in days for url in day) == sorted(pages)
    assert all(3 <= len(day) <= 5 for day in days)


def test_nothing_is_asked_for_while_nothing_is_due(crawler, web, keeper, django_assert_max_num_queries):
    web.site("http://site.test", 3)
    crawler.crawl_from(HOME, stay_fresh=True)
    keeper.after(0)
    control.start(crawler.crawl)
    with django_assert_max_num_queries(7):
        request_due_jobs(crawler.crawl)
    assert not Job.objects.filter(state="open").exists()


def test_a_page_that_keeps_changing_earns_the_realtime_layer(crawler, web, keeper):
    web.page(HOME, links=[web.page(A), web.page(B)])
    crawler.crawl_from(HOME, stay_fresh=True)
    keeper.after(0)
    for word in ("rain", "snow", "hail"):
        web.page(A, word)
        keeper.after(DAY)
    assert keeper.schedule(A).layer == "realtime" != keeper.schedule(B).layer
    assert "3 changes in 3 revisits" in " ".join(explain(crawler.crawl, A).placement.why)


def test_pins_and_boosts_decide_layers_within_the_budgets(crawler, web, keeper):
    web.page(HOME, links=[web.page(f"{A}{number}") for number in range(5)] + [web.page(B), f"{B}.txt"])
    web[f"{B}.txt"] = text("Plain words that are favoured by their type.")
    pins = {"realtime_sites": [A], "base_sites": [f"{A}0", f"{HOME}$"], "favoured": ["Type: Text"]}
    crawler.crawl_from(HOME, stay_fresh=True, daily_budget=1, realtime_budget=3, **pins)
    keeper.after(0)
    layers = [keeper.schedule(url).layer for url in (f"{A}0", f"{A}1", B, f"{B}.txt")]
    assert layers == ["base", "realtime", "base", "daily"]
    assert f"pinned by {A}" in explain(crawler.crawl, f"{A}1").placement.why[0]
    assert len(keeper.after(4 * 3600)) == 3
    assert keeper.after(3600) == []


def test_an_unknown_category_is_refused_at_its_line():
    with pytest.raises(InvalidSettings, match="line 2: “sport” is not a category"):
        validate({"seeds": [HOME], "favoured": ["news", "sport"]})


def test_a_url_that_was_gone_is_looked_at_again_rarely(crawler, web, keeper):
    web.page(HOME, links=[A])
    crawler.crawl_from(HOME, cycle_days=2, **ONLY_BASE)
    web.page(A)
    assert keeper.after(3 * DAY) == [HOME]
    keeper.after(4 * DAY)
    assert keeper.changes() == {A: "new"}


def test_a_sitemaps_lastmod_brings_a_revisit_forward_until_it_proves_false(crawler, web, keeper):
    def date_a_now():
        now = datetime.fromtimestamp(clock.now() + 60, UTC).isoformat()
        web[MAP] = sitemap({web.page(A, "second"): now, B: "2020-01-01"})

    web[MAP] = sitemap({web.page(A): "2020-01-01", web.page(B): "2020-01-01"})
    crawler.crawl_from(MAP, cycle_days=3650, **ONLY_BASE)
    rounds = []
    for _ in range(4):
        date_a_now()
        rounds.append(keeper.after(DAY))
    assert rounds == [[MAP, A], [MAP, A], [MAP, A], [MAP]]
    assert keeper.changes() == {A: "changed"}


def test_a_feeds_new_item_comes_first_within_a_quota(crawler, web, keeper):
    web.site("http://site.test", 8)
    web[FEED] = feed()
    crawler.crawl_from(FEED, HOME, disallowed=["site.test/p#2"], **ONLY_BASE)
    web[FEED] = feed(web.page("http://site.test/piece"))
    assert keeper.after(600) == [FEED]
    assert next(url for url in keeper.after(3001) if url != FEED) == "http://site.test/piece"


def test_a_listed_feed_is_still_polled_after_a_bad_answer(crawler, web, keeper):
    web[FEED] = in_turn(feed(), *[Reply(status=404)] * 2, feed(web.page(A)))
    crawler.crawl_from(FEED, **ONLY_BASE)
    assert keeper.after(600) == [FEED, FEED]
    assert keeper.after(3600) == [FEED, A]


def test_a_found_feed_is_polled_more_often_when_it_brings_items(crawler, web, keeper):
    web.page(HOME, head=f'<link rel="alternate" type="application/rss+xml" href="{FEED}">')
    web[FEED] = feed()
    crawler.crawl_from(HOME, favoured=["news"], **ONLY_BASE)
    assert keeper.after(3600) == [FEED]
    web[FEED] = feed(web.page(A))
    assert keeper.after(3600) == []
    assert keeper.after(1800) == [FEED, A]
    assert keeper.after(1350) == [FEED]
    assert "times 4 for news" in " ".join(explain(crawler.crawl, A).placement.why)


def test_revisits_and_new_urls_take_turns(crawler, web, keeper):
    old = web.site("http://site.test", 40)
    crawler.crawl_from(HOME)
    web.page(HOME, "more", links=[web.page(f"{A}{number}") for number in range(40)])
    requested = keeper.refresh()
    from_first_new = requested[next(at for at, url in enumerate(requested) if url not in old) :]
    assert 4 <= sum(url in old for url in from_first_new[:16]) <= 12
