"""A crawl whose indexing fails gets a failed job. It is retried like any other, but by the indexer."""

from contextlib import suppress

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Crawl, Job
from crawladmin.search import schema, storage

_STALLS = "stalls"


def note_attempt(crawl_id: int) -> None:
    """Counts the attempts in a row that committed nothing, since a process that dies can report nothing."""
    stalls = (storage.read_note(crawl_id, _STALLS) or {}).get("count", 0)
    jobs.check_stalls(stalls)
    storage.folder_of(crawl_id).mkdir(parents=True, exist_ok=True)
    storage.write_note(crawl_id, _STALLS, count=stalls + 1)


def note_success(crawl_id: int) -> None:
    storage.condemn(crawl_id, _STALLS)
    for job in Job.objects.filter(crawl_id=crawl_id, kind=jobs.INDEXING, state=Job.State.OPEN):
        job.delete()


def note_failure(crawl_id: int, error: BaseException) -> None:
    with suppress(OSError):
        storage.condemn(crawl_id, _STALLS)
    # What a failed commit wrote may be what fills the disk now.
    with suppress(OSError, ValueError):
        schema.open_index(storage.folder_of(crawl_id) / storage.PAGES).writer(
            num_threads=1
        ).garbage_collect_files()
    if Crawl.visible().filter(pk=crawl_id).exists():
        job, _ = Job.objects.get_or_create(crawl_id=crawl_id, kind=jobs.INDEXING)
        # tantivy reports what the file system refuses as a ValueError.
        jobs.fail(job, jobs.GivingUp(error) if isinstance(error, ValueError) else error)
