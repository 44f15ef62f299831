"""Writes one crawl's page index from the change log, or rebuilds it from the stored pages.

Writes are idempotent and the cursor advances only after tantivy commits. So a kill only repeats work.
"""

import shutil
import time

from crawladmin.crawls import change_log
from crawladmin.crawls.models import Url
from crawladmin.search.curation import successors
from crawladmin.search.index import schema, storage
from crawladmin.search.index.entries import entries_of
from crawladmin.search.index.storage import PAGES
from fetcher.outcomes import Outcome

PAGES_AT_ONCE = 200
COMMIT_SECONDS = 1.0
MAX_COMMIT_SECONDS = 10.0
_PAGES_FOR_EACH_SECOND = 100
_HEAP_BYTES = 200_000_000
_QUIET_SECONDS = 2.0


class PageWriter:
    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._folder = storage.pages_folder(crawl_id)
        indexed = Url.objects.filter(crawl_id=crawl_id, outcome=Outcome.INDEXED)
        self._indexed_ids = indexed.order_by("pk").values_list("pk", flat=True)
        manifest = storage.read_manifest(crawl_id, PAGES)
        position = change_log.position(crawl_id, change_log.INDEXER)
        if manifest is None or position is None or not storage.is_intact(self._folder):
            manifest, position = self._start_rebuild()
        self._position = position  # in the change log; ahead of the stored cursor until the next commit
        # A rebuild has yet to write the URLs whose ids lie between these.
        self._after, self._until = manifest["after"], manifest["until"]
        self._writer = schema.open_index(self._folder).writer(_HEAP_BYTES, num_threads=1)
        self.uncommitted_since = 0.0  # 0 while all is committed
        self._uncommitted_pages = 0
        self._wrote_at = 0.0

    @property
    def is_invalidated(self) -> bool:
        return not (storage.read_manifest(self._crawl_id, PAGES) and (self._folder / "meta.json").exists())

    def write_some(self) -> bool:
        """Returns whether there was anything to write."""
        is_rebuilding = self._after < self._until
        url_ids = self._next_changed() | (self._next_to_rebuild() if is_rebuilding else set())
        if not (url_ids or is_rebuilding):
            return False
        self.uncommitted_since = self.uncommitted_since or time.monotonic()
        for key, entries in entries_of(self._crawl_id, url_ids):
            self._writer.delete_documents_by_term("key", key)
            for entry in entries:
                self._writer.add_document(entry)
        self._uncommitted_pages += len(url_ids)
        self._wrote_at = time.monotonic()
        return True

    def is_commit_due(self, wrote: bool, expects_more: bool) -> bool:
        """Each commit makes a segment, and merging costs as much as indexing. So fast crawls make fewer."""
        now = time.monotonic()
        if not wrote and (not expects_more or now > self._wrote_at + _QUIET_SECONDS):
            return True
        interval = min(COMMIT_SECONDS + self._uncommitted_pages / _PAGES_FOR_EACH_SECOND, MAX_COMMIT_SECONDS)
        return now - self.uncommitted_since >= interval

    def commit(self) -> None:
        self._writer.commit()
        if not self.is_invalidated:
            storage.write_manifest(self._crawl_id, PAGES, after=self._after, until=self._until)
            change_log.advance(self._crawl_id, change_log.INDEXER, self._position)
        self.uncommitted_since, self._uncommitted_pages = 0.0, 0

    def close(self) -> None:
        self._writer.wait_merging_threads()

    def _next_changed(self) -> set[int]:
        entries = change_log.read(self._crawl_id, self._position, PAGES_AT_ONCE)
        self._position = max(entries, default=self._position)
        return set(entries.values())

    def _next_to_rebuild(self) -> set[int]:
        found = set(self._indexed_ids.filter(pk__gt=self._after, pk__lte=self._until)[:PAGES_AT_ONCE])
        self._after = max(found, default=self._until)
        return found

    def _start_rebuild(self) -> tuple[storage.Manifest, int]:
        storage.invalidate(self._crawl_id, PAGES)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        schema.create_index(self._folder)
        successors.follow_all(self._crawl_id)
        position = change_log.subscribe(self._crawl_id, change_log.INDEXER)
        manifest = {"after": 0, "until": self._indexed_ids.last() or 0}
        storage.write_manifest(self._crawl_id, PAGES, **manifest)
        return manifest, position
