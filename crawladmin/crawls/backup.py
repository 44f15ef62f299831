"""A backup is one SQLite file: a snapshot of the database, with the secret key in a table of its own.

The search index is left out, since it is rebuilt from the database.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection

_KEY_TABLE = "backup_secret_key"


class NotABackup(Exception):
    pass


def write_backup(target: Path) -> None:
    with _copy(database_path(), target) as copy:
        copy.execute(f"CREATE TABLE {_KEY_TABLE} AS SELECT ? AS key", (settings.SECRET_KEY,))


def restore_backup(source: Path) -> None:
    """Into a data folder that has no database."""
    with closing(_open(source)) as backup:
        try:
            (key,) = backup.execute(f"SELECT key FROM {_KEY_TABLE}").fetchone()
            is_whole = backup.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            is_whole = False
    if not is_whole:
        raise NotABackup
    key_file = settings.DATA_DIR / "secret_key"
    key_file.touch(mode=0o600)
    key_file.write_text(key)
    # SQLite would replay the log of a lost database into the restored one.
    Path(f"{database_path()}-wal").unlink(missing_ok=True)
    with _copy(source, database_path()) as copy:
        copy.execute(f"DROP TABLE {_KEY_TABLE}")


def database_path() -> Path:
    return Path(connection.settings_dict["NAME"])


@contextmanager
def _copy(source: Path, target: Path) -> Iterator[sqlite3.Connection]:
    """The copy is readable by its owner alone, and takes the target's place only once it is whole."""
    descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    os.close(descriptor)
    try:
        with closing(_open(source)) as original, closing(sqlite3.connect(name, isolation_level=None)) as copy:
            # In one step, which reads one snapshot and holds up no writer.
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            yield copy
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=20)
