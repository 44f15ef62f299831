"""Plain SQL, fit for SQLite and PostgreSQL, for the hot path. There the ORM costs more than the database."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from django.db import connection, models
from django.db.models.base import ModelState

_CHUNK = 500


def rows(statement: str, *params: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall()


def rows_in(statement: str, values: Collection[Any], *params: Any) -> list[Any]:
    """For a statement with `{}` where the values go, after its other parameters."""
    return [row for chunk in chunks(list(values)) for row in rows(_fill(statement, chunk), *params, *chunk)]


def run(statement: str, *params: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return int(cursor.rowcount)


def run_in(statement: str, values: Collection[Any], *params: Any) -> None:
    for chunk in chunks(list(values)):
        run(_fill(statement, chunk), *params, *chunk)


def run_many(statement: str, param_rows: Sequence[Sequence[Any]]) -> None:
    if param_rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, param_rows)


def chunks[T](values: Sequence[T], size: int = _CHUNK) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def batches(rows: models.QuerySet[Any, Any], key: str, after: Any, size: int = _CHUNK) -> Iterator[list[Any]]:
    """Keyset pagination of a `values_list()` whose first column is `key`. No read stays open in between."""
    while found := list(rows.filter(**{f"{key}__gt": after}).order_by(key)[:size]):
        yield found
        after = found[-1][0]


def _fill(statement: str, chunk: Sequence[Any]) -> str:
    return statement.format(", ".join(["%s"] * len(chunk)))


class Table[M: models.Model]:
    """Reads and writes a model's instances without the ORM's conversions, so only plain columns work."""

    def __init__(self, model: type[M], without: tuple[str, ...]) -> None:
        self._model = model
        self.name = model._meta.db_table
        fields = [field for field in model._meta.concrete_fields if field.name not in without]
        self._columns = [field.attname for field in fields]
        self._defaults = {field.attname: field.get_default() for field in fields}
        self._key = model._meta.pk.attname
        self._select = f"SELECT {_quoted(self._columns)} FROM {self.name} WHERE "

    def new(self, **values: Any) -> M:
        instance = self._model.__new__(self._model)
        instance.__dict__ = {**self._defaults, **values, "_state": ModelState()}
        return instance

    def select(self, where: str, *params: Any) -> list[M]:
        return [self._instance(row) for row in rows(self._select + where, *params)]

    def select_in(self, where: str, values: Collection[Any], *params: Any) -> list[M]:
        return [self._instance(row) for row in rows_in(self._select + where, values, *params)]

    def insert(self, instances: Collection[M], on_conflict: str = "") -> None:
        """New instances do not learn their ids."""
        columns = [column for column in self._columns if column != "id"]
        marks = ", ".join(["%s"] * len(columns))
        statement = f"INSERT INTO {self.name} ({_quoted(columns)}) VALUES ({marks}) {on_conflict}"
        self._write(statement, columns, instances)

    def update(self, instances: Collection[M], columns: Sequence[str]) -> None:
        assignments = ", ".join(f'"{column}" = %s' for column in columns)
        statement = f"UPDATE {self.name} SET {assignments} WHERE {self._key} = %s"
        self._write(statement, [*columns, self._key], instances)

    def delete(self, keys: Collection[int]) -> None:
        run_in(f"DELETE FROM {self.name} WHERE {self._key} IN ({{}})", keys)

    def _write(self, statement: str, columns: list[str], instances: Collection[M]) -> None:
        values = itemgetter(*columns)
        run_many(statement, [values(instance.__dict__) for instance in instances])

    def _instance(self, row: Sequence[Any]) -> M:
        instance = self._model.__new__(self._model)
        instance.__dict__ = dict(zip(self._columns, row, strict=True), _state=ModelState())
        instance._state.adding = False
        return instance


_tables = cache(Table)


def table[M: models.Model](model: type[M], without: tuple[str, ...] = ()) -> Table[M]:
    """Columns left out are read when first used, as with `defer()`."""
    return _tables(model, without)


def _quoted(columns: list[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
