"""Runs real shifts and jobs in the test's own process and database, without django-q in between."""

import time

from crawladmin.crawling.shifts.host_leases import count_due_hosts
from crawladmin.crawling.shifts.shift import run_shift
from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl, Shift, Tally, Url
from crawladmin.crawls.reasons import reason_of
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import validate
from crawladmin.db import clock, sql
from crawladmin.tuning.revisions import create_crawl, save_settings
from fetcher.outcomes import Outcome
from tests.support.waiting import PATIENCE


class Crawler:
    """Its crawls go through the test web's proxy, with no pause unless one is given."""

    def __init__(self, web, monkeypatch):
        self.web = web
        self.skipped = 0.0
        real_now = clock.now
        monkeypatch.setattr(clock, "now", lambda: real_now() + self.skipped)
        monkeypatch.setattr("crawladmin.crawling.shifts.shift.IDLE_SECONDS", 0)
        monkeypatch.setattr("crawladmin.crawling.shifts.shift.POLL_SECONDS", 0.02)

    def create(self, *seeds, name="test", **options):
        values = {"seeds": list(seeds), "proxy": self.web.proxy, "delay_seconds": 0} | options
        self.crawl = create_crawl(name, validate(values), "tester")
        return self.crawl

    def crawl_from(self, *seeds, **options):
        self.create(*seeds, **options)
        return self.run()

    def edit(self, **options):
        stored = settings_of(self.crawl)
        save_settings(self.crawl, validate(stored.as_dict() | options, stored), "tester")
        self.run_jobs()

    def run(self, patience=60):
        """Until the crawl is done, or must wait longer than `patience`. Shorter waits are skipped over."""
        self.crawl.refresh_from_db()
        if self.crawl.state != Crawl.State.RUNNING:
            control.start(self.crawl)
        deadline = time.monotonic() + PATIENCE
        while self.run_due():
            assert time.monotonic() < deadline, "the crawl does not end"
            if control.finish_if_done(self.crawl):
                break
            if (wait := self._next_due_in()) > patience:
                break
            self.skip(max(wait, 0))
        self.crawl.refresh_from_db()
        return self.outcomes()

    def keep_running(self, seconds):
        """As under `start`, for so long or until the crawl has finished. Every wait is skipped over."""
        ends_at, deadline = self.time() + seconds, time.monotonic() + PATIENCE
        while self.run_due():
            assert time.monotonic() < deadline, "the crawl does not come to rest"
            if control.finish_if_done(self.crawl) and not control.has_queued(self.crawl.pk):
                break
            wait, left = self._next_due_in(), ends_at - self.time()
            self.skip(max(min(wait, left), 0))
            if wait > left:
                break
        self.crawl.refresh_from_db()

    def time(self):
        """Seconds by the crawler's clock, for a thread that has no database connection."""
        return time.monotonic() + self.skipped

    def run_due(self):
        """One shift, and the jobs. Gives whether the crawl is still running."""
        self.run_jobs()
        running = Crawl.objects.filter(state=Crawl.State.RUNNING)
        if any(count_due_hosts(crawl.pk, clock.now(), 1) for crawl in running):
            run_shift(Shift.objects.create(supervisor_id=0, expires_at=clock.now() + 10).pk)
            self.run_jobs()
        return running.filter(pk=self.crawl.pk).exists()

    def run_jobs(self):
        while open_jobs := jobs.open_jobs():
            jobs.run_job(open_jobs[0][0])
        assert not sql.rows("SELECT error FROM crawls_job WHERE state = 'failed'")

    def skip(self, seconds):
        self.skipped += seconds

    def outcomes(self):
        """Each URL's outcome. It also checks that the counters agree with the rows."""
        outcomes = dict(Url.objects.filter(crawl=self.crawl).values_list("url", "outcome"))
        tally, counted = Tally.of(self.crawl.pk), list(outcomes.values())
        assert {each: tally.get(each, 0) for each in Outcome} == {
            each: counted.count(each) for each in Outcome
        }
        true_size = "SELECT COUNT(*) FROM crawls_url WHERE queue_id = q.id"
        assert not sql.rows(f"SELECT id FROM crawls_queue q WHERE size <> ({true_size})")
        return outcomes

    def having(self, outcome):
        return {url for url, each in self.outcomes().items() if each == outcome}

    def row(self, url):
        return Url.objects.get(crawl=self.crawl, url=url)

    def reason(self, url):
        return reason_of(self.row(url), Crawl.objects.get(pk=self.crawl.pk))

    def _next_due_in(self):
        times = sql.rows(
            "SELECT q.due_at, h.next_at FROM crawls_queue q JOIN crawls_host h ON h.id = q.host_id "
            "WHERE q.due_at IS NOT NULL AND q.crawl_id = %s",
            self.crawl.pk,
        )
        return min((max(each) for each in times), default=float("inf")) - clock.now()
