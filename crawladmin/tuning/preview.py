"""What saving some settings would do. It is the code that applies them, on a ledger that is never written."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.row_cache import DraftRowCache
from crawladmin.tuning.effects import Effects, Summary
from crawladmin.tuning.orphans import drop_orphans
from crawladmin.tuning.reach import Reach
from crawladmin.tuning.sweep import judge_again, sweep
from fetcher.outcomes import Outcome

ESTIMATE_SECONDS = 0.7
_SAMPLE_ROUNDS = 200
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
    assert isinstance(frontier.book, DraftRowCache)
    step = partial(_step, frontier)
    if reach != Reach():
        yield from sweep(job, frontier.rules, reach, step)
        yield from drop_orphans(job.crawl_id, step, step, frontier.book.drafted())
    effects = Effects(job.crawl)
    for texts in sql.chunks(frontier.book.drafted()):
        with step():
            effects.add(frontier, list(frontier.book.find_all(texts).values()))
        yield
    job.result = effects.summary(is_exact=True)


def estimate(crawl: Crawl, proposed: CrawlSettings) -> Summary:
    """From a sample of each outcome's URLs, judged on their own: what their links would bring is left out."""
    frontier, reach = _draft(crawl, proposed)
    tally = Tally.of(crawl.pk)
    samples: dict[str, set[int]] = {outcome: set() for outcome in Outcome if tally.get(outcome)}
    deadline, chance = time.monotonic() + ESTIMATE_SECONDS, random.Random(crawl.pk)
    for _ in range(_SAMPLE_ROUNDS):
        for outcome, sample in samples.items():
            ids = (
                set(_random_run(crawl.pk, outcome, chance)) - sample
                if len(sample) < tally[outcome]
                else set()
            )
            judge_again(frontier, frontier.book.by_ids(ids), reach)
            sample |= ids
        if time.monotonic() > deadline:
            break
    effects = Effects(crawl)
    for outcome, sample in samples.items():
        effects.add(frontier, frontier.book.by_ids(sample), tally[outcome] / max(len(sample), 1))
    return effects.summary(is_exact=False)


def _draft(crawl: Crawl, proposed: CrawlSettings) -> tuple[FrontierTransaction, Reach]:
    reach = Reach.of(settings_of(crawl), proposed) | Reach.unapplied(crawl.pk)
    return FrontierTransaction(crawl, CrawlRules(_without_secrets(proposed))), reach


@contextmanager
def _step(frontier: FrontierTransaction) -> Iterator[FrontierTransaction]:
    yield frontier
    frontier.set_aside()


def _random_run(crawl_id: int, outcome: str, chance: random.Random) -> list[int]:
    rows = "FROM crawls_url WHERE crawl_id = %s AND outcome = %s"
    ends = [
        sql.rows(f"SELECT id {rows} ORDER BY id {way} LIMIT 1", crawl_id, str(outcome))
        for way in ("ASC", "DESC")
    ]
    if not all(ends):
        return []
    start = chance.randint(ends[0][0][0] - _SAMPLE_RUN, ends[1][0][0])
    found = sql.rows(
        f"SELECT id {rows} AND id > %s ORDER BY id LIMIT %s", crawl_id, str(outcome), start, _SAMPLE_RUN
    )
    return [url_id for (url_id,) in found]


def _without_secrets(settings: CrawlSettings) -> CrawlSettings:
    """Judging needs none, and a job's arguments are stored."""
    return replace(settings, site_access="", proxy="")
