from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from django.core.management.color import no_style
from django.db import connection, transaction

from crawladmin.crawls import change_log, control
from crawladmin.crawls.models import ChangeLogCursor, ChangeLogEntry
from tests.support import postgres


@pytest.fixture
def crawl_id(crawler):
    crawl = crawler.create("a.test")
    for reader in ("fast", "slow"):
        change_log.subscribe(crawl.pk, reader)
    return crawl.pk


def consume(crawl_id, reader, limit=100):
    entries = change_log.read(crawl_id, change_log.position(crawl_id, reader), limit)
    change_log.advance(crawl_id, reader, max(entries, default=0))
    return list(entries.values())


def behind(reader):
    return list(change_log.crawls_behind(reader))


def test_each_reader_gets_every_entry_at_its_own_pace(crawl_id):
    change_log.append(crawl_id, [1, 2, 3])
    assert consume(crawl_id, "fast") == [1, 2, 3] and consume(crawl_id, "slow", 2) == [1, 2]
    assert (behind("fast"), behind("slow")) == ([], [crawl_id])
    change_log.append(crawl_id, [1])
    assert consume(crawl_id, "fast") == [1] and consume(crawl_id, "fast") == []
    assert consume(crawl_id, "slow") == [3, 1] and behind("slow") == []


def test_only_what_every_reader_of_that_crawl_has_passed_is_pruned(crawler, crawl_id, monkeypatch):
    monkeypatch.setattr(change_log, "PRUNED_AT_ONCE", 3)
    other_id = crawler.create("b.test", name="other").pk
    change_log.append(other_id, [20, 21])
    change_log.append(crawl_id, range(10))
    assert consume(crawl_id, "fast") == list(range(10)) and ChangeLogEntry.objects.count() == 12
    consume(crawl_id, "slow")
    assert [each.url_id for each in ChangeLogEntry.objects.order_by("pk")] == [20, 21, 9]


def test_a_new_reader_starts_at_the_end(crawl_id):
    change_log.append(crawl_id, [1, 2])
    assert change_log.position(crawl_id, "new") is None and behind("new") == [crawl_id]
    change_log.subscribe(crawl_id, "new")
    change_log.append(crawl_id, [3])
    assert consume(crawl_id, "new") == [3] and consume(crawl_id, "slow") == [1, 2, 3]


def test_no_entry_is_skipped_after_the_sequence_is_reset_from_the_rows(crawl_id):
    change_log.append(crawl_id, [1, 2, 3])
    assert consume(crawl_id, "fast") == consume(crawl_id, "slow")
    with connection.cursor() as cursor:
        # On SQLite, that is what a migration that copies the table does.
        reset = connection.ops.sequence_reset_sql(no_style(), [ChangeLogEntry])
        cursor.execute(reset[0] if reset else "DELETE FROM sqlite_sequence WHERE name LIKE '%logentry'")
    change_log.append(crawl_id, [4])
    assert consume(crawl_id, "fast") == [4]


@postgres.needs_postgresql
def test_a_cursor_cannot_pass_an_entry_that_is_committed_late(crawl_id):
    def elsewhere(work, *arguments):
        with closing(connection):
            return work(crawl_id, *arguments)

    with ThreadPoolExecutor() as pool, transaction.atomic():
        change_log.append(crawl_id, [1])
        wait([pool.submit(elsewhere, change_log.append, [2])], timeout=1)
        early = pool.submit(elsewhere, consume, "fast").result()
    assert early + consume(crawl_id, "fast") == [1, 2]


def test_deleting_a_crawl_removes_its_entries_and_cursors(crawler, crawl_id):
    change_log.append(crawl_id, [1])
    control.delete(crawler.crawl)
    crawler.run_jobs()
    assert not ChangeLogEntry.objects.exists() and not ChangeLogCursor.objects.exists()
