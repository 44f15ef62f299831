import time
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawladmin.crawls import control
from crawladmin.crawls.archives import service, spool
from crawladmin.crawls.archives.warc_file import UnreadableArchive
from crawladmin.crawls.models import Job
from crawladmin.crawls.settings.fields import parse_networks
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.revisions import stored_settings
from crawladmin.management.base import ProductCommand, author, crawl_name, load_crawl_file
from crawladmin.management.database.joining import join_to_crawl
from crawladmin.management.progress import Progress
from crawladmin.management.supervision.supervisor import TICK_SECONDS, Supervisor
from crawladmin.search import upkeep
from fetcher.lines import InvalidLines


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


def _run(job: Job) -> Progress:
    """Until the pages are searchable. The crawl is not running, so the supervisor sends no shift."""
    open_jobs = job.crawl.jobs.filter(state=Job.State.OPEN)
    with Supervisor(1, job.crawl_id) as supervisor, Progress(job.crawl) as progress:
        while not supervisor.is_stopping and (open_jobs.exists() or not upkeep.is_up_to_date(job.crawl_id)):
            supervisor.tick()
            progress.update()
            time.sleep(TICK_SECONDS)
    if supervisor.is_stopping:
        open_jobs.filter(pk=job.pk).delete()
        spool.remove_folder(job.crawl_id)
        raise SystemExit(130)
    return progress
