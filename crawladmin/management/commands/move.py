import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from crawladmin.crawls import index_owner
from crawladmin.crawls.models import Supervisor
from crawladmin.database import sqlite_in
from crawladmin.db import concurrency, sql
from crawladmin.db.file_locks import file_lock
from crawladmin.management.base import ProductCommand
from crawladmin.runtime.database import schema
from crawladmin.runtime.database.copying import copy_all
from crawladmin.search import upkeep
from crawladmin.search.index import storage

_SOURCE = "sqlite"


class Command(ProductCommand):
    help = "Moves this data folder's SQLite database into the empty PostgreSQL one that DATABASE_URL names."
    prepares_database = False

    def handle(self, **options: Any) -> None:
        if not concurrency.is_shared():
            raise CommandError("Set DATABASE_URL to the empty PostgreSQL database to move to.")
        with _locked_source() as source, transaction.atomic():
            concurrency.acquire(concurrency.AdvisoryLock.MIGRATE)
            if connection.introspection.table_names():
                raise CommandError(
                    f"The database “{connection.settings_dict['NAME']}” is not empty. "
                    "Make a new one with createdb, and name that in DATABASE_URL."
                )
            schema.migrate()
            for table, count in copy_all(source):
                if count:
                    self.say(f"{count:>13,}  {table}")
            connection.check_constraints()
            if index_owner.token_file().exists():  # the index has followed another PostgreSQL database since
                shutil.rmtree(storage.root(), ignore_errors=True)
            index_owner.claim()
        # The ORM cannot refresh the planner's statistics.
        sql.run(f"ANALYZE {', '.join(connection.introspection.table_names())}")
        self.say(
            "Moved. From now on, run every command with this DATABASE_URL and the same data folder. "
            f"{source.settings_dict['NAME']} is no longer used, and may be deleted."
        )


@contextmanager
def _locked_source() -> Iterator[BaseDatabaseWrapper]:
    sqlite = sqlite_in(settings.DATA_DIR)
    if not sqlite["NAME"].exists():
        raise CommandError(f"There is no {sqlite['NAME']}. Name the data folder in CRAWLADMIN_DATA_DIR.")
    source = connections[_SOURCE] = ConnectionHandler({"default": {}, _SOURCE: sqlite})[_SOURCE]
    # The transaction keeps every other writer out until the copy is whole.
    with file_lock("start") as alone, file_lock(upkeep.INDEXER_LOCK) as idle, transaction.atomic(_SOURCE):
        if schema.applied_to(source) != schema.known_migrations():
            raise CommandError(
                "The SQLite database was made by another version of Crawladmin. "
                "Run the newer version on it once, without DATABASE_URL, and move it with that."
            )
        # Heartbeats on SQLite go by this machine's clock, and `living()` would ask the target's.
        living = Supervisor.objects.using(_SOURCE).filter(seen_at__gt=time.time() - Supervisor.ALIVE_SECONDS)
        if not (alone and idle) or living.exists():
            raise CommandError(
                f"Crawladmin is running on {settings.DATA_DIR}. Stop it first. "
                f"If it was killed, wait {Supervisor.ALIVE_SECONDS} seconds."
            )
        yield source
