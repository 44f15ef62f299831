"""Copies every row of every model from SQLite to PostgreSQL, in little memory."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model

from crawladmin.db import sql

_ROWS_AT_ONCE = 50  # a page may take megabytes
_PLAIN = (int, str, float, bytes, type(None))


def copy_all(source: BaseDatabaseWrapper) -> Iterator[tuple[str, int]]:
    """Yields each table's name and count of rows. Call in a transaction."""
    models = [
        model
        for model in apps.get_models(include_auto_created=True)
        # django-q's tasks were meant for processes that have ended.
        if model._meta.managed and not model._meta.proxy and model._meta.app_label != "django_q"
    ]
    connection.check_constraints()  # leaves every foreign key deferred, which a migration may have undone
    # Migrating made content types and permissions, under ids that may differ from the source's.
    for model in models:
        model._base_manager.all().delete()
    for model in models:
        yield model._meta.db_table, _copy(model, source)
    _continue_sequences(models, source)


def _copy(model: type[Model], source: BaseDatabaseWrapper) -> int:
    fields = [field for field in model._meta.local_concrete_fields if not getattr(field, "generated", False)]
    rows = model._base_manager.using(source.alias).order_by().values_list(*(each.attname for each in fields))
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    count = 0
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {_table(model)} ({columns}) FROM STDIN") as copy,
    ):
        for row in rows.iterator(_ROWS_AT_ONCE):
            copy.write_row(list(map(_prepared, fields, row, strict=True)))
            count += 1
    return count


def _prepared(field: Field, value: Any) -> Any:
    if isinstance(value, _PLAIN) and not isinstance(field, JSONField):
        return value.replace("\0", "") if isinstance(value, str) else value
    return field.get_db_prep_save(value, connection)


def _continue_sequences(models: list[type[Model]], source: BaseDatabaseWrapper) -> None:
    """Sets each sequence to the last id ever given, not the highest left: ids name index files."""
    with source.cursor() as cursor:
        cursor.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")
        last_ids = dict(cursor.fetchall())
    for model in models:
        if last_id := last_ids.get(model._meta.db_table):
            statement = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            sql.run(statement, _table(model), model._meta.pk.column, last_id)


def _table(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)
