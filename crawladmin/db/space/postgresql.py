"""Gives back what PostgreSQL can without keeping other crawls waiting."""

import logging
from collections.abc import Iterator

from django.apps import apps
from django.db import OperationalError
from django.db.models import Sum

from crawladmin.crawls.models import Tally
from crawladmin.db import sql
from crawladmin.db.space.compaction import MOST_REWRITTEN_BYTES
from fetcher.outcomes import Outcome

logger = logging.getLogger(__name__)

_BYTES_FOR_EACH_URL = 1000
_LEAST_TABLE_BYTES = 1000**2


def vacuum() -> Iterator[None]:
    """A plain VACUUM frees rows for reuse, and cuts only empty ends off. A full one locks and copies."""
    tables = [model._meta.db_table for model in apps.get_models()]
    statement = "SELECT name, pg_total_relation_size(name) FROM unnest(%s::text[]) AS name ORDER BY 2"
    sizes = {name: size for name, size in sql.rows(statement, tables) if size >= _LEAST_TABLE_BYTES}
    rewrites = _used_bytes() <= min(MOST_REWRITTEN_BYTES, 0.75 * sum(sizes.values()))
    for table in sizes:
        for options in ("ANALYZE", "FULL")[: 1 + rewrites]:
            _vacuum(table, options)
            yield


def _used_bytes() -> int:
    totals = Tally.objects.filter(host=Tally.WHOLE_CRAWL).values_list("name").annotate(Sum("count"))
    counts: dict[str, int] = dict(totals)
    return counts.get(Tally.STORED_BYTES, 0) + _BYTES_FOR_EACH_URL * sum(counts.get(o, 0) for o in Outcome)


def _vacuum(table: str, options: str) -> None:
    # Everyone else would queue behind a request for the table's lock.
    sql.run("SET lock_timeout = '2s'")
    try:
        sql.run(f"VACUUM ({options}) {table}")
    except OperationalError as error:
        logger.warning("The table %s keeps its size for now: %s", table, error)
    finally:
        sql.run("RESET lock_timeout")
