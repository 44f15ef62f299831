"""What a crawl has learned by fetching, read on demand: robots.txt, page counts, traps, mirrors.

Plain SQL here runs for each origin in each batch.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from crawladmin.crawls.models import PAGE, Crawl, Mirror, Origin, Tally, Trap, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.db import sql
from crawladmin.frontier.row_cache import RowCache
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.rules.judge import Knowledge, Permission, UrlFacts
from fetcher.rules.robots import Robots

_ORIGINS = sql.table(Origin, without=("robots_text",))


class CrawlKnowledge(Knowledge):
    def __init__(self, crawl: Crawl, rules: CrawlRules, rows: RowCache) -> None:
        self._crawl = crawl
        self._rules = rules
        self._rows = rows
        self._origins: dict[str, Origin | None] = {}
        self._permissions: dict[str, Permission] = {}
        self._stored_pages: dict[str, int] = {}
        self.new_pages: Counter[str] = Counter()  # by host, not yet in the tallies

    def origin(self, root: str) -> Origin | None:
        if root not in self._origins:
            self._load({root})
        return self._origins[root]

    def load_origins_of(self, texts: Iterable[str]) -> None:
        """Reads in one query the origins of URLs that are about to be judged."""
        self._load({urls.split(text).origin for text in texts}.difference(self._origins))

    def _load(self, roots: set[str]) -> None:
        found = _ORIGINS.select_in("crawl_id = %s AND root IN ({})", roots, self._crawl.pk)
        self._origins |= dict.fromkeys(roots) | {origin.root: origin for origin in found}

    def origin_by_id(self, origin_id: int) -> Origin:
        (origin,) = _ORIGINS.select("id = %s", origin_id)
        self._origins[origin.root] = origin = self._origins.get(origin.root) or origin
        return origin

    def forget_origin(self, root: str) -> None:
        self._origins.pop(root, None)
        self._permissions.pop(root, None)

    def permission(self, origin: str) -> Permission:
        if origin not in self._permissions:
            row = self.origin(origin)
            self._permissions[origin] = (
                Permission(_robots_of(row), row.turned_away, row.private_address, row.gone)
                if row
                else Permission()
            )
        return self._permissions[origin]

    def pages_fetched(self, host: str = "") -> int:
        if host not in self._stored_pages:
            self._stored_pages[host] = Tally.of(self._crawl.pk, host).get(Tally.PAGES, 0)
        return self._stored_pages[host] + self.new_pages[host]

    def is_at_page_limit(self, host: str, added: Counter[str] | None = None) -> bool:
        """Whether the crawl or the host is full. `added` has further pages by host, and under "" in all."""
        settings, added = self._rules.settings, added or Counter()
        limits = {Tally.WHOLE_CRAWL: settings.max_pages, host: settings.max_pages_per_host}
        return any(limit and self.pages_fetched(key) + added[key] >= limit for key, limit in limits.items())

    def original_of(self, facts: UrlFacts) -> str | None:
        origin = self.mirrors.get(facts.parts.origin)
        if origin is None or self._rules.not_mirrors.first_match(facts.url):
            return None
        original = origin + facts.parts.target
        twin = self._rows.find(original)
        return None if twin and _is_dead_end(twin) else original

    def stranded_copies(self, url: Url) -> list[Url]:
        """Returns the copies on mirrors that were refused in favour of this URL, if it gave no page."""
        if not self.mirrors or not _is_dead_end(url):
            return []
        origin, _, target = urls.split(url.url)
        copies = [copy + target for copy, original in self.mirrors.items() if original == origin]
        return [copy for copy in self._rows.find_all(copies).values() if copy.verdict == Outcome.DUPLICATE]

    def trap_kind(self, pattern: str) -> str | None:
        return self.traps.get(pattern)

    @property
    def mirrors(self) -> dict[str, str]:
        """Each mirror's origin, with its original's."""
        return _findings(self._crawl.pk, self._crawl.created_at, self._crawl.findings_version)[0]

    @property
    def traps(self) -> dict[str, str]:
        return _findings(self._crawl.pk, self._crawl.created_at, self._crawl.findings_version)[1]


def _is_dead_end(url: Url) -> bool:
    """Whether the original gives no page to index, so that its mirror's copy must be fetched."""
    if url.result == Outcome.REDIRECT and not url.redirect_to.startswith(f"{urls.split(url.url).origin}/"):
        return True
    if url.result == PAGE and url.page_verdict:
        return True
    return url.result in (Outcome.GONE, Outcome.FAILED) or url.verdict not in ("", Outcome.DUPLICATE)


def _robots_of(origin: Origin) -> Robots | None:
    return _robots(origin.pk, origin.robots_digest) if origin.robots_digest else None


@lru_cache(maxsize=4000)
def _robots(origin_id: int, digest: str) -> Robots:
    return Robots(Origin.objects.values_list("robots_text", flat=True).get(pk=origin_id))


@lru_cache(maxsize=32)
def _findings(crawl_id: int, *version: object) -> tuple[dict[str, str], dict[str, str]]:
    return (
        dict(Mirror.objects.filter(crawl_id=crawl_id, confirmed=True).values_list("copy", "original")),
        dict(Trap.objects.filter(crawl_id=crawl_id, confirmed=True).values_list("pattern", "kind")),
    )
