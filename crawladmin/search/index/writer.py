"""Keeps one crawl's page index in step with the database.

Writing a URL's entry again does no harm. So progress is recorded only after tantivy has committed, and a kill
at any moment only repeats work.
"""

import shutil
import time

from django.db import transaction

from crawladmin.crawls.models import IndexChange
from crawladmin.db import sql
from crawladmin.search.curation import successors
from crawladmin.search.index import schema, storage
from crawladmin.search.index.entries import entries_of
from crawladmin.search.index.storage import PAGES

PAGES_AT_ONCE = 200
_HEAP_BYTES = 200_000_000
_QUIET_SECONDS = 2.0
_CHANGES = "SELECT id, url_id FROM crawls_indexchange WHERE crawl_id = %s AND id > %s ORDER BY id LIMIT %s"
_INDEXED = "SELECT id FROM crawls_url WHERE crawl_id = %s AND outcome = 'indexed'"


class PageWriter:
    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._folder = storage.folder_of(crawl_id) / PAGES
        note = storage.read_note(crawl_id, PAGES)
        if note is None or not storage.is_intact(self._folder):
            note = self._start_anew()
        # A rebuild has yet to write the URLs whose ids lie between these.
        self._after, self._until = note["after"], note["until"]
        self._writer = schema.open_index(self._folder).writer(_HEAP_BYTES, num_threads=1)
        self._change_ids: list[int] = []
        self.uncommitted_since: float | None = None
        self.uncommitted_pages = 0
        self._wrote_at = 0.0

    @property
    def is_quiet(self) -> bool:
        return time.monotonic() > self._wrote_at + _QUIET_SECONDS

    @property
    def is_condemned(self) -> bool:
        return storage.read_note(self._crawl_id, PAGES) is None or not (self._folder / "meta.json").exists()

    def write_some(self) -> bool:
        """Gives whether there was anything to write."""
        is_rebuilding = self._after < self._until
        url_ids = self._next_changed() | (self._next_to_rebuild() if is_rebuilding else set())
        if not (url_ids or is_rebuilding):
            return False
        self.uncommitted_since = self.uncommitted_since or time.monotonic()
        for key, entries in entries_of(self._crawl_id, url_ids):
            self._writer.delete_documents_by_term("key", key)
            for entry in entries:
                self._writer.add_document(entry)
        self.uncommitted_pages += len(url_ids)
        self._wrote_at = time.monotonic()
        return True

    def commit(self) -> None:
        self._writer.commit()
        if not self.is_condemned:
            storage.write_note(self._crawl_id, PAGES, after=self._after, until=self._until)
            _forget_changes(self._change_ids)
        self._change_ids, self.uncommitted_since, self.uncommitted_pages = [], None, 0

    def close(self) -> None:
        self._writer.wait_merging_threads()

    def _next_changed(self) -> set[int]:
        # Ids need not be in commit order. One that is passed over here is found after the next commit.
        last_id = self._change_ids[-1] if self._change_ids else 0
        changes = sql.rows(_CHANGES, self._crawl_id, last_id, PAGES_AT_ONCE)
        self._change_ids += [change_id for change_id, _ in changes]
        return {url_id for _, url_id in changes}

    def _next_to_rebuild(self) -> set[int]:
        statement = f"{_INDEXED} AND id > %s AND id <= %s ORDER BY id LIMIT %s"
        found = {pk for (pk,) in sql.rows(statement, self._crawl_id, self._after, self._until, PAGES_AT_ONCE)}
        self._after = max(found, default=self._until)
        return found

    def _start_anew(self) -> storage.Note:
        storage.condemn(self._crawl_id, PAGES)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        schema.create_index(self._folder)
        successors.follow_all(self._crawl_id)
        # The rebuild covers every change made before it.
        while changes := sql.rows(_CHANGES, self._crawl_id, 0, 5000):
            _forget_changes([change_id for change_id, _ in changes])
        last = sql.rows(f"{_INDEXED} ORDER BY id DESC LIMIT 1", self._crawl_id)
        note = {"after": 0, "until": last[0][0] if last else 0}
        storage.write_note(self._crawl_id, PAGES, **note)
        return note


def _forget_changes(change_ids: list[int]) -> None:
    if change_ids:
        with transaction.atomic():
            sql.table(IndexChange).delete(change_ids)
