"""The job that applies a saved revision to the queue and the stored pages, while the crawl runs."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

from crawladmin.crawls import control
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Crawl, Job, Queue
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.tuning.orphans import drop_orphans
from crawladmin.crawls.tuning.reach import Reach
from crawladmin.crawls.tuning.settle import job_ledger, settle_urls
from crawladmin.crawls.tuning.sweep import sweep


def apply_rules(job: Job) -> Steps:
    reach = Reach.of_job(job)
    if reach == Reach():
        return
    step = partial(job_ledger, job.crawl_id)
    yield from sweep(job, rules_of(job.crawl), reach, step)
    is_unsettled = True
    while is_unsettled:
        with step() as ledger:
            is_unsettled = settle_urls(ledger)
        yield
    yield from drop_orphans(job.crawl_id, step, partial(_reading, job.crawl), [])
    # A change of the blocklist, or an upgrade, may have given a finished crawl more URLs.
    if Queue.objects.filter(crawl_id=job.crawl_id, size__gt=0).exists():
        control.reopen_if_finished(job.crawl)


def _reading(crawl: Crawl) -> AbstractContextManager[Ledger]:
    return nullcontext(Ledger(crawl))
