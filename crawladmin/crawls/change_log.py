"""The log of URLs whose page entered, changed in or left the index. Each reader follows it by its own cursor.

Delivery is at least once: a reader advances only after it has made its work durable. An entry only names a
URL, and the reader looks up that URL's present state, so reading an entry twice does no harm.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Max, Min

from crawladmin.crawls.models import ChangeLogCursor, ChangeLogEntry
from crawladmin.db import sql
from crawladmin.db.concurrency import lock_crawl

INDEXER = "indexer"
PRUNED_AT_ONCE = 5000
_ENTRIES = sql.table(ChangeLogEntry)  # a row for each fetched page


def append(crawl_id: int, url_ids: Collection[int]) -> None:
    if not url_ids:
        return
    with transaction.atomic(savepoint=False):
        # PostgreSQL gives out ids before commit. Without the lock, a cursor could pass an uncommitted entry.
        lock_crawl(crawl_id)
        entries = [_ENTRIES.new(crawl_id=crawl_id, url_id=url_id) for url_id in sorted(url_ids)]
        _ENTRIES.insert(entries)


def position(crawl_id: int, reader: str) -> int | None:
    """Returns the id of the last entry that the reader is done with, or None if it has not subscribed."""
    cursor = ChangeLogCursor.objects.filter(crawl_id=crawl_id, reader=reader).first()
    return cursor.position if cursor else None


def subscribe(crawl_id: int, reader: str) -> int:
    """Puts the cursor at the end of the log, and returns it. The reader must then read every stored page."""
    end = ChangeLogEntry.objects.filter(crawl_id=crawl_id).aggregate(end=Max("pk", default=0))["end"]
    ChangeLogCursor.objects.update_or_create(crawl_id=crawl_id, reader=reader, defaults={"position": end})
    _prune(crawl_id)
    return end


def read(crawl_id: int, after: int, limit: int) -> dict[int, int]:
    """Returns the URL id of each of the next entries, by the entry's id."""
    # Plain SQL, since readers poll it.
    entries = "SELECT id, url_id FROM crawls_changelogentry WHERE crawl_id = %s AND id > %s"
    return dict(sql.rows(f"{entries} ORDER BY id LIMIT %s", crawl_id, after, limit))


def advance(crawl_id: int, reader: str, to: int) -> None:
    if ChangeLogCursor.objects.filter(crawl_id=crawl_id, reader=reader, position__lt=to).update(position=to):
        _prune(crawl_id)


def crawls_behind(reader: str) -> set[int]:
    """Returns the ids of the crawls that have entries after the reader's cursor."""
    # SQL, since this is polled and the ORM's subqueries take 2 ms to build. BETWEEN and the ordering keep
    # PostgreSQL on the index by crawl, where `=` lets it scan another crawl's backlog.
    statement = (
        "SELECT id FROM crawls_crawl c WHERE (SELECT id FROM crawls_changelogentry "
        "WHERE crawl_id BETWEEN c.id AND c.id ORDER BY crawl_id DESC, id DESC LIMIT 1) > "
        "COALESCE((SELECT position FROM crawls_changelogcursor WHERE crawl_id = c.id AND reader = %s), 0)"
    )
    return {pk for (pk,) in sql.rows(statement, reader)}


def _prune(crawl_id: int) -> None:
    """The entry at the slowest cursor stays, so that no id is reused if a sequence is reset from the rows."""
    slowest = ChangeLogCursor.objects.filter(crawl_id=crawl_id).aggregate(at=Min("position", default=0))["at"]
    passed = ChangeLogEntry.objects.filter(crawl_id=crawl_id, pk__lt=slowest)[:PRUNED_AT_ONCE]
    while ChangeLogEntry.objects.filter(pk__in=passed).delete()[0] == PRUNED_AT_ONCE:
        pass
