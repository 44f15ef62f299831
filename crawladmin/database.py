"""The settings for each of the two databases."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ

from crawladmin.data_folder import require_writable

KEPT_LOG_BYTES = 256 * 1024**2
PAGE_BYTES = 8192
_PRAGMAS = {
    "page_size": PAGE_BYTES,
    "journal_mode": "WAL",
    "synchronous": "NORMAL",
    "cache_size": -64 * 1024,  # in KB; it holds all that one batch changes in a large crawl
    "journal_size_limit": KEPT_LOG_BYTES,
    # A last resort, since supervisors copy the log long before.
    "wal_autocheckpoint": 4 * KEPT_LOG_BYTES // PAGE_BYTES,
}
_SQLITE_FILE = "crawladmin.sqlite3"
_KEPT_OPEN = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
_SESSION = {
    # Frees the locks of any frozen process. Those of a fetch worker are freed sooner, by the supervisors.
    "idle_in_transaction_session_timeout": "60s",
    # Frees the connections of a machine that vanished.
    "tcp_keepalives_idle": "60s",
    # Every statement is short, and is meant to use an index.
    "jit": "off",
    "random_page_cost": "1.1",
}


def sqlite_in(folder: Path) -> dict[str, Any]:
    for suffix in ("", "-wal", "-shm"):
        require_writable(folder, _SQLITE_FILE + suffix)
    return _KEPT_OPEN | {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / _SQLITE_FILE,
        "OPTIONS": {
            # A transaction that reads and then writes fails at once on a busy database, unless IMMEDIATE.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "; ".join(f"PRAGMA {name}={value}" for name, value in _PRAGMAS.items()),
        },
    }


def postgresql_at(url: str, process: str) -> dict[str, Any]:
    database = _parsed(url)
    if find_spec("psycopg") is None:
        raise SystemExit(
            "DATABASE_URL names PostgreSQL, and its driver is not installed. "
            'Install it with: pip install "psycopg[binary]"'
        )
    options = {
        "application_name": f"crawladmin {process}",
        "options": " ".join(f"-c {name}={value}" for name, value in _SESSION.items()),
        # Without these, a server that vanished would be waited for for a quarter of an hour or more.
        "connect_timeout": 10,
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": 30_000,
    }
    return database | _KEPT_OPEN | {"OPTIONS": options | database.get("OPTIONS", {})}


def _parsed(url: str) -> dict[str, Any]:
    # The message never quotes the URL, which holds a password.
    refusal = SystemExit(
        "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME, with any of / ? # @ in the "
        "password percent-encoded. Leave it unset to use SQLite."
    )
    if not url.lower().startswith(("postgresql://", "postgres://")):
        raise refusal
    try:
        database = environ.Env.db_url_config(url)
    except ValueError:
        raise refusal from None
    if not database.get("NAME"):
        raise refusal
    return dict(database)
