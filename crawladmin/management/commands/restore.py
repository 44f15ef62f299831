import shutil
import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from crawladmin.db.space.sqlite import database_path
from crawladmin.exchange.backup import NotABackup, read_key, restore_backup
from crawladmin.management.base import ProductCommand
from crawladmin.search.index import storage


class Command(ProductCommand):
    help = "Fills a new data folder from a file that the backup command wrote."
    prepares_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("A backup is restored to SQLite: unset DATABASE_URL.")
        if database_path().exists():
            raise CommandError(
                f"{settings.DATA_DIR} already holds an installation. Name another in CRAWLADMIN_DATA_DIR."
            )
        if not file.is_file():
            raise CommandError(f"Cannot read {file}: it is not a file.")
        try:
            key = read_key(file)
            # First, or a kill could leave the restored database beside another one's index.
            shutil.rmtree(storage.root(), ignore_errors=True)
            restore_backup(file, key)
        except NotABackup:
            raise CommandError(f"{file} is not a Crawladmin backup, or is damaged.") from None
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"Cannot restore {file}: {getattr(error, 'strerror', error)}.") from None
        self.say(f"Restored to {settings.DATA_DIR}. The next start or search rebuilds the search index.")
