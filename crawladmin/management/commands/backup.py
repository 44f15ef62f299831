import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from crawladmin.db.space.sqlite import database_path
from crawladmin.exchange.backup import write_backup
from crawladmin.management.base import ProductCommand
from crawladmin.wording import size


class Command(ProductCommand):
    help = "Copies an SQLite installation, running or not, into one private file."
    prepares_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="an earlier file of this name is replaced"
        )

    def handle(self, *, file: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError(
                "On PostgreSQL, back up with pg_dump, and keep the secret key beside the dump."
            )
        # Otherwise a scheduled backup with the wrong folder would replace a good file with an empty one.
        if not database_path().exists():
            raise CommandError(
                f"There is nothing to back up in {settings.DATA_DIR}. Set CRAWLADMIN_DATA_DIR."
            )
        target = file.resolve()
        if target.exists() and (not target.is_file() or target.parent == settings.DATA_DIR):
            raise CommandError(f"{file} cannot be replaced. Name a file outside the data folder.")
        try:
            write_backup(target)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"Cannot write {file}: {getattr(error, 'strerror', error)}.") from None
        self.say(f"Wrote {file} ({size(target.stat().st_size)}). It holds passwords and the secret key.")
