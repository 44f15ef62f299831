"""Removes what search keeps of a deleted crawl."""

from typing import Any

from crawladmin.crawls import sql
from crawladmin.crawls.deletion import STEP
from crawladmin.search import storage
from crawladmin.search.models import Click, Correction


def remove_crawl(crawl_id: int, **signal: Any) -> None:
    storage.remove(crawl_id)
    Correction.objects.filter(crawl_id=crawl_id).delete()
    table = Click._meta.db_table
    some = f"SELECT id FROM {table} WHERE crawl_id = %s LIMIT {STEP}"
    while sql.run(f"DELETE FROM {table} WHERE id IN ({some})", crawl_id):
        pass
