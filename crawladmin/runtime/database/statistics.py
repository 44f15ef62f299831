"""Keeps PostgreSQL's planner aware of a growing crawl.

By itself it samples a table again only when a tenth has changed. Until then it takes a new crawl beside a
large one for empty, and reads all of that crawl's URLs to find one.
"""

import threading
from contextlib import closing, suppress

from django.apps import apps
from django.db import connection
from django.db.models import Sum

from crawladmin.crawls.models import Crawl, Tally
from crawladmin.db import sql
from crawladmin.db.concurrency import OUTAGES, is_shared
from fetcher.outcomes import Outcome

_GROWTH = 3
_LEAST_URLS = 2000  # fewer are quick to read under any plan


class Statistics:
    def __init__(self) -> None:
        self._sampled_at_size: dict[int, int] = {}
        self.sampling = threading.Thread()

    def keep_up(self) -> None:
        if not is_shared() or self.sampling.is_alive():
            return
        running = Crawl.objects.filter(state=Crawl.State.RUNNING)
        totals = Tally.objects.filter(crawl__in=running, host=Tally.WHOLE_CRAWL, name__in=Outcome)
        sizes = dict(totals.values_list("crawl_id").annotate(Sum("count")))
        if any(
            size >= max(_LEAST_URLS, _GROWTH * self._sampled_at_size.get(pk, 0)) for pk, size in sizes.items()
        ):
            self._sampled_at_size |= sizes
            # It takes seconds on large tables, and the supervisor's tick must not wait.
            self.sampling = threading.Thread(target=_sample, name="statistics", daemon=True)
            self.sampling.start()


def _sample() -> None:
    tables = [model._meta.db_table for model in apps.get_models() if hasattr(model, "crawl_id")]
    with suppress(*OUTAGES), closing(connection):
        sql.run(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
