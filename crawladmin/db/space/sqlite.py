"""The installation's SQLite file, and starting its compaction."""

import logging
import os
import subprocess
import sys
from pathlib import Path

from django.db import connection

import crawladmin
from crawladmin.db import sql
from crawladmin.db.space.wal import WriteAheadLog

logger = logging.getLogger(__name__)


def database_path() -> Path:
    return Path(connection.settings_dict["NAME"])


def current_log() -> WriteAheadLog | None:
    """Returns the database's write-ahead log, or None unless the database is an SQLite file."""
    path = database_path()
    return WriteAheadLog(path) if connection.vendor == "sqlite" and path.is_file() else None


def unused_bytes() -> int:
    """Returns the disk space that the database's free pages take."""
    ((free, used),) = sql.rows(
        "SELECT freelist_count * page_size, (page_count - freelist_count) * page_size "
        "FROM pragma_freelist_count, pragma_page_count, pragma_page_size"
    )
    return int(min(free, database_path().stat().st_blocks * 512 - used))


class CompactionProcess:
    """Runs the `compaction` module in a child process, which ends when this one does."""

    def __init__(self) -> None:
        path = database_path()
        package_parent = str(Path(crawladmin.__file__).parent.parent)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "crawladmin.db.space.compaction", path],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env=os.environ | {"PYTHONPATH": package_parent, "SQLITE_TMPDIR": str(path.parent)},
        )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """Stops it, if it has not ended."""
        if failure := self._process.communicate()[1].strip():
            logger.warning("Disk space could not be given back yet: %s", failure)
