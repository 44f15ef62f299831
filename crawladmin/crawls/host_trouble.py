"""Which hosts are in trouble, what they answer and when they are tried next, for every interface."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet, Sum

from crawladmin.crawls.events import announce
from crawladmin.crawls.models import Crawl, Host, Origin, Queue
from crawladmin.crawls.refresh_report import refresh_report
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock
from crawladmin.wording import counted, duration, time_of_day

HOSTS_NAMED = 20
_SOON_SECONDS = 90


@dataclass(frozen=True, slots=True)
class HostTrouble:
    host: str
    root: str
    answer: str
    since: float
    next_try_at: float
    waiting: int  # URLs
    is_gone: bool  # the grace period is over, and its pages have left the index

    @property
    def next_try(self) -> str:
        seconds = self.next_try_at - clock.now()
        if seconds > _SOON_SECONDS:
            return f"at {time_of_day(self.next_try_at)}"
        return f"in {duration(seconds)}, at {time_of_day(self.next_try_at)}" if seconds >= 1 else "now"

    @property
    def consequences(self) -> str:
        pages = "Its pages have left the index" if self.is_gone else "Any stored pages are kept"
        wait = "waits" if self.waiting == 1 else "wait"
        return f"{pages}, and {counted(self.waiting, 'URL')} {wait}." if self.waiting else f"{pages}."

    def __str__(self) -> str:
        return (
            f"{self.root} is in trouble: {self.answer}. {self.consequences} It is tried next {self.next_try}."
        )


def origins_in_trouble(crawl_id: int) -> QuerySet[Origin]:
    return Origin.objects.filter(crawl_id=crawl_id, failures__gt=0).defer("robots_text")


def origins_with_urls_waiting(crawl_id: int) -> QuerySet[Origin]:
    filled = Queue.objects.filter(origin=OuterRef("pk"), size__gt=0)
    return origins_in_trouble(crawl_id).filter(Exists(filled))


def troubles_of(origins: list[Origin]) -> list[HostTrouble]:
    if not origins:
        return []
    queues = Queue.objects.filter(origin__in=origins)
    waiting = dict(queues.values_list("origin_id").annotate(Sum("size")).order_by())
    hosts = Host.objects.filter(name__in={origin.host for origin in origins})
    paused_until = dict(hosts.values_list("name", "next_at"))
    return [
        HostTrouble(
            origin.host,
            origin.root,
            origin.failure,
            origin.trouble_since or origin.retry_at,
            max(origin.retry_at, paused_until.get(origin.host, 0)),
            waiting.get(origin.pk, 0),
            bool(origin.gone),
        )
        for origin in origins
    ]


def on_seed_hosts(crawl: Crawl, origins: Iterable[Origin]) -> Iterator[Origin]:
    scope = rules_of(crawl).urls.scope
    return (origin for origin in origins if scope.is_seed_host(origin.host))


def trouble_lines(crawl: Crawl, origins: QuerySet[Origin]) -> list[str]:
    """Describes the first few origins, a line each: the seeds' hosts first, and then the latest trouble."""
    is_seed_host = rules_of(crawl).urls.scope.is_seed_host
    latest_first = origins.order_by("-trouble_since").values_list("pk", "host")
    ids = [pk for pk, _ in sorted(latest_first, key=lambda row: not is_seed_host(row[1]))]
    named = origins.in_bulk(ids[:HOSTS_NAMED])
    lines = list(map(str, troubles_of([named[pk] for pk in ids[:HOSTS_NAMED] if pk in named])))
    if len(ids) > HOSTS_NAMED:
        lines.append(f"{counted(len(ids) - HOSTS_NAMED, 'more host')} in trouble.")
    return lines


def announce_trouble(crawl: Crawl) -> None:
    """Notifies once for each new trouble, and again for each refresh that meets it."""
    origins = origins_with_urls_waiting(crawl.pk).filter(backed_off=True)
    if (latest := origins.order_by("-trouble_since").first()) is None:
        return
    report = refresh_report(crawl.pk)
    refresh = report if report and not report.is_over else None
    lines = trouble_lines(crawl, origins) + ([str(refresh)] if refresh else [])
    key = f"trouble {latest.pk} {latest.trouble_since} {refresh and refresh.began_at}"
    announce(crawl.pk, "trouble", " ".join(lines), key)
