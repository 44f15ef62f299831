"""Polls for the events that no change of state marks: a stall, a seed's host in trouble, and a full disk."""

from django.db import transaction

from crawladmin.crawls.events import announce
from crawladmin.crawls.host_trouble import announce_trouble, on_seed_hosts, origins_with_urls_waiting
from crawladmin.crawls.models import Crawl, Recipients, Visit
from crawladmin.crawls.schedule import crawls_that_may_fetch
from crawladmin.db import clock, disk
from crawladmin.reports.live.waiting import Cause, Waiting, waiting_of
from crawladmin.wording import duration

STALL_SECONDS = 15 * 60
TROUBLE_SECONDS = 3600  # between notifications for one crawl, since a list of seeds may be long
_ORIGINS_READ = 200


class StallMonitor:
    def __init__(self, only_crawl_id: int | None) -> None:
        self._only_crawl_id = only_crawl_id
        # For each crawl, a mark that changes with any progress, and when it was first seen.
        self._progress: dict[int, tuple[str, float]] = {}
        self._trouble_notified_at: dict[int, float] = {}

    def check(self) -> None:
        recipients = Recipients.get()
        if not recipients.channels:
            return
        crawl_ids = [pk for pk, _ in crawls_that_may_fetch() if self._only_crawl_id in (None, pk)]
        shortage = disk.shortage()
        if bool(shortage) != recipients.know_disk_is_full and (crawl_ids or not shortage):
            _note_disk(shortage)
        earlier, self._progress = self._progress, {}
        for crawl in [] if shortage else Crawl.objects.filter(pk__in=crawl_ids):
            self._check_stall(crawl, earlier.get(crawl.pk))
            self._check_trouble(crawl)

    def _check_trouble(self, crawl: Crawl) -> None:
        now = clock.now()
        notified_at = self._trouble_notified_at[crawl.pk] = min(
            self._trouble_notified_at.get(crawl.pk, 0), now
        )
        if crawl.waiting_since or now < notified_at + TROUBLE_SECONDS:
            return
        origins = origins_with_urls_waiting(crawl.pk).filter(backed_off=True, trouble_since__gt=notified_at)
        if any(on_seed_hosts(crawl, origins.order_by("failures")[:_ORIGINS_READ])):
            self._trouble_notified_at[crawl.pk] = now
            announce_trouble(crawl)

    def _check_stall(self, crawl: Crawl, earlier: tuple[str, float] | None) -> None:
        now = clock.now()
        last_visit = Visit.objects.filter(crawl=crawl).values_list("pk", flat=True).last()
        mark = f"stalled {crawl.pk} {crawl.state_changed_at.timestamp()} {last_visit}"
        if earlier is None or earlier[0] != mark or earlier[1] > now:
            self._progress[crawl.pk] = mark, now
        elif _is_stalled(waiting := waiting_of(crawl, now)):
            self._progress[crawl.pk] = earlier
            if now - earlier[1] >= STALL_SECONDS:
                reason = f"No page was fetched for {duration(now - earlier[1])}. {waiting}"
                announce(crawl.pk, "stalled", reason, mark)


def _is_stalled(waiting: Waiting) -> bool:
    """Waiting for a quota, a pause or a revisit is no stall."""
    causes = {group.cause for group in waiting.groups}
    could_fetch = bool(causes & {Cause.READY, Cause.ROBOTS})
    return could_fetch or (bool(causes) and causes <= {Cause.UNREACHABLE, Cause.BACKOFF})


def _note_disk(shortage: str | None) -> None:
    with transaction.atomic():
        outdated = Recipients.objects.filter(know_disk_is_full=not shortage)
        if outdated.update(know_disk_is_full=bool(shortage)) and shortage:
            for crawl_id in Crawl.running().values_list("pk", flat=True):
                announce(crawl_id, "paused", shortage)
