"""Corrects the stored times after the clock has jumped.

A jump forward is taken for time that has passed. A jump back leaves stored times in the future. It shows as a
clock that is behind the latest time on record, so it is found after a restart too.
"""

import logging
import time
from datetime import UTC, datetime
from functools import cache

from django.db import transaction
from django.db.models import F, Max, QuerySet

from crawladmin.crawling.stored_times import OF_A_CRAWL, SHARED, TimeCorrection
from crawladmin.crawling.trouble.health import restart_probes
from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Crawl, Freshness, Host, Job, LatestTime, Sample, Tally
from crawladmin.crawls.schedule import next_time
from crawladmin.db import clock, sql
from crawladmin.db.concurrency import lock_crawl
from crawladmin.frontier import open_frontier
from crawladmin.frontier.queues import wake_queues
from crawladmin.wording import duration
from fetcher.stored import from_stored

logger = logging.getLogger(__name__)

JOB = "clock"
_SHORT_PAUSE = 10
_NOT_REPEATED_SECONDS = 3 * 3600  # as in cron, a set time does not come twice after a smaller jump
_EARLIEST_REAL_TIME = datetime(2020, 1, 1, tzinfo=UTC).timestamp()


def note(seconds: float) -> None:
    """Records that the clock has shown this time."""
    LatestTime.objects.filter(at__lt=seconds).update(at=seconds)


def recover() -> None:
    """Notes the time or, if the clock has been set back, corrects the stored times. It waits for no lock."""
    latest = LatestTime.objects.first() or _create_latest_time()
    jump = clock.Jump(latest.at, clock.now())
    if jump.seconds > -clock.TOLERANCE_SECONDS:
        note(jump.after)
    elif jump.after < _EARLIEST_REAL_TIME:
        _warn_of_unset_clock()
    else:
        _correct_all(jump)


def keep_short_pauses(hosts: QuerySet[Host], jump: clock.Jump) -> None:
    """Moves short pauses along with a jump forward, in case no time has really passed."""
    pausing = hosts.filter(
        answered_at__range=(jump.before - _SHORT_PAUSE, jump.before), pause__lte=_SHORT_PAUSE
    )
    moved = {column: F(column) + jump.seconds for column in SHARED["crawls.Host"]}
    with transaction.atomic():
        for ids in sql.chunks(_unlocked_ids(pausing)):
            Host.objects.filter(pk__in=ids).update(**moved)


def correct_crawl(job: Job) -> Steps:
    """The "clock" job: corrects one crawl's times after a jump back."""
    jump = from_stored(clock.Jump, job.arguments)
    with open_frontier(job.crawl_id) as frontier:
        restart_probes(frontier)
    for label in OF_A_CRAWL:
        correction = TimeCorrection(label, jump)
        rows = correction.wrong_rows().filter(**{"pk" if label == "crawls.Crawl" else "crawl": job.crawl_id})
        for ids in sql.chunks(list(rows.values_list("pk", flat=True))):
            with writing_step():
                lock_crawl(job.crawl_id)
                correction.apply(pk__in=ids)
            yield
    with writing_step():
        lock_crawl(job.crawl_id)
        now = clock.now()
        _correct_chart(job.crawl_id, now)
        _correct_allowances(job.crawl_id, now)
        if -jump.seconds > _NOT_REPEATED_SECONDS:
            _reschedule_actions(Crawl.objects.get(pk=job.crawl_id), now)
        wake_queues(now, "crawl_id", job.crawl_id)


def await_correction(crawl_id: int) -> Steps:
    """Waits for the crawl's "clock" job. It runs that itself, since the job workers may all be busy."""
    while job := Job.objects.filter(crawl_id=crawl_id, kind=JOB, state=Job.State.OPEN).first():
        jobs.run_job(job.pk)
        time.sleep(0.02)
        yield


def _create_latest_time() -> LatestTime:
    last_answer = Host.objects.aggregate(at=Max("answered_at", default=0.0))
    return LatestTime.objects.get_or_create(pk=1, defaults=last_answer)[0]


@cache
def _warn_of_unset_clock() -> None:
    logger.warning("The clock shows a year before 2020. Crawls wait until it is set.")


@transaction.atomic
def _correct_all(jump: clock.Jump) -> None:
    for correction in (TimeCorrection(label, jump) for label in SHARED):
        for ids in sql.chunks(_unlocked_ids(correction.wrong_rows())):
            correction.apply(pk__in=ids)
        if correction.wrong_rows().exists():
            return  # those were locked, and the next call gets them
    if not LatestTime.objects.filter(at=jump.before).update(at=jump.after):
        return  # another process has done it
    logger.warning("The clock went back by %s. Stored times are being corrected.", duration(-jump.seconds))
    unfinished = Job.objects.filter(kind=JOB).exclude(state=Job.State.DONE)
    earlier = dict(unfinished.values_list("crawl_id", "arguments__before"))
    for crawl_id in Crawl.visible().values_list("pk", flat=True):
        jobs.request(crawl_id, JOB, before=max(jump.before, earlier.get(crawl_id, 0)), after=jump.after)


def _unlocked_ids(rows: QuerySet) -> list[int]:
    return list(rows.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))


def _correct_chart(crawl_id: int, now: float) -> None:
    if Sample.objects.filter(crawl_id=crawl_id, at__gt=now).delete()[0]:
        Sample.record(crawl_id, now, Tally.of(crawl_id))


def _correct_allowances(crawl_id: int, now: float) -> None:
    if allowances := Freshness.of(crawl_id).allowances:
        corrected = {layer: [left, min(at, now)] for layer, (left, at) in allowances.items()}
        Freshness.set(crawl_id, allowances=corrected)


def _reschedule_actions(crawl: Crawl, now: float) -> None:
    for scheduled in crawl.scheduled_actions.exclude(due_at__lte=now):
        scheduled.due_at = next_time(crawl, scheduled.action, now)
        scheduled.save(update_fields=["due_at"])
