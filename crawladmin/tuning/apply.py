"""The job that applies a saved revision to the queue and the stored pages, while the crawl runs."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

from crawladmin.crawling.reevaluation import reevaluate_urls
from crawladmin.crawls import control
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Queue
from crawladmin.crawls.rules import rules_of
from crawladmin.frontier import FrontierTransaction, frontier_step
from crawladmin.tuning.orphans import drop_orphans
from crawladmin.tuning.reach import Reach
from crawladmin.tuning.sweep import sweep


def apply_rules(job: Job) -> Steps:
    reach = Reach.of_job(job)
    if reach == Reach():
        return
    step = partial(frontier_step, job.crawl_id)
    yield from sweep(job, rules_of(job.crawl), reach, step)
    has_more = True
    while has_more:
        with step() as frontier:
            has_more = reevaluate_urls(frontier)
        yield
    yield from drop_orphans(job.crawl_id, step, partial(_reading, job.crawl), [])
    # A change of the blocklist, or an upgrade, may have given a finished crawl more URLs.
    if Queue.objects.filter(crawl_id=job.crawl_id, size__gt=0).exists():
        control.reopen_if_finished(job.crawl)


def _reading(crawl: Crawl) -> AbstractContextManager[FrontierTransaction]:
    return nullcontext(FrontierTransaction(crawl))
