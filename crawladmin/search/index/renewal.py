"""Frees the index space of purged pages.

tantivy keeps a removed page's words until its segment is merged or empty, and its Python API cannot ask for a
merge. So the remaining pages are written again, which empties the old segments while search goes on.
"""

from typing import Any

from crawladmin.crawls import change_log, jobs
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Job, Tally, Url
from crawladmin.search.index import storage
from fetcher.outcomes import Outcome

JOB = "reindex"
_LEAST_REMOVED_SHARE = 0.1
_AT_ONCE = 2000


def renew_after_purge(crawl_id: int, **signal: Any) -> None:
    entries = storage.count_entries(crawl_id)
    if entries - Tally.of(crawl_id).get(Outcome.INDEXED, 0) > _LEAST_REMOVED_SHARE * entries:
        jobs.request(crawl_id, JOB)


def index_again(job: Job) -> Steps:
    indexed = Url.objects.filter(crawl_id=job.crawl_id, outcome=Outcome.INDEXED).order_by("pk")
    while ids := list(
        indexed.filter(pk__gt=job.result.get("after", 0)).values_list("pk", flat=True)[:_AT_ONCE]
    ):
        with writing_step():
            change_log.append(job.crawl_id, ids)
        job.result = {"after": ids[-1]}
        yield
