import sqlite3
from contextlib import closing

import pytest

from crawladmin.db.space.wal import WriteAheadLog
from crawladmin.runtime.database import maintenance
from tests.support import postgres
from tests.support.waiting import wait_until

pytestmark = pytest.mark.skipif(bool(postgres.SERVER_URL), reason="PostgreSQL looks after its own log")
LIMIT = 100_000


def test_start_copies_what_others_commit_into_the_database_file(product):
    product.start()
    product.rows("CREATE TABLE written_by_another (id)")
    wait_until(lambda: b"written_by_another" in (product.data / "crawladmin.sqlite3").read_bytes())


def test_a_long_log_waits_for_its_reader_without_stopping_writers_and_then_shrinks(tmp_path, monkeypatch):
    database, log = tmp_path / "db", tmp_path / "db-wal"
    monkeypatch.setattr(maintenance, "current_log", lambda: WriteAheadLog(database))
    monkeypatch.setattr("crawladmin.db.space.wal.KEPT_LOG_BYTES", LIMIT)
    keeper = maintenance.Checkpoints()
    with (
        closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as writer,
        closing(sqlite3.connect(database, isolation_level=None)) as reader,
    ):
        writer.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA journal_size_limit={LIMIT}; CREATE TABLE t (b)"
        )
        reader.executescript("BEGIN; SELECT * FROM t")
        writer.execute("INSERT INTO t VALUES (zeroblob(?))", [3 * LIMIT])

        keeper.tick()
        keeper.copying.join(0.5)
        writer.execute("INSERT INTO t VALUES (1)")  # with no timeout, so it fails if it is shut out
        keeper.copying.join()
        assert log.stat().st_size > LIMIT

        reader.execute("COMMIT")
        keeper.tick()
        keeper.copying.join()
        writer.execute("INSERT INTO t VALUES (2)")
        assert log.stat().st_size <= LIMIT
