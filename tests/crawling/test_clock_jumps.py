import re
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.db.models import FloatField, Max

from crawladmin.crawling import clock_jumps, stored_times
from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawling.shifts.lease import LeaseMonitor
from crawladmin.crawls import jobs
from crawladmin.crawls.models import Host, LatestTime, RevisitSchedule, Shift, Supervisor, Url
from crawladmin.db import clock
from crawladmin.reports.live.history import history_of
from crawladmin.reports.live.status import status_of
from crawladmin.runtime import scheduler
from tests.support.web import Reply, in_turn, text

HOUR, DAY = 3600, 86_400


@pytest.fixture
def jump(crawler):
    """Moves the clock between two heartbeats of a supervisor."""

    def move(seconds):
        clock_jumps.recover()
        crawler.skip(seconds)
        clock_jumps.recover()
        crawler.run_jobs()

    return move


def test_every_column_that_holds_a_time_is_corrected():
    times = {
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.fields
        if isinstance(field, FloatField) and re.search(r"(^|_)(at|since|until)$", field.name)
    }
    tables = stored_times.SHARED | stored_times.OF_A_CRAWL
    listed = {f"{label}.{column}" for label, columns in tables.items() for column in columns}
    assert times - listed == {
        "crawls.ScheduledAction.due_at",
        "crawls.LatestTime.at",
        "crawls.Shift.expires_at",
    }


@pytest.mark.parametrize(("ahead", "back"), [(30 * DAY, 30 * DAY), (0, HOUR), (30 * DAY, 400 * DAY)])
def test_pauses_and_retries_go_on_after_the_clock_is_set_back(crawler, web, jump, ahead, back):
    pages = [*web.site("http://a.test", 3), web.page("http://b.test/")]
    web[pages[1]] = in_turn(Reply(status=500), web.routes[pages[1]])
    web["http://b.test/robots.txt"] = in_turn(Reply(status=500), Reply(status=404))
    crawler.create(pages[0], pages[-1])
    jump(ahead)
    assert "queued" in crawler.run(patience=0).values()
    jump(-back)
    assert crawler.run() == dict.fromkeys(pages, "indexed")
    assert Url.objects.aggregate(at=Max("fetched_at"))["at"] <= clock.now()
    assert history_of(crawler.crawl, clock.now())[-1].at <= clock.now()


@pytest.mark.parametrize(("ahead", "back"), [(30 * DAY, 30 * DAY), (0, HOUR), (30 * DAY, 31 * DAY)])
def test_the_waits_that_sites_asked_for_survive(crawler, web, jump, ahead, back):
    delayed, busy = web.page("http://a.test/"), web.page("http://b.test/")
    web["http://a.test/robots.txt"] = text(f"User-agent: *\nCrawl-delay: {2 * DAY}")
    web[busy] = in_turn(Reply(status=429, headers={"Retry-After": str(2 * DAY)}), web.routes[busy])
    crawler.create(delayed, busy)
    jump(ahead)
    crawler.run()
    jump(-back)
    web.log.clear()
    jump(2 * DAY - 200)
    crawler.run()
    assert not web.log
    jump(200)
    crawler.run()
    assert crawler.row(delayed).outcome == "indexed" and web.requests("b.test")


def test_a_short_outage_while_the_clock_is_ahead_removes_no_page_for_good(crawler, web, jump):
    pages = web.site("http://a.test", 8)
    crawler.crawl_from(pages[0])
    web.overrides["a.test"] = lambda request: Reply(status=502)
    crawler.edit(seeds=[pages[0], waiting := web.page("http://a.test/new")])
    refresh_now(crawler.crawl)
    crawler.keep_running(20)
    jump(31 * DAY)
    crawler.run(patience=0)
    assert not crawler.having("indexed")
    jump(-31 * DAY)
    assert crawler.having("indexed") == set(pages)
    del web.overrides["a.test"]
    crawler.keep_running(60)
    assert crawler.having("indexed") == {*pages, waiting}


def test_a_new_quota_counts_every_repeat_of_the_last_hour(crawler, web):
    crawler.crawl_from(web.page("http://q.test/"))
    for _ in range(8):
        refresh_now(crawler.crawl)
        crawler.run()
    crawler.edit(disallowed=["q.test#20"])
    assert status_of(crawler.crawl).quotas[0].used == len(web.requested()) == 9


def test_a_spent_quota_stays_spent_for_an_hour_after_the_clock_is_set_back(crawler, web, jump):
    crawler.crawl_from(web.site("http://q.test", 20)[0], disallowed=["q.test#5"])
    jump(-2 * HOUR)
    crawler.edit(disallowed=["domain:q.test#5"])
    jump(HOUR - 100)
    crawler.run()
    assert len(web.requested()) == status_of(crawler.crawl).quotas[0].used == 5
    jump(100)
    crawler.run()
    assert len(web.requested()) == 10


def test_what_a_quota_had_used_before_the_clock_ran_ahead_counts_again(crawler, web, jump):
    seeds = [web.site("http://q.test/a", 4)[0]]
    crawler.crawl_from(*seeds, disallowed=["q.test#8"])
    jump(30 * DAY)
    crawler.edit(seeds=[*seeds, web.page("http://q.test/one")])
    crawler.run()
    jump(-30 * DAY)
    crawler.edit(seeds=[*seeds, web.site("http://q.test/b", 9)[0]])
    crawler.run()
    assert len(web.requested()) == 8


def test_a_refresh_just_after_the_jump_revisits_every_page(crawler, web):
    pages = web.site("http://a.test", 3)
    crawler.skip(30 * DAY)
    crawler.crawl_from(pages[0])
    crawler.skip(-30 * DAY)
    web.log.clear()
    refresh_now(crawler.crawl)
    jobs.run_job(crawler.crawl.jobs.get(kind="refresh").pk)  # job workers keep no order
    crawler.run()
    assert sorted(web.requested()) == sorted(pages)


def test_revisits_and_set_times_come_back_with_the_clock(crawler, web, jump):
    page = web.page("http://a.test/")
    later = f"{datetime.fromtimestamp(clock.now() + 2 * HOUR, UTC):%H:%M}"
    crawler.create(page, stay_fresh=True, daily_sites=["a.test"], schedule=[f"start daily at {later}"])
    jump(30 * DAY)
    scheduler.run_due_actions()
    crawler.run()
    request_due_jobs(crawler.crawl)
    jump(-30 * DAY)
    assert crawler.crawl.scheduled_actions.get(action="start").due_at < clock.now() + 2 * HOUR
    assert clock.now() < RevisitSchedule.objects.get().next_at < clock.now() + 2 * DAY


def test_a_clock_that_has_not_been_set_yet_changes_nothing(crawler, web, jump):
    crawler.crawl_from(web.page("http://a.test/"))
    stored = list(Url.objects.values()), list(Host.objects.values())
    jump(-clock.now() + 100)
    assert (list(Url.objects.values()), list(Host.objects.values())) == stored
    assert LatestTime.objects.get().at > 1e9


def test_a_lease_lasts_as_long_whatever_the_clock_does(crawler, settings, monkeypatch):
    monitor, ticks = LeaseMonitor(16), clock.ticks
    monitor.take_over_expired()
    Shift.objects.create(supervisor_id=0, pid=1, expires_at=clock.now() + settings.LEASE_SECONDS)
    crawler.skip(30 * DAY)
    monitor.take_over_expired()
    assert Shift.objects.exists()
    crawler.skip(-60 * DAY)
    monkeypatch.setattr(clock, "ticks", lambda: ticks() + settings.LEASE_SECONDS)
    monitor.take_over_expired()
    assert not Shift.objects.exists()


def test_a_supervisor_that_died_while_the_clock_was_ahead_is_not_alive(crawler):
    Supervisor.objects.create(machine="here", pid=1, workers=2, started_at=0, seen_at=clock.now() + DAY)
    assert not Supervisor.living().exists()
