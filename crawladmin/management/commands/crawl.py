import math
import time
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawling.freshness.holds import warning_of
from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import control, jobs
from crawladmin.crawls.host_trouble import on_seed_hosts, origins_with_urls_waiting
from crawladmin.crawls.models import Crawl, Freshness, Installation, RemovalHold
from crawladmin.crawls.refresh_report import refresh_report
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.schedule import closed_until
from crawladmin.db import clock
from crawladmin.management.base import (
    ProductCommand,
    add_crawl_file_arguments,
    add_workers_argument,
    author,
    bounded,
    load_crawl_file,
)
from crawladmin.management.progress import CrawlProgress
from crawladmin.reports.live.seed_advice import current_advice
from crawladmin.runtime.database.joining import join_to_crawl
from crawladmin.runtime.supervision.supervisor import TICK_SECONDS, Supervisor
from crawladmin.search import upkeep
from crawladmin.tuning.advice import Advice, Fix, advice_on
from crawladmin.tuning.revisions import create_crawl, save_settings
from crawladmin.wording import time_of_day

EXIT_HOST_IN_TROUBLE = 3
_LAST_TICKS_SECONDS = 0.1


class Command(ProductCommand):
    help = "Creates or updates the crawl that FILE names, and runs it until it is done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_crawl_file_arguments(parser)
        parser.add_argument(
            "--max-seconds", type=bounded(float, 0), metavar="N", help="pause after this long"
        )
        parser.add_argument("--refresh", action="store_true", help="also revisit every fetched page now")
        add_workers_argument(parser)

    def handle(self, *, file: Path, max_seconds: float | None, workers: int, **options: Any) -> None:
        deadline = time.monotonic() + (math.inf if max_seconds is None else max_seconds)
        keeps_index = join_to_crawl()
        crawl = self._save(file, options["name"])
        given = advice_on(rules_of(crawl))
        self._advise(given)
        if not (rules_of(crawl).settings.contact or Installation.get().contact):
            self.say('Note: Site owners cannot reach you. Add a line such as contact = "you@example.org".')
        if opens_at := closed_until(crawl, clock.now()):
            self.say(f"Note: Its fetching hours begin at {time_of_day(opens_at)}, and it waits until then.")
        try:
            (refresh_now if options["refresh"] else control.start)(crawl)
            # Only what is due by now, or a large crawl that stays fresh would never be done.
            request_due_jobs(crawl)
        except control.Refused as refusal:
            self.say(f"Not started. {refusal}")
        is_refreshing = Freshness.of(crawl.pk).is_refreshing
        supervisor = Supervisor(workers, crawl.pk, keeps_index=keeps_index)
        with supervisor, CrawlProgress(crawl) as progress:
            supervisor.outlast_outages(lambda: _run(crawl, supervisor, progress, deadline, keeps_index))
            if crawl.stays_fresh and _is_idle(crawl):
                # The links are ranked by now, and the layers go by those ranks.
                jobs.request(crawl.pk, "layers")
                supervisor.outlast_outages(lambda: _index(crawl, supervisor, progress, keeps_index))
        if _state_of(crawl) == Crawl.State.DELETING:
            raise CommandError("The crawl was deleted while it ran.")
        for line in progress.summary():
            self.say(line)
        report = refresh_report(crawl.pk) if is_refreshing else None
        if report:
            self.say(str(report))
        self._advise(each for each in current_advice(crawl) if each not in given)
        for hold in crawl.holds.filter(state=RemovalHold.State.HELD):
            self.say(warning_of(hold))
        if crawl.stays_fresh and _is_idle(crawl):
            control.reopen_if_finished(crawl)
            self.say("It stays fresh while the start command runs, or each time this one does.")
        if failed := crawl.jobs.filter(state="failed").first():
            raise CommandError(f"The {failed.kind} job failed: {failed.error}")
        if supervisor.is_stopping:
            raise SystemExit(130)
        if any(on_seed_hosts(crawl, origins_with_urls_waiting(crawl.pk))) or (report and report.has_failed):
            raise SystemExit(EXIT_HOST_IN_TROUBLE)

    def _advise(self, advice: Iterable[Advice]) -> None:
        for each in advice:
            self.say(f"Note: {each.message} {_describe_fix(each.fix) if each.fix else ''}".rstrip())

    def _save(self, file: Path, given_name: str | None) -> Crawl:
        name, settings, crawl = load_crawl_file(file, given_name, self.say)
        if crawl is None:
            return create_crawl(name, settings, author())
        save_settings(crawl, settings, author())
        jobs.retry_failed(crawl.pk)
        return crawl


def _describe_fix(fix: Fix) -> str:
    edit = f'remove "{fix.line}" from' if fix.removes else f'add "{fix.line}" to'
    return f"To change that, {edit} the list {fix.option}."


def _run(
    crawl: Crawl, supervisor: Supervisor, progress: CrawlProgress, deadline: float, keeps_index: bool
) -> None:
    while True:
        _fetch(crawl, supervisor, progress, deadline)
        _index(crawl, supervisor, progress, keeps_index)
        # A host in trouble may have come back meanwhile.
        if _state_of(crawl) != Crawl.State.RUNNING or control.finish_if_done(crawl):
            return


def _fetch(crawl: Crawl, supervisor: Supervisor, progress: CrawlProgress, deadline: float) -> None:
    while _state_of(crawl) == Crawl.State.RUNNING:
        if supervisor.is_stopping or time.monotonic() >= deadline:
            control.pause(crawl)
        elif control.finish_if_done(crawl):
            break
        else:
            _tick(supervisor, progress, TICK_SECONDS)
    supervisor.fetching.dismiss()


def _index(crawl: Crawl, supervisor: Supervisor, progress: CrawlProgress, keeps_index: bool) -> None:
    while not (
        supervisor.is_stopping
        or _state_of(crawl) == Crawl.State.DELETING
        or _is_searchable(crawl, keeps_index)
    ):
        _tick(supervisor, progress)
    while keeps_index and not supervisor.is_stopping and supervisor.periodic.is_sending:
        _tick(supervisor, progress)


def _tick(supervisor: Supervisor, progress: CrawlProgress, seconds: float = _LAST_TICKS_SECONDS) -> None:
    supervisor.tick()
    progress.update()
    time.sleep(seconds)


def _state_of(crawl: Crawl) -> str:
    return Crawl.states().get(crawl.pk, Crawl.State.DELETING)


def _is_idle(crawl: Crawl) -> bool:
    is_waiting = Crawl.objects.filter(pk=crawl.pk, waiting_since__isnull=False).exists()
    return is_waiting or _state_of(crawl) == Crawl.State.FINISHED


def _is_searchable(crawl: Crawl, keeps_index: bool) -> bool:
    if jobs.awaited(crawl.pk).exists():
        return False
    # Of an index on another machine, only the changes that wait for it can be seen.
    return upkeep.is_up_to_date(crawl.pk) if keeps_index else not upkeep.crawls_with_changes(crawl.pk)
