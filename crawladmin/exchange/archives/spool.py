"""An import's captures by URL, in a scratch database, so that they can be read in the order of a crawl."""

import re
import shutil
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from fetcher import urls
from fetcher.download.replay import Capture
from fetcher.parse import packing

_CONCLUSIVE = re.compile(rb"HTTP/[\d.]+ +(?!206|408|429)[234]")
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS capture (
        url TEXT UNIQUE, origin TEXT, is_sound INTEGER,
        at REAL, address TEXT, is_cut_off INTEGER, message BLOB
    );
"""


def folder_of(crawl_id: int) -> Path:
    """Returns the folder that holds the spool and any uploaded files until the import ends."""
    return settings.DATA_DIR / "imports" / str(crawl_id)


def remove_folder(crawl_id: int) -> None:
    shutil.rmtree(folder_of(crawl_id), ignore_errors=True)


class Spool:
    def __init__(self, crawl_id: int) -> None:
        folder_of(crawl_id).mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder_of(crawl_id) / "spool.sqlite3")
        self._database.executescript(_SCHEMA)
        # Added apart, since an import may have been interrupted by the upgrade that brought this column.
        if all(column[1] != "restriction" for column in self._database.execute("PRAGMA table_info(capture)")):
            self._database.execute("ALTER TABLE capture ADD COLUMN restriction INTEGER")

    def add(self, capture: Capture) -> None:
        """Of several captures of a URL the latest stays, but a transient failure never displaces a page."""
        is_sound = not capture.is_cut_off and bool(_CONCLUSIVE.match(capture.message))
        self._database.execute(
            "INSERT INTO capture VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (url) DO UPDATE SET "
            "(is_sound, at, address, is_cut_off, message, restriction) = "
            "(excluded.is_sound, excluded.at, excluded.address, excluded.is_cut_off, excluded.message, "
            "excluded.restriction) "
            "WHERE (excluded.is_sound, excluded.at) >= (is_sound, at)",
            (
                *(capture.url, urls.split(capture.url).origin, is_sound, capture.at, capture.address),
                *(capture.is_cut_off, packing.pack_body(capture.message), capture.restriction),
            ),
        )

    def commit(self) -> None:
        self._database.commit()

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        statement = "SELECT COUNT(*) FROM capture WHERE url <> origin || '/robots.txt'"
        return int(self._database.execute(statement).fetchone()[0])

    def find(self, url: str) -> Capture | None:
        statement = "SELECT at, address, is_cut_off, message, restriction FROM capture WHERE url = ?"
        if (row := self._database.execute(statement, (url,)).fetchone()) is None:
            return None
        return Capture(url, row[0], row[1], bool(row[2]), packing.unpack_body(row[3]), row[4])

    def pages_after(self, position: int, count: int) -> Sequence[tuple[int, str]]:
        """Returns the position and URL of the next captures in the archive's order, robots.txt aside."""
        return self._database.execute(
            "SELECT rowid, url FROM capture WHERE rowid > ? AND url <> origin || '/robots.txt' "
            "ORDER BY rowid LIMIT ?",
            (position, count),
        ).fetchall()

    def entry_pages(self, count: int) -> list[str]:
        """Returns the first page of each origin."""
        found = self._database.execute(
            "SELECT url, MIN(rowid) FROM capture WHERE url <> origin || '/robots.txt' "
            "GROUP BY origin ORDER BY 2 LIMIT ?",
            (count,),
        )
        return [url for url, _ in found]
