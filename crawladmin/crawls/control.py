"""A crawl's state, and the actions that change it. Shifts notice within a fraction of a second."""

from django.db import transaction
from django.utils import timezone

from crawladmin.crawls import clock, jobs, sql
from crawladmin.crawls.ledger.writing import disk_limit_reached
from crawladmin.crawls.machines.sharing import lock_crawl
from crawladmin.crawls.models import Crawl, Installation, Tally
from crawladmin.crawls.notifications.events import announce
from fetcher import pace

State = Crawl.State
# While one of these is open, the crawl may yet get more URLs.
RULE_JOBS = ("apply", "settle", "retry")
_QUEUEING_JOBS = (*RULE_JOBS, "refresh", "revisit", "layers", "lastmod", "holds")


class Refused(Exception):
    """The message is shown to the operator."""


def start(crawl: Crawl) -> None:
    """Starts a new crawl, or goes on with any other."""
    if reason := disk_limit_reached(crawl.options.get("max_gigabytes"), Tally.of(crawl.pk)):
        raise Refused(reason)
    with transaction.atomic():
        _move(crawl, State.RUNNING, State.NEW, State.PAUSED, State.STOPPED, State.FINISHED)
        retry_unreachable(crawl.pk)


def pause(crawl: Crawl) -> None:
    _move(crawl, State.PAUSED, State.RUNNING)


def stop(crawl: Crawl) -> None:
    """Ends the crawl for now. Its queue is kept."""
    _move(crawl, State.STOPPED, State.RUNNING, State.PAUSED)


def hold(crawl: Crawl) -> None:
    """Keeps a crawl that is not running from going on by itself, as a finished one would with more URLs."""
    _move(crawl, State.STOPPED, State.NEW, State.FINISHED)


def delete(crawl: Crawl) -> None:
    """The crawl is gone from every screen at once, and its name is free. A job removes its rows."""
    with transaction.atomic():
        Installation.objects.filter(default_crawl=crawl).update(default_crawl=None)
        if _move(crawl, State.DELETING, *(state for state in State if state != State.DELETING)):
            Crawl.objects.filter(pk=crawl.pk).update(name=f"(deleting {crawl.pk})")
            crawl.jobs.all().delete()
            jobs.request(crawl.pk, "delete")


def make_default(crawl: Crawl) -> None:
    Installation.objects.update_or_create(pk=1, defaults={"default_crawl": crawl})


def reopen_if_finished(crawl: Crawl) -> None:
    """A finished crawl only ran out of URLs, so it goes on when it may have more."""
    if not disk_limit_reached(crawl.options.get("max_gigabytes"), Tally.of(crawl.pk)):
        _move(crawl, State.RUNNING, State.FINISHED)


@transaction.atomic
def retry_unreachable(crawl_id: int) -> None:
    lock_crawl(crawl_id)
    failing = "crawl_id = %s AND failures > 0"
    sql.run(
        "UPDATE crawls_queue SET due_at = %s WHERE quotas = 'robots.txt' "
        f"AND origin_id IN (SELECT id FROM crawls_origin WHERE {failing})",
        *(clock.now(), crawl_id),
    )
    sql.run(f"UPDATE crawls_origin SET failures = 0, retry_at = 0 WHERE {failing}", crawl_id)


def finish_if_done(crawl: Crawl, attempts_per_host: int = pace.GIVEN_UP_AFTER) -> bool:
    """URLs of hosts that failed this often stay queued, and do not keep the crawl running."""
    if _has_work(crawl.pk, attempts_per_host):
        return False
    with transaction.atomic():
        # The supervisor asks, and must never wait for a frozen worker: it is the one to cut that off.
        if not Crawl.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=crawl.pk):
            return False
        if _has_work(crawl.pk, attempts_per_host) or not _move(crawl, State.FINISHED, State.RUNNING):
            return False
        announce(crawl.pk, "finished")
        return True


def _has_work(crawl_id: int, attempts_per_host: int) -> bool:
    filled = (
        "SELECT 1 FROM crawls_queue q JOIN crawls_origin o ON o.id = q.origin_id WHERE q.crawl_id = %s "
        "AND q.size > 0 AND o.failures < %s AND o.turned_away = '' AND o.private_address = '' LIMIT 1"
    )
    due = "SELECT 1 FROM crawls_queue WHERE crawl_id = %s AND due_at <= %s LIMIT 1"
    return bool(
        sql.rows(due, crawl_id, clock.now())
        or sql.rows(filled, crawl_id, attempts_per_host)
        or jobs.awaited(crawl_id).filter(kind__in=_QUEUEING_JOBS).exists()
    )


def _move(crawl: Crawl, state: str, *sources: str) -> bool:
    rows = Crawl.objects.filter(pk=crawl.pk, state__in=sources)
    moved = rows.update(state=state, state_reason="", state_changed_at=timezone.now())
    if moved:
        crawl.state, crawl.state_reason = state, ""
    return bool(moved)
