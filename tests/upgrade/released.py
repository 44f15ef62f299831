"""Unpacks what the released version wrote. Its tables never change, so only this file may know them."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).parent / "daf06e0"
_FLOAT_COLUMNS = {
    "sqlite": "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
    "WHERE t.type = 'table' AND c.type LIKE 'real'",
    "postgresql": "SELECT table_name, column_name FROM information_schema.columns "
    "WHERE table_schema = 'public' AND data_type = 'double precision'",
}


def install(product, seconds_ago):
    """As if `start` had been killed that long ago. Gives what the release exported, and the users' tokens."""
    kind = "postgresql" if product.env["DATABASE_URL"] else "sqlite"
    unpacked, facts = _unpack(product, kind)
    if kind == "postgresql":
        with product.connect() as database:
            database.execute((unpacked / "dump.sql").read_text())
    with (
        product.connect() if kind == "postgresql" else _open(unpacked / "data/crawladmin.sqlite3") as database
    ):
        _adapt(database, kind, facts, product.web.proxy, seconds_ago)
        # Before SQLite's last connection closes, so that the copy has the log that a kill leaves.
        shutil.copytree(unpacked / "data", product.data, dirs_exist_ok=True)
    return facts


def backup_file(product, seconds_ago):
    """Gives a file that the release's `backup` wrote that long ago, and the same facts."""
    unpacked, facts = _unpack(product, "sqlite")
    with _open(unpacked / "backup.sqlite3") as database:
        _adapt(database, "sqlite", facts, product.web.proxy, seconds_ago)
    return unpacked / "backup.sqlite3", facts


def sentences(product):
    """Before the upgrade: by URL, the English that the release shows for it, where that is stored."""
    return dict(
        product.rows(
            "SELECT url, COALESCE(NULLIF(verdict_reason, ''), NULLIF(page_reason, ''), result_reason) "
            "FROM crawls_url WHERE verdict_reason <> '' OR page_reason <> '' "
            "OR (result_reason <> '' AND due_at IS NULL)"
        )
    )


def _unpack(product, kind):
    folder = product.folder / "unpacked"
    shutil.unpack_archive(FIXTURES / f"{kind}.zip", folder)
    return folder, json.loads((folder / "facts.json").read_text())


def _open(path):
    return closing(sqlite3.connect(path, isolation_level=None))


def _adapt(database, kind, facts, proxy, seconds_ago):
    """Moves the stored times, and points the crawls at today's test web."""
    shift = time.time() - seconds_ago - facts["killed_at"]
    for table, column in database.execute(_FLOAT_COLUMNS[kind]).fetchall():
        if column == "at" or column.endswith(("_at", "_until")):
            database.execute(f'UPDATE {table} SET "{column}" = "{column}" + {shift} WHERE "{column}" > 1e9')
    options = f"replace(CAST(options AS text), '{facts['proxy']}', '{proxy}')"
    database.execute(f"UPDATE crawls_crawl SET options = {options}{'::jsonb' * (kind == 'postgresql')}")
