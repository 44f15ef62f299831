from datetime import UTC, datetime

from django.db import transaction

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl
from crawladmin.db import clock
from crawladmin.reports.live.status import status_of
from crawladmin.runtime import scheduler

A = "http://a.test"
HOUR, DAY = 3600, 86_400


def in_hours(count):
    return f"{datetime.fromtimestamp(clock.now() + count * HOUR, UTC):%H:%M}"


def state(crawler):
    scheduler.run_due_actions()
    crawler.crawl.refresh_from_db()
    return crawler.crawl.state


def test_nothing_is_fetched_outside_the_hours_and_the_wait_is_explained(crawler, web):
    opens = in_hours(2)
    pages = web.site(A, 20)
    web[pages[3]] = lambda request: crawler.skip(2 * HOUR) or "the hours end during this request"
    control.start(crawler.create(A, fetch_hours=f"{opens}-{in_hours(3)}", delay_seconds=0.03))
    crawler.run_due()
    assert not web.log and not control.finish_if_done(crawler.crawl)
    assert "fetching hours" in crawler.reason(f"{A}/") and f"{opens} UTC" in crawler.reason(f"{A}/")
    assert "1 host waiting for the crawl’s fetching hours until" in str(status_of(crawler.crawl).waiting)

    crawler.skip(2 * HOUR)
    while pages[3] not in web.requested():
        crawler.run_due()
    crawler.run_due()
    assert len(web.requested()) < 10
    crawler.edit(fetch_hours="", delay_seconds=0)
    assert "queued" not in crawler.run().values()


def test_a_crawl_starts_at_its_time_and_missed_times_are_made_up_for_once(crawler):
    crawler.create(A, schedule=f"start daily at {in_hours(2)}")
    assert state(crawler) == Crawl.State.NEW
    crawler.skip(5 * DAY)
    assert state(crawler) == Crawl.State.RUNNING
    control.pause(crawler.crawl)
    assert state(crawler) == Crawl.State.PAUSED
    crawler.edit(schedule="")
    crawler.skip(DAY)
    assert state(crawler) == Crawl.State.PAUSED


def test_of_two_supervisors_that_see_a_time_come_only_one_acts(crawler, monkeypatch):
    crawler.create(A, schedule=f"start at {in_hours(1)}")
    crawler.skip(2 * HOUR)
    atomic = transaction.atomic

    def overtaken():
        """Another supervisor acts after this one has read what is due, and before it locks the crawl."""
        monkeypatch.setattr(transaction, "atomic", atomic)
        assert state(crawler) == Crawl.State.RUNNING
        control.pause(crawler.crawl)
        return atomic()

    monkeypatch.setattr(transaction, "atomic", overtaken)
    assert state(crawler) == Crawl.State.PAUSED


def test_a_refresh_revisits_a_finished_crawl_and_leaves_a_paused_one(crawler, web):
    web.page(f"{A}/")
    crawler.crawl_from(A, schedule=f"refresh at {in_hours(2)}")
    crawler.skip(DAY)
    assert state(crawler) == Crawl.State.RUNNING
    crawler.run()
    assert web.requested() == [f"{A}/"] * 2

    control.start(crawler.crawl)
    control.pause(crawler.crawl)
    crawler.skip(DAY)
    assert state(crawler) == Crawl.State.PAUSED
    assert crawler.crawl.scheduled_actions.get(action="refresh").skipped_because == "It was paused."
