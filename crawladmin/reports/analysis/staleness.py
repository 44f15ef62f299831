"""Whether a report still describes its crawls, and asking for a new one when it does not."""

from typing import Any

from django.db import transaction

from crawladmin.crawls import jobs
from crawladmin.crawls.control import RULE_JOBS
from crawladmin.crawls.models import Crawl, Installation, Job, Report, Tally
from crawladmin.db import clock
from crawladmin.reports.analysis.tables import latest_report

SURVEY, COMPARISON = "survey", "comparison"
# A crawl that keeps changing gets a new report only after this long, or this many times the last pass.
MIN_REST_SECONDS = 15
REST_FACTOR = 10
MAX_OPEN_JOBS = 2  # which leaves a job worker for applying rules


def begin_report(crawl_id: int, other_id: int | None = None) -> Report:
    """Returns an unsaved report, stamped with the crawls' present state."""
    stamp = _stamp(_ids(crawl_id, other_id))
    return Report(crawl_id=crawl_id, other_id=other_id, stamp=stamp, begun_at=clock.now())


def current_report(crawl_id: int, other_id: int | None = None) -> tuple[Report | None, dict[str, Any]]:
    """Returns the latest report and its status, and requests a new one if that is due."""
    ids, kind = _ids(crawl_id, other_id), COMPARISON if other_id else SURVEY
    # The job first: were it to end between the two reads, its report would be missed and asked for again.
    job = Job.objects.filter(crawl_id=crawl_id, kind=kind).exclude(state=Job.State.DONE).first()
    report, stamp = latest_report(crawl_id, other_id), _stamp(ids)
    arguments = {"other_id": other_id, "rules": stamp["rules"]}
    if job and job.arguments["other_id"] != other_id:
        job = None
    if report and report.stamp == stamp:
        state = "current"
    elif job and job.state == Job.State.OPEN:
        state = "working"
    elif job and job.arguments == arguments:
        state = "failed"
    elif report and _is_too_soon(report, stamp, ids):
        state = "resting"
    else:
        job, state = None, "working" if _request(crawl_id, kind, arguments) else "waiting"
    return report, {
        "state": state,
        "as_of": report.begun_at if report else None,
        "percent": job.done if job and state == "working" else 0,
        "error": job.error if job and state == "failed" else "",
    }


def _ids(crawl_id: int, other_id: int | None) -> list[int]:
    return [crawl_id, other_id] if other_id else [crawl_id]


def _stamp(crawl_ids: list[int]) -> dict[str, Any]:
    revisions = Crawl.objects.filter(pk__in=crawl_ids).order_by("pk").values_list("revision", flat=True)
    applying = Job.objects.filter(crawl_id__in=crawl_ids, kind="apply", state=Job.State.OPEN)
    return {
        "rules": [Installation.get().version, *revisions],
        "is_applied": not applying.exists(),
        "tallies": [Tally.of(each) for each in crawl_ids],
    }


def _is_too_soon(report: Report, stamp: dict[str, Any], crawl_ids: list[int]) -> bool:
    if not stamp["is_applied"]:
        return True
    if report.stamp["rules"] != stamp["rules"] or not report.stamp["is_applied"]:
        return False
    is_changing = (
        Crawl.objects.filter(pk__in=crawl_ids, state=Crawl.State.RUNNING).exists()
        or Job.objects.filter(crawl_id__in=crawl_ids, kind__in=RULE_JOBS, state=Job.State.OPEN).exists()
    )
    ended_at = report.ended_at or 0
    rest = max(MIN_REST_SECONDS, REST_FACTOR * (ended_at - report.begun_at))
    return is_changing and clock.now() < ended_at + rest


def _request(crawl_id: int, kind: str, arguments: dict[str, Any]) -> bool:
    """Requests the job if there is room. It replaces no open one, or two readers would do so for ever."""
    with transaction.atomic():
        busy = [(name, crawl) for _, name, crawl in jobs.open_jobs() if name in (SURVEY, COMPARISON)]
        if len(busy) >= MAX_OPEN_JOBS or (kind, crawl_id) in busy:
            return False
        jobs.request(crawl_id, kind, **arguments)
    return True
