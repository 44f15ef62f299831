"""What saving some settings would do: a dry run of the job that applies them, on a `DraftFrontier`."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.db import sql
from crawladmin.frontier import DraftFrontier
from crawladmin.tuning.effects import Effects, Summary
from crawladmin.tuning.orphans import drop_orphans
from crawladmin.tuning.reach import Reach
from crawladmin.tuning.sweep import judge_again, sweep
from fetcher.outcomes import Outcome

ESTIMATE_SECONDS = 0.7
SAMPLE_ROUNDS = 200
_SAMPLE_RUN = 10


def request_preview(crawl: Crawl, proposed: CrawlSettings) -> Job:
    """Starts the exact preview. When the job is done, its result is the summary."""
    return jobs.request(crawl.pk, "preview", settings=_without_secrets(proposed).as_dict())


def exact_preview(crawl: Crawl, proposed: CrawlSettings) -> tuple[Job, Steps]:
    """The same in this process. The job is not saved: it shows progress, and in the end holds the summary."""
    job = Job(crawl=crawl, arguments={"settings": _without_secrets(proposed).as_dict()})
    return job, preview_job(job)


def preview_job(job: Job) -> Steps:
    job.done, job.result = 0, {}  # it works in memory, so after a kill it begins again
    frontier, reach = _draft(job.crawl, CrawlSettings.from_dict(job.arguments["settings"]))
    step = partial(_step, frontier)
    if reach != Reach():
        yield from sweep(job, frontier.rules, reach, step)
        yield from drop_orphans(job.crawl_id, step, step, frontier.changed_urls())
    effects = Effects(job.crawl)
    for texts in sql.chunks(frontier.changed_urls()):
        with step():
            effects.add(frontier, list(frontier.find_all(texts).values()))
        yield
    job.result = effects.summary(is_exact=True)


def estimate(crawl: Crawl, proposed: CrawlSettings) -> Summary:
    """Estimates from a sample, stratified by outcome. What the sampled pages link to is left out."""
    frontier, reach = _draft(crawl, proposed)
    tally = Tally.of(crawl.pk)
    samples: dict[str, set[int]] = {outcome: set() for outcome in Outcome if tally.get(outcome)}
    ids = Url.objects.filter(crawl=crawl).order_by("pk").values_list("pk", flat=True)
    ends = {
        each: (ids.filter(outcome=each).first() or 0, ids.filter(outcome=each).last() or 0)
        for each in samples
    }
    deadline, chance = time.monotonic() + ESTIMATE_SECONDS, random.Random(crawl.pk)
    for _ in range(SAMPLE_ROUNDS):
        for outcome, sample in samples.items():
            if len(sample) < tally[outcome]:
                # A run of consecutive ids from a random place is far cheaper than as many random ones.
                start = chance.randint(ends[outcome][0] - _SAMPLE_RUN, ends[outcome][1])
                run = set(ids.filter(outcome=outcome, pk__gt=start)[:_SAMPLE_RUN]) - sample
                judge_again(frontier, frontier.by_ids(run), reach)
                sample |= run
        if time.monotonic() > deadline:
            break
    effects = Effects(crawl)
    for outcome, sample in samples.items():
        effects.add(frontier, frontier.by_ids(sample), tally[outcome] / max(len(sample), 1))
    return effects.summary(is_exact=False)


def _draft(crawl: Crawl, proposed: CrawlSettings) -> tuple[DraftFrontier, Reach]:
    reach = Reach.of(settings_of(crawl), proposed) | Reach.unapplied(crawl.pk)
    return DraftFrontier(crawl, CrawlRules(_without_secrets(proposed))), reach


@contextmanager
def _step(frontier: DraftFrontier) -> Iterator[DraftFrontier]:
    yield frontier
    frontier.flush()


def _without_secrets(settings: CrawlSettings) -> CrawlSettings:
    """Judging needs no secret, and a job's arguments are stored."""
    return replace(settings, site_access="", proxy="")
