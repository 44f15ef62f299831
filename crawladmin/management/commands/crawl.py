import getpass
import math
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawladmin.crawls import control, jobs
from crawladmin.crawls.advice import advice_on
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.settings.revisions import create_crawl, save_settings
from crawladmin.management.base import ProductCommand, add_workers_argument, bounded, load_crawl_file
from crawladmin.management.progress import Progress
from crawladmin.management.supervision.supervisor import Supervisor
from crawladmin.search import upkeep
from fetcher import pace

_TICK_SECONDS = 0.1


class Command(ProductCommand):
    help = "Creates or updates the crawl that FILE names, and runs it until it is done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a crawl file")
        parser.add_argument(
            "--max-seconds", type=bounded(float, 0), metavar="N", help="pause after this long"
        )
        add_workers_argument(parser)

    def handle(self, *, file: Path, max_seconds: float | None, workers: int, **options: Any) -> None:
        deadline = time.monotonic() + (math.inf if max_seconds is None else max_seconds)
        crawl = self._save(file)
        for advice in advice_on(rules_of(crawl)):
            self.say(f"Note: {advice.message}")
        try:
            control.start(crawl)
        except control.Refused as refusal:
            self.say(f"Not started. {refusal}")
        with Supervisor(workers, crawl.pk) as supervisor, Progress(crawl) as progress:
            while _state_of(crawl) == Crawl.State.RUNNING:
                if supervisor.is_stopping or time.monotonic() >= deadline:
                    control.pause(crawl)
                elif not control.finish_if_done(crawl, pace.UNREACHABLE_AFTER):
                    _tick(supervisor, progress)
            supervisor.dismiss_shifts()
            while (
                not supervisor.is_stopping
                and _state_of(crawl) != Crawl.State.DELETING
                and not _is_searchable(crawl)
            ):
                _tick(supervisor, progress)
        if _state_of(crawl) == Crawl.State.DELETING:
            raise CommandError("The crawl was deleted while it ran.")
        for line in progress.summary():
            self.say(line)
        if failed := crawl.jobs.filter(state="failed").first():
            raise CommandError(f"The {failed.kind} job failed: {failed.error}")
        if supervisor.is_stopping:
            raise SystemExit(130)

    def _save(self, file: Path) -> Crawl:
        name, settings, crawl = load_crawl_file(file)
        if crawl is None:
            return create_crawl(name, settings, _author())
        save_settings(crawl, settings, _author())
        jobs.retry_failed(crawl.pk)
        return crawl


def _tick(supervisor: Supervisor, progress: Progress) -> None:
    supervisor.tick()
    progress.update()
    time.sleep(_TICK_SECONDS)


def _state_of(crawl: Crawl) -> str:
    return Crawl.objects.filter(pk=crawl.pk).values_list("state", flat=True).first() or Crawl.State.DELETING


def _is_searchable(crawl: Crawl) -> bool:
    return not crawl.jobs.filter(state="open").exists() and upkeep.is_up_to_date(crawl.pk)


def _author() -> str:
    with suppress(KeyError, OSError):
        return f"{getpass.getuser()} (command line)"
    return "command line"
