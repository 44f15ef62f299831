"""What a crawl has learned by fetching, read from the database as the judge asks for it."""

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

ORIGINS = sql.table(Origin, without=("robots_text",))


class CrawlKnowledge(Knowledge):
    def __init__(self, crawl: Crawl, rules: CrawlRules, book: RowCache) -> None:
        self._crawl = crawl
        self._rules = rules
        self._book = book
        self._origins: dict[str, Origin | None] = {}
        self._permissions: dict[str, Permission] = {}
        self._stored_pages: dict[str, int] = {}
        self.new_pages: Counter[str] = Counter()  # by host, not yet in the tallies

    def origin(self, root: str) -> Origin | None:
        if root not in self._origins:
            self._load({root})
        return self._origins[root]

    def load_origins_of(self, texts: Iterable[str]) -> None:
        """In one query, for URLs that are about to be judged."""
        self._load({urls.split(text).origin for text in texts}.difference(self._origins))

    def _load(self, roots: set[str]) -> None:
        found = ORIGINS.select_in("crawl_id = %s AND root IN ({})", roots, self._crawl.pk)
        self._origins |= dict.fromkeys(roots) | {origin.root: origin for origin in found}

    def origin_by_id(self, origin_id: int) -> Origin:
        (origin,) = ORIGINS.select("id = %s", origin_id)
        self._origins[origin.root] = origin = self._origins.get(origin.root) or origin
        return origin

    def forget_origin(self, root: str) -> None:
        self._origins.pop(root, None)
        self._permissions.pop(root, None)

    def permission(self, origin: str) -> Permission:
        if origin not in self._permissions:
            row = self.origin(origin)
            self._permissions[origin] = (
                Permission(robots_of(row), row.turned_away, row.private_address, row.gone)
                if row
                else Permission()
            )
        return self._permissions[origin]

    def pages_fetched(self, host: str = "") -> int:
        if host not in self._stored_pages:
            statement = "SELECT count FROM crawls_tally WHERE crawl_id = %s AND host = %s AND name = %s"
            found = sql.rows(statement, self._crawl.pk, host, Tally.PAGES)
            self._stored_pages[host] = found[0][0] if found else 0
        return self._stored_pages[host] + self.new_pages[host]

    def original_of(self, facts: UrlFacts) -> str | None:
        origin = self.mirrors.get(facts.parts.origin)
        if origin is None or self._rules.not_mirrors.first_match(facts.url):
            return None
        original = origin + facts.parts.target
        twin = self._book.find(original)
        return None if twin and _is_dead_end(twin) else original

    def stranded_copies(self, url: Url) -> list[Url]:
        """URLs on mirrors that were refused in favour of this one, if it has come to nothing."""
        if not self.mirrors or not _is_dead_end(url):
            return []
        origin, _, target = urls.split(url.url)
        copies = [copy + target for copy, original in self.mirrors.items() if original == origin]
        return [copy for copy in self._book.find_all(copies).values() if copy.verdict == Outcome.DUPLICATE]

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
    """What an original lacks or may not give is no copy, and must not be lost."""
    if url.result == Outcome.REDIRECT and not url.redirect_to.startswith(f"{urls.split(url.url).origin}/"):
        return True
    if url.result == PAGE and url.page_verdict:
        return True
    return url.result in (Outcome.GONE, Outcome.FAILED) or url.verdict not in ("", Outcome.DUPLICATE)


def robots_of(origin: Origin) -> Robots | None:
    return _robots(origin.pk, origin.robots_digest) if origin.robots_digest else None


@lru_cache(maxsize=4000)
def _robots(origin_id: int, digest: str) -> Robots:
    return Robots(sql.rows("SELECT robots_text FROM crawls_origin WHERE id = %s", origin_id)[0][0])


@lru_cache(maxsize=32)
def _findings(crawl_id: int, *version: object) -> tuple[dict[str, str], dict[str, str]]:
    return (
        dict(Mirror.objects.filter(crawl_id=crawl_id, confirmed=True).values_list("copy", "original")),
        dict(Trap.objects.filter(crawl_id=crawl_id, confirmed=True).values_list("pattern", "kind")),
    )
