"""A backup is one SQLite file: a snapshot of the database, with the secret key in a table of its own.

The search index is left out, since it is rebuilt from the database.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings

from crawladmin.db.scratch import replacing
from crawladmin.db.space.sqlite import database_path

_KEY_TABLE = "backup_secret_key"
_INSTRUCTIONS_BETWEEN_SIGNALS = 1000


class NotABackup(Exception):
    pass


def write_backup(target: Path) -> None:
    with _copy(database_path(), target) as copy:
        copy.execute(f"CREATE TABLE {_KEY_TABLE} AS SELECT ? AS key", (settings.SECRET_KEY,))


def read_key(source: Path) -> str:
    """Returns the backup's secret key. Raises NotABackup if the file fails SQLite's integrity check."""
    with closing(_open(source)) as backup:
        try:
            (key,) = backup.execute(f"SELECT key FROM {_KEY_TABLE}").fetchone()
            is_whole = backup.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            is_whole = False
    if not is_whole:
        raise NotABackup
    return str(key)


def restore_backup(source: Path, key: str) -> None:
    """Restores into a data folder that has no database."""
    with replacing(settings.DATA_DIR / "secret_key") as draft:
        draft.touch(mode=0o600)
        draft.write_text(key)
    # SQLite would replay the log of a lost database into the restored one.
    Path(f"{database_path()}-wal").unlink(missing_ok=True)
    with _copy(source, database_path()) as copy:
        copy.execute(f"DROP TABLE {_KEY_TABLE}")


@contextmanager
def _copy(source: Path, target: Path) -> Iterator[sqlite3.Connection]:
    """The copy has no free pages, and is readable by its owner alone."""
    with replacing(target) as draft:
        draft.touch(mode=0o600)
        with closing(_open(source)) as original:
            # Python runs signal handlers only while it runs code of its own.
            original.set_progress_handler(lambda: 0, _INSTRUCTIONS_BETWEEN_SIGNALS)
            if original.execute("PRAGMA auto_vacuum").fetchone() == (0,):
                original.execute("PRAGMA auto_vacuum = INCREMENTAL")  # it takes effect only in the copy
            # It reads one snapshot, and holds up no writer.
            original.execute("VACUUM INTO ?", (str(draft),))
        with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            yield copy


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=20)
