"""The URL and page rows of one transaction: an identity map, which also tracks what has changed.

It uses plain SQL, since the ORM's cost for each row would be most of the time of storing a batch.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from crawladmin.crawls.models import Page, Url
from crawladmin.db import sql
from fetcher import urls

Before = dict[str, Any]
URLS = sql.table(Url)
PAGES = sql.table(Page, without=("links", "content", "body"))
_JUDGEMENT = ("filter_directives", "filter_verdict", "filter_reason", "fired")
_BLANK = URLS.new(due_at=0.0).__dict__


class RowCache:
    """Holds one object for each row, and remembers how the row was, so that only changes are written."""

    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._by_text: dict[str, Url] = {}
        self._by_id: dict[int, Url] = {}
        self._before: dict[str, Before] = {}
        self._pages: dict[int, Page] = {}
        self._pages_before: dict[int, Before] = {}

    def select(self, where: str, *params: Any) -> list[Url]:
        return self._register(URLS.select(where, *params))

    def load(self, rows: QuerySet[Url]) -> list[Url]:
        return self.by_ids(list(rows.values_list("pk", flat=True)))

    def by_ids(self, ids: Collection[int]) -> list[Url]:
        self._register(URLS.select_in("id IN ({})", [each for each in ids if each not in self._by_id]))
        return [self._by_id[each] for each in ids if each in self._by_id]

    def by_id(self, url_id: int | None) -> Url | None:
        return None if url_id is None else next(iter(self.by_ids([url_id])), None)

    def find_all(self, texts: Collection[str]) -> dict[str, Url]:
        missing = [text for text in texts if text not in self._by_text]
        self._register(URLS.select_in("crawl_id = %s AND url IN ({})", missing, self._crawl_id))
        return {text: self._by_text[text] for text in texts if text in self._by_text}

    def find(self, text: str) -> Url | None:
        return self.find_all([text]).get(text)

    def create(self, text: str, **values: Any) -> Url:
        """Adds a URL that waits for its first fetch. It has no id until a later transaction reads it."""
        url = URLS.new(crawl_id=self._crawl_id, url=text, host=urls.split(text).host, due_at=0.0, **values)
        self._by_text[text] = url
        return url

    def page(self, url: Url) -> Page:
        if url.pk not in self._pages:
            self.load_pages([url])
        return self._pages[url.pk]

    def load_pages(self, stored: Iterable[Url]) -> None:
        missing = [url.pk for url in stored if url.is_stored and url.pk not in self._pages]
        for page in PAGES.select_in("url_id IN ({})", missing):
            self.cache_page(page)

    def cache_page(self, page: Page) -> None:
        self._pages[page.url_id] = page
        self._pages_before[page.url_id] = page.__dict__.copy()

    def before(self, url: Url) -> Before | None:
        return self._before.get(url.url)

    def loaded(self) -> list[Url]:
        return list(self._by_text.values())

    def changes(self) -> Iterator[tuple[Before | None, Url]]:
        """Yields each changed URL with its values as loaded, or None if it is new."""
        for text, url in self._by_text.items():
            before = self._before.get(text)
            if before != url.__dict__:
                yield before, url

    def write(self, changes: list[tuple[Before | None, Url]]) -> None:
        # A statement rewrites the index of each column that it sets, so it names only those that changed.
        by_columns: dict[tuple[str, ...], list[Url]] = {}
        for before, url in changes:
            if before is not None:
                by_columns.setdefault(tuple(_difference(before, url)), []).append(url)
        for columns, changed in by_columns.items():
            URLS.update(changed, columns)
        URLS.insert([url for before, url in changes if before is None])
        PAGES.update(self._changed_pages(), _JUDGEMENT)

    def clear(self) -> None:
        self._by_text, self._by_id, self._before, self._pages, self._pages_before = {}, {}, {}, {}, {}

    def _changed_pages(self) -> list[Page]:
        return [page for url_id, page in self._pages.items() if page.__dict__ != self._pages_before[url_id]]

    def _register(self, found: list[Url]) -> list[Url]:
        for url in found:
            if url.url not in self._by_text:
                self._by_text[url.url] = self._by_id[url.pk] = url
                self._before[url.url] = url.__dict__.copy()
        return [self._by_text[url.url] for url in found]


class DraftRowCache(RowCache):
    """For previews, and never written. `clear()` keeps the changes, and applies them to later reads."""

    def __init__(self, crawl_id: int) -> None:
        super().__init__(crawl_id)
        self._url_drafts: dict[str, Before] = {}
        self._new_urls: set[str] = set()
        self._page_drafts: dict[int, Before] = {}

    def find_all(self, texts: Collection[str]) -> dict[str, Url]:
        for text in self._new_urls.intersection(texts).difference(self._by_text):
            self.create(text).__dict__.update(self._url_drafts[text])
        return super().find_all(texts)

    def cache_page(self, page: Page) -> None:
        super().cache_page(page)
        page.__dict__.update(self._page_drafts.get(page.url_id, ()))

    def clear(self) -> None:
        for text, url in self._by_text.items():
            if text not in self._before:
                self._new_urls.add(text)
            self._url_drafts.pop(text, None)
            if (before := self._before.get(text, _BLANK)) != url.__dict__:
                self._url_drafts[text] = _difference(before, url)
        for url_id, page in self._pages.items():
            self._page_drafts.pop(url_id, None)
            if page.__dict__ != self._pages_before[url_id]:
                self._page_drafts[url_id] = _difference(self._pages_before[url_id], page)
        super().clear()

    def drafted(self) -> list[str]:
        """The URLs that were changed or made, as of the last `clear()`."""
        return list(self._url_drafts)

    def _register(self, found: list[Url]) -> list[Url]:
        fresh = [url for url in found if url.url not in self._by_text]
        registered = super()._register(found)
        for url in fresh:
            url.__dict__.update(self._url_drafts.get(url.url, ()))
        return registered


def _difference(before: Before, row: Url | Page) -> Before:
    values = row.__dict__
    return {
        column: values[column]
        for column, old in before.items()
        if values[column] != old and column != "_state"
    }
