"""Starting an import, and summarising its result. The command and the screen share this."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.validation import with_line
from crawladmin.db.file_locks import is_locked
from crawladmin.exchange.archives import spool
from crawladmin.exchange.archives.warc_file import UnreadableArchive, WarcFile
from crawladmin.tuning.revisions import create_crawl, save_settings
from crawladmin.wording import counted
from fetcher import urls
from fetcher.outcomes import Outcome

JOB = "import"


def begin(
    name: str, settings: CrawlSettings, paths: Sequence[Path], author: str, *, move: bool = False
) -> Job:
    """Saves the crawl, and starts the job. Settings with no seeds get the first page of each archived site.

    With `move`, the files are the import's to delete. Raises UnreadableArchive, InvalidSettings or
    `control.Refused`, with nothing changed.
    """
    first_page = _first_page(paths)
    seeds_by = "" if settings.seeds else author
    settings = replace(settings, seeds=settings.seeds or first_page)
    with transaction.atomic():
        crawl = Crawl.objects.filter(name=name).first() or create_crawl(name, settings, author)
        if crawl.state == Crawl.State.RUNNING:
            raise control.Refused(f"{name} is running. Pause it first.")
        if is_locked(jobs.lock_name(JOB, crawl.pk)):
            raise control.Refused(f"An import into {name} is still going on.")
        control.keep_stopped(crawl)
        save_settings(crawl, settings, author)
        spool.remove_folder(crawl.pk)
        kept = [_moved(path, crawl, number) for number, path in enumerate(paths)] if move else paths
        return jobs.request(crawl.pk, JOB, paths=[str(path.absolute()) for path in kept], seeds_by=seeds_by)


def with_networks(settings: CrawlSettings, networks: Sequence[str]) -> CrawlSettings:
    for network in networks:
        settings = with_line(settings, "private_networks", network)
    return settings


def summary(job: Job) -> list[str]:
    """Describes the result of a finished import."""
    captures, read = job.result["captures"], job.result["read"]
    lines = [f"Read {read:,} of the archive’s {counted(captures, 'URL')}."]
    if read < captures:
        lines.append("The rules refuse the others, or the crawl has them from the same time or later.")
    if read < captures and Tally.of(job.crawl_id).get(Outcome.PRIVATE):
        lines.append("Some have private addresses: list those as private networks, and import again.")
    return lines + [
        f"{name} is cut off or damaged, and was read up to that point." for name in job.result["damaged"]
    ]


def _first_page(paths: Sequence[Path]) -> str:
    """Reads the start of every file, so that a wrong one is refused before anything is changed."""
    if missing := next((path for path in paths if not path.is_file()), None):
        raise UnreadableArchive(f"Cannot read {missing}: it is not a file.")
    firsts = []
    for path in paths:
        found = (capture.url for capture in WarcFile(path).captures())
        firsts.append(next((url for url in found if urls.split(url).target != "/robots.txt"), ""))
    if not any(firsts):
        raise UnreadableArchive(f"There is no web page in {', '.join(path.name for path in paths)}.")
    return next(filter(None, firsts))


def _moved(path: Path, crawl: Crawl, number: int) -> Path:
    folder = spool.folder_of(crawl.pk) / str(number)
    folder.mkdir(parents=True)
    return path.rename(folder / path.name)
