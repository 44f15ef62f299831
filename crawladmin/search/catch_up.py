"""Indexes and analyses links in this process, for a command that searches while no indexer runs."""

import time

from crawladmin.crawls import index_owner, jobs
from crawladmin.crawls.models import Job
from crawladmin.db.file_locks import file_lock
from crawladmin.search import indexer, upkeep
from crawladmin.search.links import schedule

_POLL_SECONDS = 0.2


def catch_up(crawl_id: int) -> None:
    """A running indexer is waited for only while it rebuilds the index."""
    index_owner.require()
    jobs.retry(Job.objects.filter(crawl_id=crawl_id, kind__in=(jobs.INDEXING, schedule.JOB)))
    while upkeep.crawls_with_changes(crawl_id) or upkeep.crawls_to_rebuild(crawl_id):
        with file_lock(upkeep.INDEXER_LOCK) as held:
            if held:
                indexer.index_until_idle(crawl_id, 0)
        if held or not upkeep.crawls_to_rebuild(crawl_id):
            break
        time.sleep(_POLL_SECONDS)
    upkeep.request_due_jobs(crawl_id)
    for job_id, kind, job_crawl_id in jobs.open_jobs():
        if (kind, job_crawl_id) == (schedule.JOB, crawl_id):
            jobs.run_job(job_id)
