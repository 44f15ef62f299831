"""What a refresh checked, what it found changed, and what it could not reach."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

from django.db.models import Count, F, Sum

from crawladmin.crawls.models import PAGE, Change, Freshness, Queue, RemovalHold, Url
from crawladmin.wording import counted
from fetcher.outcomes import Outcome
from fetcher.stored import from_stored


@dataclass(frozen=True, slots=True)
class RefreshReport:
    began_at: float
    is_over: bool
    checked: int = 0  # URLs that gave an answer of their own
    changed: int = 0
    minor: int = 0
    new: int = 0
    gone: int = 0
    unreached: int = 0
    refused: int = 0  # stored pages that robots.txt keeps out of the index

    @property
    def has_failed(self) -> bool:
        return bool(self.unreached) and not self.checked

    def __str__(self) -> str:
        if self.has_failed:
            unreached = counted(self.unreached, "URL")
            return f"The refresh failed: it checked nothing, and could not reach {unreached}."
        minor = f" ({counted(self.minor, 'minor edit')} besides)" if self.minor else ""
        unreached = f" It could not reach {self.unreached:,}." if self.unreached else ""
        refused = f" robots.txt keeps out {counted(self.refused, 'stored page')}." if self.refused else ""
        return (
            f"The refresh {'checked' if self.is_over else 'has checked'} {counted(self.checked, 'URL')}: "
            f"{self.changed:,} changed{minor}, {self.new:,} new, {self.gone:,} gone.{unreached}{refused}"
        )


def count_checked(crawl_id: int, fetched_before: list[float]) -> None:
    """Adds URLs that have just answered to the refresh's count, given when each was fetched before."""
    refreshing = Freshness.objects.filter(pk=crawl_id, is_refreshing=True)
    began_at = refreshing.values_list("refreshed_at", flat=True).first() if fetched_before else None
    if began_at and (count := sum(at < began_at for at in fetched_before)):
        refreshing.update(refresh_checked=F("refresh_checked") + count)


def refresh_report(crawl_id: int) -> RefreshReport | None:
    """Returns the report of the current refresh, or else of the last one."""
    freshness = Freshness.of(crawl_id)
    if not (freshness.is_refreshing and freshness.refreshed_at):
        return from_stored(RefreshReport, freshness.refresh_report) if freshness.refresh_report else None
    changes = Change.objects.filter(crawl_id=crawl_id, at__gte=freshness.refreshed_at)
    kinds = Counter(dict(changes.values_list("kind").annotate(count=Count("*")).order_by()))
    return RefreshReport(
        began_at=freshness.refreshed_at,
        is_over=False,
        checked=freshness.refresh_checked,
        unreached=_unreached(crawl_id),
        refused=Url.objects.filter(crawl_id=crawl_id, outcome=Outcome.ROBOTS, result=PAGE).count(),
        **{kind.value: kinds[kind.value] for kind in Change.Kind},
    )


def end_refresh(crawl_id: int) -> RefreshReport | None:
    """Call when nothing is left to fetch. Returns the report, if a refresh was going on."""
    if (report := refresh_report(crawl_id)) is None or report.is_over:
        return None
    final = replace(report, is_over=True)
    Freshness.set(crawl_id, is_refreshing=False, refresh_report=asdict(final))
    return final


def _unreached(crawl_id: int) -> int:
    """Counts revisits that wait on a host in trouble, have no attempts left, or whose removal is held."""
    in_trouble = Queue.objects.filter(origin__crawl_id=crawl_id, origin__failures__gt=0, size__gt=0)
    waiting = Url.objects.filter(queue__in=in_trouble.values("pk"), due_at__gt=0)
    failed = Url.objects.filter(crawl_id=crawl_id, attempts__gt=0, due_at=None)
    holds = RemovalHold.objects.filter(crawl_id=crawl_id, state=RemovalHold.State.HELD)
    return waiting.count() + failed.count() + holds.aggregate(held=Sum("size", default=0))["held"]
