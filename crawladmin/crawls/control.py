"""A crawl's state, and the actions that change it. Shifts notice within a fraction of a second."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from crawladmin.crawls import jobs
from crawladmin.crawls.events import announce
from crawladmin.crawls.host_trouble import announce_trouble, origins_in_trouble, origins_with_urls_waiting
from crawladmin.crawls.models import Crawl, Installation, Queue, Tally
from crawladmin.crawls.refresh_report import end_refresh
from crawladmin.db import clock, sql
from crawladmin.db.concurrency import lock_crawl

State = Crawl.State
# While one of these is open, the crawl may yet get more URLs.
RULE_JOBS = ("apply", "settle", "retry")
_QUEUEING_JOBS = (*RULE_JOBS, "refresh", "revisit", "layers", "lastmod", "holds")
# Plain SQL, since supervisors poll it for each running crawl.
_LIVE_QUEUES = (
    "SELECT 1 FROM crawls_queue q JOIN crawls_origin o ON o.id = q.origin_id "
    "WHERE q.crawl_id = %s AND NOT o.backed_off"
)


class Refused(Exception):
    """The message is shown to the operator."""


def start(crawl: Crawl) -> None:
    """Starts a new crawl, or resumes any other."""
    if reason := disk_limit_reached(crawl.options.get("max_gigabytes"), Tally.of(crawl.pk)):
        raise Refused(reason)
    with transaction.atomic():
        _set_state(crawl, State.RUNNING, State.NEW, State.PAUSED, State.STOPPED, State.FINISHED)
        Crawl.objects.filter(pk=crawl.pk).update(waiting_since=None)
        retry_hosts(crawl.pk)


def pause(crawl: Crawl) -> None:
    _set_state(crawl, State.PAUSED, State.RUNNING)


def stop(crawl: Crawl) -> None:
    """Ends the crawl for now. Its queue is kept."""
    _set_state(crawl, State.STOPPED, State.RUNNING, State.PAUSED)


def keep_stopped(crawl: Crawl) -> None:
    """Stops a new or finished crawl, so that queueing more URLs does not resume it."""
    _set_state(crawl, State.STOPPED, State.NEW, State.FINISHED)


def delete(crawl: Crawl) -> None:
    """The crawl is gone from every screen at once, and its name is free. A job removes its rows."""
    with transaction.atomic():
        Installation.objects.filter(default_crawl=crawl).update(default_crawl=None)
        if _set_state(crawl, State.DELETING, *(state for state in State if state != State.DELETING)):
            Crawl.objects.filter(pk=crawl.pk).update(name=f"(deleting {crawl.pk})")
            crawl.jobs.all().delete()
            jobs.request(crawl.pk, "delete")


def disk_limit_reached(max_gigabytes: float | None, totals: dict[str, int]) -> str | None:
    if max_gigabytes and totals.get(Tally.STORED_BYTES, 0) >= max_gigabytes * 1e9:
        return f"Its pages reached the disk limit of {max_gigabytes:g} GB (max_gigabytes). Raise it to go on."
    return None


def make_default(crawl: Crawl) -> None:
    Installation.objects.update_or_create(pk=1, defaults={"default_crawl": crawl})


def reopen_if_finished(crawl: Crawl) -> None:
    """Resumes a finished crawl, which may now have more URLs."""
    Crawl.objects.filter(pk=crawl.pk, waiting_since__isnull=False).update(waiting_since=None)
    if not disk_limit_reached(crawl.options.get("max_gigabytes"), Tally.of(crawl.pk)):
        _set_state(crawl, State.RUNNING, State.FINISHED)


@transaction.atomic
def retry_hosts(crawl_id: int, host: str = "") -> None:
    """Probes the hosts in trouble at once, or one of them."""
    lock_crawl(crawl_id)
    origins = origins_in_trouble(crawl_id).filter(**({"host": host} if host else {}))
    Queue.objects.filter(quotas=Queue.ROBOTS, origin__in=origins.values("pk")).update(due_at=clock.now())
    origins.update(retry_at=0, backed_off=False)


def finish_if_done(crawl: Crawl) -> bool:
    """Returns whether nothing can be fetched now. A crawl that waits on hosts in trouble stays running."""
    row = Crawl.objects.filter(pk=crawl.pk, state=State.RUNNING)
    waiting = row.filter(waiting_since__isnull=False)
    was_waiting = waiting.exists()
    # A broad crawl may wait on thousands of hosts for days, and reading all their queues is slow.
    if _is_due(crawl.pk) if was_waiting else _has_work(crawl.pk):
        if was_waiting:
            _lock_if_free(crawl, lambda: bool(waiting.update(waiting_since=None)))
        return False
    return (was_waiting and has_queued(crawl.pk)) or _lock_if_free(crawl, lambda: _finish_or_wait(crawl, row))


def has_queued(crawl_id: int) -> bool:
    """Returns whether any URL is queued, or a job may yet queue one."""
    return Queue.objects.filter(crawl_id=crawl_id, size__gt=0).exists() or _has_queueing_job(crawl_id)


@transaction.atomic
def _lock_if_free(crawl: Crawl, change: Callable[[], bool]) -> bool:
    """Makes the change unless the crawl is locked. A supervisor must never wait for a frozen worker."""
    is_locked = Crawl.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=crawl.pk).exists()
    return is_locked and change()


def _finish_or_wait(crawl: Crawl, running: QuerySet[Crawl]) -> bool:
    if _has_work(crawl.pk) or not running.exists():
        return False
    if origins_with_urls_waiting(crawl.pk).exists():
        running.update(waiting_since=clock.now())
        announce_trouble(crawl)
    else:
        _set_state(crawl, State.FINISHED, State.RUNNING)
        announce(crawl.pk, "finished", str(end_refresh(crawl.pk) or ""))
    return True


def _has_work(crawl_id: int) -> bool:
    filled = f"{_LIVE_QUEUES} AND q.size > 0 AND o.turned_away = '' AND o.private_address = '' LIMIT 1"
    return _is_due(crawl_id) or bool(sql.rows(filled, crawl_id))


def _is_due(crawl_id: int) -> bool:
    is_due = sql.rows(f"{_LIVE_QUEUES} AND q.due_at <= %s LIMIT 1", crawl_id, clock.now())
    return bool(is_due) or _has_queueing_job(crawl_id)


def _has_queueing_job(crawl_id: int) -> bool:
    return jobs.awaited(crawl_id).filter(kind__in=_QUEUEING_JOBS).exists()


def _set_state(crawl: Crawl, state: str, *sources: str) -> bool:
    rows = Crawl.objects.filter(pk=crawl.pk, state__in=sources)
    moved = rows.update(state=state, state_reason="", state_changed_at=timezone.now(), waiting_since=None)
    if moved:
        crawl.state, crawl.state_reason = state, ""
    return bool(moved)
