"""Candidate seeds while the operator reviews them.

Each list is a SQLite file of its own in the data folder, whichever database the crawls use. So writing or
scanning a million candidates never holds up a crawl.
"""

import secrets
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from django.conf import settings

from crawladmin.exchange.importing.candidates import SeedCandidate, SeedList, Skipped
from crawladmin.reports.live.lists import spelled_host
from fetcher import urls

PAGE_SIZE = 100
TICKED_AT_FIRST = 1000  # a longer list is there to be picked from
KEPT_SECONDS = 86_400
_MAX_SHOWN_TEXT = 200
_MAX_FILTER_WORDS = 20
_DOMAIN_MARKS = (".", "*.", "domain:")
_Test = tuple[str, list[object]]  # SQL, and its values
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE about (source, form, candidates, skipped);
CREATE TABLE candidate (id INTEGER PRIMARY KEY, line, url, label, dotted_host, words);
CREATE TABLE tick (id INTEGER PRIMARY KEY);
CREATE TABLE skipped (id INTEGER PRIMARY KEY, line, text, cause);
"""


class Expired(Exception):
    """The list was used, or left for more than a day."""


@dataclass(frozen=True, slots=True)
class Row:
    id: int
    line: int
    url: str
    label: str
    is_ticked: bool


class TickList:
    """`wanted` is a filter as typed: words that must occur, `-word`, and `.ca` or `domain:ca`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        about = self._run("SELECT * FROM about").fetchone()
        self.source, self.form, self.candidate_count, self.skipped_count = about

    def count(self, wanted: str) -> int:
        where, values = _condition(wanted)
        if not values:
            return self.candidate_count
        return self._run(f"SELECT COUNT(*) FROM candidate WHERE {where}", values).fetchone()[0]

    def ticked_count(self) -> int:
        return self._run("SELECT COUNT(*) FROM tick").fetchone()[0]

    def page(self, wanted: str, after: int) -> list[Row]:
        """Returns a page of candidates, and one more if another page follows."""
        where, values = _condition(wanted)
        columns = "id, line, url, label, id IN tick"
        statement = f"SELECT {columns} FROM candidate WHERE id > ? AND {where} ORDER BY id LIMIT ?"
        return [Row(*row) for row in self._run(statement, (after, *values, PAGE_SIZE + 1))]

    def skipped(self, after: int) -> list[Skipped]:
        statement = "SELECT line, text, cause FROM skipped WHERE id > ? ORDER BY id LIMIT ?"
        return [Skipped(*row) for row in self._run(statement, (after, PAGE_SIZE))]

    def ticked_urls(self) -> list[str]:
        return [url for (url,) in self._run("SELECT url FROM tick JOIN candidate USING (id) ORDER BY id")]

    def set_ticks(self, shown: Collection[int], ticked: Collection[int]) -> None:
        for row_id in shown:
            self._run("DELETE FROM tick WHERE id = ?", (row_id,))
            if row_id in ticked:
                self._run("INSERT INTO tick SELECT id FROM candidate WHERE id = ?", (row_id,))

    def tick(self, wanted: str, most: int = -1) -> None:
        where, values = _condition(wanted)
        matching = f"SELECT id FROM candidate WHERE {where} ORDER BY id LIMIT ?"
        self._run(f"INSERT OR IGNORE INTO tick {matching}", (*values, most))

    def untick(self, wanted: str) -> None:
        where, values = _condition(wanted)
        matching = f" WHERE id IN (SELECT id FROM candidate WHERE {where})" if values else ""
        self._run(f"DELETE FROM tick{matching}", values)


def create_tick_list(source: str, found: SeedList) -> str:
    """Stores the candidates, and returns the token that opens the list."""
    _discard_old()
    token = secrets.token_hex(16)
    _path(token).parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(_path(token))) as database, database:
        database.executescript(_SCHEMA)
        for batch in batched(found.entries, 10_000, strict=False):
            candidates = (_columns(each) for each in batch if isinstance(each, SeedCandidate))
            database.executemany("INSERT INTO candidate VALUES (NULL, ?, ?, ?, ?, ?)", candidates)
            skipped = (_shortened(each) for each in batch if isinstance(each, Skipped))
            database.executemany("INSERT INTO skipped VALUES (NULL, ?, ?, ?)", skipped)
        counts = "(SELECT COUNT(*) FROM candidate), (SELECT COUNT(*) FROM skipped)"
        database.execute(f"INSERT INTO about VALUES (?, ?, {counts})", (source, found.form))
        if (created := TickList(database)).candidate_count <= TICKED_AT_FIRST:
            created.tick("")
    return token


@contextmanager
def open_tick_list(token: str) -> Iterator[TickList]:
    if not _path(token).exists():
        raise Expired
    with closing(sqlite3.connect(_path(token), timeout=20)) as database, database:
        yield TickList(database)


def discard_tick_list(token: str) -> None:
    _path(token).unlink(missing_ok=True)


def _path(token: str) -> Path:
    return Path(settings.DATA_DIR, "imports", f"{token}.sqlite3")


def _discard_old() -> None:
    for path in _path("").parent.glob("*.sqlite3"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()


def _columns(candidate: SeedCandidate) -> tuple[int, str, str, str, str]:
    line, url, label = candidate
    label = label[:_MAX_SHOWN_TEXT]
    return line, url, label, f".{urls.split(url).host}", f"{url} {label}".casefold()


def _shortened(skipped: Skipped) -> Skipped:
    return Skipped(skipped.line, skipped.text[:_MAX_SHOWN_TEXT], skipped.cause[: 2 * _MAX_SHOWN_TEXT])


def _condition(wanted: str) -> _Test:
    """Several domains are alternatives, since no host is in two."""
    musts: list[_Test] = []
    domains: list[_Test] = []
    for word in wanted.casefold().split()[:_MAX_FILTER_WORDS]:
        is_negated = word.startswith("-") and len(word) > 1
        test, values = _test(word[is_negated:])
        if is_negated:
            musts.append((f"NOT {test}", values))
        else:
            (domains if word.startswith(_DOMAIN_MARKS) else musts).append((test, values))
    any_domain = " OR ".join(test for test, _ in domains) or "1"
    where = " AND ".join([*(test for test, _ in musts), f"({any_domain})"])
    return where, [value for _, values in musts + domains for value in values]


def _test(word: str) -> _Test:
    if word.startswith(_DOMAIN_MARKS):
        ending = f".{spelled_host(word.removeprefix('domain:').lstrip('*.'))}"
        return "substr(dotted_host, ?) = ?", [-len(ending), ending]
    return "instr(words, ?)", [word]
