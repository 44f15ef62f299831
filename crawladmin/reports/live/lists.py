"""Keyset pagination, and lists of URLs by it. A page costs the same however deep it lies in a big crawl."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import Q

from crawladmin.crawls.models import Url
from crawladmin.crawls.reasons import with_reasons
from crawladmin.db import sql
from fetcher import urls
from fetcher.outcomes import Outcome

PAGE_SIZE = 50
SCAN_LIMIT = 10_000  # rows read for one page, when a prefix is combined with other filters
_PAST_ANY_URL = "\x7f"
_BRIEF_ROWS = Url.objects.values_list("pk", "url", "host", "outcome")


@dataclass(frozen=True, slots=True)
class Paged[T]:
    rows: list[T]
    after: str = ""  # gives the next page; empty on the last


@dataclass(frozen=True, slots=True)
class UrlFilter:
    host: str = ""
    outcomes: tuple[str, ...] = ()
    prefix: str = ""  # as typed; with no scheme it stands for both

    def admits(self, host: str, outcome: str) -> bool:
        return self.host in ("", host) and (not self.outcomes or outcome in self.outcomes)

    @property
    def starts(self) -> tuple[str, ...]:
        """How the matching URLs start, in their own spelling and order."""
        scheme, _, rest = self.prefix.partition("://") if "://" in self.prefix else ("", "", self.prefix)
        host, slash, target = rest.partition("/")
        spelled = spelled_host(host) + slash + urls.respell(target)
        return tuple(f"{each}://{spelled}" for each in ([scheme.lower()] if scheme else ["http", "https"]))


def spelled_host(typed: str) -> str:
    """Spells a host as it is stored: in lower case, and Punycode for other scripts."""
    url = None if typed.isascii() else urls.normalize(f"http://{typed}/")
    return urls.split(url).host if url else typed.lower()


def paged[T](rows: Sequence[T], key: Callable[[T], object], size: int = PAGE_SIZE) -> Paged[T]:
    """Makes a page of the rows. Pass one more than it holds, to show that another page follows."""
    return Paged(list(rows[:size]), str(key(rows[size - 1])) if len(rows) > size else "")


def number_in(cursor: str) -> int:
    """Reads a cursor as a number. A malformed one counts as 0, which gives the first page."""
    return int(cursor) if cursor.isdecimal() and len(cursor) <= 18 else 0


def list_urls(crawl_id: int, wanted: UrlFilter, after: str = "", size: int = PAGE_SIZE) -> Paged[Url]:
    """Lists URLs in the order found if filtered by host or outcome alone, and otherwise by spelling."""
    if wanted.prefix or not (wanted.host or wanted.outcomes):
        ids = _by_spelling(crawl_id, wanted, after, size)
    else:
        ids = _by_outcome(crawl_id, wanted, number_in(after), size)
    return Paged(urls_by_id(ids.rows), ids.after)


def list_among(ids: list[int], wanted: UrlFilter, after: str = "", size: int = PAGE_SIZE) -> Paged[Url]:
    """Lists the hits of a search that pass the filter, in the order given."""
    found = (row for chunk in sql.chunks(ids) for row in _BRIEF_ROWS.filter(pk__in=chunk))
    starts = wanted.starts
    passing = {
        pk for pk, url, host, outcome in found if wanted.admits(host, outcome) and url.startswith(starts)
    }
    start = number_in(after)
    page = paged([pk for pk in ids if pk in passing][start:], lambda _: start + size, size)
    return Paged(urls_by_id(page.rows), page.after)


def urls_by_id(ids: list[int]) -> list[Url]:
    found = with_reasons(Url.objects.all()).in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def urls_by_text(crawl_id: int, texts: Sequence[str]) -> dict[str, Url]:
    return {url.url: url for url in with_reasons(Url.objects.filter(crawl_id=crawl_id, url__in=texts))}


def _by_outcome(crawl_id: int, wanted: UrlFilter, after: int, size: int) -> Paged[int]:
    """Merges the start of each outcome's range of the index. The ORM would treble a page's cost."""
    host_test, host = ("AND host = %s", [wanted.host]) if wanted.host else ("", [])
    outcomes = [str(outcome) for outcome in wanted.outcomes or Outcome]
    ranges = " UNION ALL ".join(
        f"SELECT id FROM (SELECT id FROM crawls_url WHERE crawl_id = %s {host_test} AND outcome = %s "
        f"AND id > %s ORDER BY id LIMIT %s) range_{number}"
        for number in range(len(outcomes))
    )
    params = [value for outcome in outcomes for value in (crawl_id, *host, outcome, after, size + 1)]
    return paged(sorted(pk for (pk,) in sql.rows(ranges, *params)), str, size)


def _by_spelling(crawl_id: int, wanted: UrlFilter, after: str, size: int) -> Paged[int]:
    limit = SCAN_LIMIT if wanted.host or wanted.outcomes else size + 1
    seen: list[tuple[int, str, str, str]] = []
    for start in wanted.starts:
        onward = Q(url__gt=after) if after >= start else Q(url__gte=start)
        rows = _BRIEF_ROWS.filter(onward, crawl_id=crawl_id, url__lt=start + _PAST_ANY_URL)
        seen += rows.order_by("url")[: limit - len(seen)]
    page = paged([row for row in seen if wanted.admits(row[2], row[3])], lambda row: row[1], size)
    return Paged([row[0] for row in page.rows], page.after or (seen[-1][1] if len(seen) == limit else ""))
