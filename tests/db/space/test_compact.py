import os
import sqlite3
import sys
import threading
from contextlib import closing

import pytest

from crawladmin.db.space import blocks, compaction

ROW_BYTES = 20_000
needs_holes = pytest.mark.skipif(sys.platform != "linux", reason="only Linux punches holes")


class Database:
    """Two crawls' rows lie in turn, and a third of them are to be deleted."""

    def __init__(self, path, auto_vacuum):
        self.path = path
        path.touch()
        self._file = path.open("r+b")
        self.main = self.connect()
        self.main.executescript(
            f"PRAGMA page_size = 1024; PRAGMA auto_vacuum = {auto_vacuum}; PRAGMA journal_mode = WAL; "
            "PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF; "
            "CREATE TABLE page (id INTEGER PRIMARY KEY, body)"
        )
        self.rows = {number: os.urandom(ROW_BYTES) for number in range(600)}
        self.main.executemany("INSERT INTO page VALUES (?, ?)", self.rows.items())
        self.main.executescript("PRAGMA wal_checkpoint(TRUNCATE)")
        self.before = self.on_disk()

    def connect(self):
        return sqlite3.connect(self.path, timeout=20, isolation_level=None)

    def delete_a_third(self):
        self.main.execute("DELETE FROM page WHERE id % 3 = 0")
        self.rows = {number: body for number, body in self.rows.items() if number % 3}

    def compact(self):
        compaction.Compaction(self.path, self.main, self._file.fileno()).run()

    def on_disk(self):
        return self.path.stat().st_blocks * 512

    def is_whole(self):
        with closing(self.connect()) as fresh:
            is_sound = fresh.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return is_sound and dict(fresh.execute("SELECT * FROM page")) == self.rows

    def close(self):
        self.main.close()
        self._file.close()


@pytest.fixture
def released(tmp_path):
    with closing(Database(tmp_path / "db", "NONE")) as database:
        yield database


@pytest.fixture
def too_large_to_rewrite(monkeypatch):
    monkeypatch.setattr(compaction, "MOST_REWRITTEN_BYTES", 0)


@pytest.mark.parametrize("auto_vacuum", ["NONE", "INCREMENTAL"])
def test_the_file_shrinks_and_can_shrink_again(tmp_path, auto_vacuum):
    with closing(Database(tmp_path / "db", auto_vacuum)) as database:
        database.delete_a_third()
        database.compact()
        assert database.path.stat().st_size < 0.7 * database.before and database.is_whole()
        assert database.main.execute("PRAGMA auto_vacuum").fetchone() == (2,)


def test_a_large_file_is_rewritten_where_holes_cannot_be_punched(released, too_large_to_rewrite, monkeypatch):
    monkeypatch.setattr(blocks, "punch_hole", lambda *_: False)
    released.delete_a_third()
    released.compact()
    assert released.path.stat().st_size < 0.7 * released.before and released.is_whole()


@needs_holes
def test_holes_spare_the_pages_that_a_writer_takes_meanwhile(released, too_large_to_rewrite, monkeypatch):
    monkeypatch.setattr(compaction, "STEP_SECONDS", 0.001)
    released.delete_a_third()

    def write():
        with closing(released.connect()) as writer:
            for number in range(1000, 1030):
                released.rows[number] = os.urandom(ROW_BYTES)
                writer.execute("INSERT INTO page VALUES (?, ?)", (number, released.rows[number]))

    (writing := threading.Thread(target=write)).start()
    released.compact()
    writing.join()
    assert released.is_whole() and released.on_disk() < 0.85 * released.before


@needs_holes
def test_a_reader_of_the_deleted_rows_is_waited_for(released, too_large_to_rewrite, monkeypatch):
    monkeypatch.setattr(compaction, "PATIENCE_SECONDS", 0.2)
    every_row = dict(released.rows)
    with closing(released.connect()) as backup:
        backup.executescript("BEGIN; SELECT 1 FROM page LIMIT 1")
        released.delete_a_third()
        with pytest.raises(TimeoutError):
            released.compact()
        assert dict(backup.execute("SELECT * FROM page")) == every_row
    released.compact()
    assert released.is_whole() and released.on_disk() < 0.8 * released.before
