"""Migrates the database, and keeps a command from running on the tables of another version."""

from functools import cache

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import ProgrammingError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from crawladmin.crawls import index_owner
from crawladmin.crawls.models import IndexOwner, Supervisor
from crawladmin.db import concurrency, disk, sql
from crawladmin.db.file_locks import file_lock
from crawladmin.db.scratch import remove_abandoned
from crawladmin.db.space.sqlite import current_log
from crawladmin.search.index import storage

Migrations = set[tuple[str, str]]


def prepare_database() -> None:
    """Makes the tables on first use, and upgrades them."""
    if not concurrency.is_shared() and index_owner.token_file().exists():
        raise CommandError(
            "This data folder has the search index of a PostgreSQL database. Set DATABASE_URL to that "
            "database, or name another folder in CRAWLADMIN_DATA_DIR."
        )
    remove_abandoned(settings.DATA_DIR)
    if disk.shortage() and (log := current_log()):
        storage.remove_outdated()
        log.restart()  # a killed process may have left it all the room there was
    with file_lock("migrate", wait=True):
        if applied_to(connection) == known_migrations():
            return
        if not (concurrency.is_shared() or connection.introspection.table_names()):
            # The mode lets the file shrink. Once the log is on, only a VACUUM can set it.
            sql.run("PRAGMA auto_vacuum = INCREMENTAL")
            sql.run("VACUUM")
        # One transaction, since a kill could otherwise come between a migration and its record, or before
        # post_migrate. SQLite alters tables only with its foreign keys off, which must be set outside one.
        with connection.constraint_checks_disabled(), transaction.atomic():
            concurrency.acquire(concurrency.AdvisoryLock.MIGRATE)  # another machine may be migrating
            migrate()


def migrate() -> None:
    """Call in a transaction."""
    applied = applied_to(connection)
    refuse_newer(applied)
    if applied == known_migrations():
        return
    if concurrency.is_shared():
        _refuse_other_encodings()
        if any(app == "crawls" for app, _ in applied):
            _refuse_upgrade_under_others()
    try:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except (ProgrammingError, MigrationSchemaMissing) as error:
        raise CommandError(
            f"Cannot make the tables: {error}\n"
            "Crawladmin needs a database of its own, owned by the role in DATABASE_URL."
        ) from None


@cache
def known_migrations() -> Migrations:
    loader = MigrationLoader(None)
    replaced = (key for migration in loader.replacements.values() for key in migration.replaces)
    return {*loader.disk_migrations, *replaced}


def applied_to(database: BaseDatabaseWrapper) -> Migrations:
    return set(MigrationRecorder(database).applied_migrations())


def refuse_newer(applied: Migrations) -> None:
    if unknown := applied - known_migrations():
        raise CommandError(
            f"The database was upgraded by a newer Crawladmin (migration {'.'.join(max(unknown))}). "
            "Install that version on this machine too."
        )


def _refuse_other_encodings() -> None:
    ((encoding,),) = sql.rows("SHOW server_encoding")
    if encoding != "UTF8":
        raise CommandError(
            f"The database's encoding is {encoding}, which cannot hold every page. "
            "Make one with: createdb --encoding=UTF8 --template=template0 NAME"
        )


def _refuse_upgrade_under_others() -> None:
    # The tables are not yet upgraded, so this one may have the name that it had before migration 0006.
    table = "crawls_home" if "crawls_home" in connection.introspection.table_names() else "crawls_indexowner"
    other = next(iter(IndexOwner.objects.raw(f"SELECT * FROM {table}")), None)
    if other and not index_owner.is_here(other):
        raise CommandError(
            "This machine's Crawladmin is newer than the database. "
            f"Upgrade and start the one that uses {other} first, or install its version here."
        )
    if machines := sorted(set(Supervisor.living().values_list("machine", flat=True))):
        raise CommandError(
            f"The database must be upgraded, and an older Crawladmin is using it on {', '.join(machines)}. "
            "Stop it there, and try again."
        )
