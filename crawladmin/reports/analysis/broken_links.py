"""Links that lead nowhere, and the stored pages that hold them."""

from array import array
from dataclasses import dataclass, field

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Origin, Url
from crawladmin.reports.analysis.scan import UrlRow, scan_urls
from crawladmin.reports.analysis.tables import MAX_ROWS, ReportTable, Row
from crawladmin.wording import GROUPS
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english

HOLDERS_KEPT = 20
_REDIRECT_ROUNDS = 5


@dataclass(slots=True)
class _Broken:
    url_id: int
    reason: str
    redirects_to: str = ""
    pages: int = 0
    holders: array[int] = field(default_factory=lambda: array("q"))


def reasons_unreachable(crawl_id: int) -> dict[str, str]:
    """Returns why each unreachable origin fails. Its URLs stay queued, so no outcome shows that."""
    failing = Origin.objects.filter(crawl_id=crawl_id, failures__gt=0, backed_off=True)
    return {
        root: f"its host cannot be reached: {why}" for root, why in failing.values_list("root", "failure")
    }


class BrokenLinks:
    def __init__(self, unreachable: dict[str, str]) -> None:
        self._unreachable = unreachable
        self._by_url: dict[str, _Broken] = {}
        self.is_complete = True

    def __bool__(self) -> bool:
        return bool(self._by_url)

    def add_urls(self, found: list[UrlRow]) -> None:
        errors, unreachable = set(GROUPS["errors"]), self._unreachable
        for url in found:
            is_waiting = unreachable and url.outcome == Outcome.QUEUED
            if url.outcome in errors:
                self._add(url.url, _Broken(url.id, in_english(url.result_reason)))
            elif is_waiting and (why := unreachable.get(urls.split(url.url).origin)):
                self._add(url.url, _Broken(url.id, why))

    def add_redirects(self, crawl_id: int) -> Steps:
        """A link that redirects to a broken URL is broken too."""
        known = 0
        for _ in range(_REDIRECT_ROUNDS):
            if known == len(self._by_url):
                return
            known = len(self._by_url)
            for found in scan_urls(crawl_id, [Outcome.REDIRECT]):
                for url in found:
                    if url.url not in self._by_url and (end := self._by_url.get(url.redirect_to)):
                        self._add(url.url, _Broken(url.id, end.reason, end.redirects_to or url.redirect_to))
                yield

    def add_page(self, url_id: int, targets: list[str]) -> None:
        for target in self._by_url.keys() & targets:
            broken = self._by_url[target]
            broken.pages += 1
            if broken.pages <= HOLDERS_KEPT:
                broken.holders.append(url_id)

    def table(self) -> ReportTable:
        linked = sorted((-each.pages, url) for url, each in self._by_url.items() if each.pages)
        return ReportTable("broken-links", (self._row(url) for _, url in linked), len(linked))

    def _add(self, url: str, broken: _Broken) -> None:
        if len(self._by_url) < MAX_ROWS:
            self._by_url[url] = broken
        else:
            self.is_complete = False

    def _row(self, url: str) -> Row:
        broken = self._by_url[url]
        plain = {name: getattr(broken, name) for name in ("url_id", "reason", "redirects_to", "pages")}
        return {"name": url, **plain, "holders": broken.holders.tolist()}


def name_holders(rows: list[Row]) -> None:
    """Adds the URLs of the pages that hold each link. A report stores only their ids, to stay small."""
    ids = {pk for row in rows for pk in row["holders"]}
    texts = dict(Url.objects.filter(pk__in=ids).values_list("pk", "url"))
    for row in rows:
        row["holders"] = [{"url_id": pk, "url": texts[pk]} for pk in row["holders"] if pk in texts]
