"""Reading the frontier. Within one transaction a URL is always the same object, with its pending changes."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress

from django.db.models import QuerySet

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Crawl, Origin, Page, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.frontier.evaluator import Evaluator, facts_of
from crawladmin.frontier.row_cache import Before
from fetcher.documents.document import Document
from fetcher.rules.judge import Knowledge, judge_url


class FrontierView:
    def __init__(self, crawl: Crawl, proposed: CrawlRules | None = None) -> None:
        self._evaluator = Evaluator(crawl, proposed)
        self._rows = self._evaluator.rows
        self.crawl, self.rules, self.now = crawl, self._evaluator.rules, self._evaluator.now
        self.knowledge: Knowledge = self._evaluator.knowledge

    def by_id(self, url_id: int | None) -> Url | None:
        return self._rows.by_id(url_id)

    def by_ids(self, ids: Collection[int]) -> list[Url]:
        return self._rows.by_ids(ids)

    def find(self, text: str) -> Url | None:
        return self._rows.find(text)

    def find_all(self, texts: Collection[str]) -> dict[str, Url]:
        return self._rows.find_all(texts)

    def load(self, rows: QuerySet[Url]) -> list[Url]:
        """The query selects by what is stored, which may be behind this transaction."""
        return self._rows.load(rows)

    def next_in_queue(self, queue_id: int, due_by: float, count: int, *, timed: bool = False) -> list[Url]:
        """First fetches are due at 0. With `timed`, only the revisits and retries behind them count."""
        where = "queue_id = %s AND due_at <= %s ORDER BY due_at, priority, id LIMIT %s"
        return self._rows.select(f"due_at > 0 AND {where}" if timed else where, queue_id, due_by, count)

    def as_loaded(self, url: Url) -> Before:
        """Returns the URL's columns as they were before this transaction, or nothing if it is new."""
        return self._rows.before(url) or {}

    def page(self, url: Url) -> Page:
        return self._rows.page(url)

    def load_pages(self, found: Iterable[Url]) -> None:
        """Reads their pages in one query, ahead of `page()`."""
        self._rows.load_pages(found)

    def documents_of(self, url_ids: list[int]) -> dict[int, Document]:
        return self._evaluator.documents_of(url_ids)

    def origin(self, root: str) -> Origin | None:
        return self._evaluator.knowledge.origin(root)

    def origin_by_id(self, origin_id: int) -> Origin:
        return self._evaluator.knowledge.origin_by_id(origin_id)

    def allows(self, url: Url) -> bool:
        return judge_url(facts_of(url), self.rules.urls, self.knowledge) is None

    def is_at_page_limit(self, host: str, added: Counter[str] | None = None) -> bool:
        return self._evaluator.knowledge.is_at_page_limit(host, added)

    def followed_from(self, url: Url) -> str:
        return self._evaluator.followed_from(url)

    def find_parents(self, sources: list[Url], wanted: set[str], parents: dict[str, int]) -> None:
        """Adds to `parents`, for each wanted URL, the id of a source whose followed links lead to it."""
        self.load_pages(sources)
        for source in sources:
            if not (followed := self.followed_from(source)):
                continue
            targets = [source.redirect_to]
            if source.is_stored:
                stored = stored_pages.links_of(source.pk)
                if wanted.isdisjoint(stored.targets):
                    continue
                targets = list(compress(stored.targets, (kind in followed for kind in stored.kinds)))
            for target in wanted.intersection(targets):
                parents.setdefault(target, source.pk)
