import signal
import time
from argparse import ArgumentParser, ArgumentTypeError
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Job
from crawladmin.crawls.settings.fields import parse_networks
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.exchange.archives import service, spool
from crawladmin.exchange.archives.warc_file import UnreadableArchive
from crawladmin.management.base import ProductCommand, author, crawl_name, load_crawl_file
from crawladmin.management.progress import CrawlProgress
from crawladmin.runtime.database.joining import join_to_crawl
from crawladmin.search import upkeep
from crawladmin.search.catch_up import catch_up
from crawladmin.tuning.revisions import stored_settings
from fetcher.rules.lines import InvalidLines

_POLL_SECONDS = 0.1


class Command(ProductCommand):
    help = "Reads WARC files into a crawl, under its rules and limits, with no request made."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "crawl", metavar="CRAWL", help="a crawl file, or the name of a stored or new crawl"
        )
        parser.add_argument("paths", type=Path, nargs="+", metavar="WARC", help="gzipped or not")
        parser.add_argument(
            "--private-network",
            action="append",
            default=[],
            metavar="NETWORK",
            help="add to the crawl's private_networks, as in 127.0.0.0/8",
        )

    def handle(self, *, crawl: str, paths: list[Path], private_network: list[str], **options: Any) -> None:
        if not join_to_crawl():
            raise CommandError(
                "Import on the machine that runs `crawladmin start`, whose jobs read the files."
            )
        name, settings = self._settings(crawl)
        try:
            settings = service.with_networks(settings, parse_networks("\n".join(private_network)))
            job = service.begin(name, settings, paths, author())
        except InvalidLines as invalid:
            raise CommandError(f"--private-network: {invalid.errors[0].message}") from None
        except (UnreadableArchive, control.Refused) as refusal:
            raise CommandError(str(refusal)) from None
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        progress = _run(job)
        if (ended := Job.objects.filter(pk=job.pk).first()) is None:
            raise CommandError("The crawl was deleted during the import.")
        if failed := job.crawl.jobs.filter(state=Job.State.FAILED, pk__gte=job.pk).first():
            raise CommandError(f"The {failed.kind} job failed: {failed.error}")
        for line in (*service.summary(ended), *progress.summary()):
            self.say(line)

    def _settings(self, crawl: str) -> tuple[str, CrawlSettings]:
        if crawl.lower().endswith((".warc", ".warc.gz")):
            raise CommandError(f"Name the crawl first, as in: import my-archive {crawl}")
        if crawl.lower().endswith((".toml", ".ini")) or "/" in crawl:
            return load_crawl_file(Path(crawl), None, self.say)[:2]
        try:
            return crawl_name(crawl), stored_settings(crawl_name(crawl))
        except ArgumentTypeError as error:
            raise CommandError(f"“{crawl}” cannot name a crawl. {error}") from None


def _run(job: Job) -> CrawlProgress:
    """Runs the import until its pages are searchable."""
    with CrawlProgress(job.crawl) as progress, ThreadPoolExecutor(1) as pool:
        work = pool.submit(_work_on, job)
        try:
            while not wait([work], _POLL_SECONDS).done:
                progress.update()
        except KeyboardInterrupt:
            Job.objects.filter(pk=job.pk).delete()  # it stops at its next step, and what it stored is kept
            wait([work])
            spool.remove_folder(job.crawl_id)
            raise
    work.result()
    while not upkeep.is_up_to_date(job.crawl_id):
        for pk, _, crawl_id in jobs.open_jobs():  # those that an import which stopped early left open
            if crawl_id == job.crawl_id:
                jobs.run_job(pk)
        catch_up(job.crawl_id)
        time.sleep(_POLL_SECONDS)
    return progress


def _work_on(job: Job) -> None:
    """Runs the job, or only waits for it if a running `start` took it first."""
    with closing(connection):
        while Job.objects.filter(pk=job.pk, state=Job.State.OPEN).exists():
            jobs.run_job(job.pk)
            time.sleep(_POLL_SECONDS)
