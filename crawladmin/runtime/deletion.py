"""The job that removes a deleted crawl, a little at a time so that other crawls go on."""

from typing import Any

from django.db.models import F, Model, QuerySet, TextField, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Length

from crawladmin.crawls import models
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Crawl, Job
from crawladmin.db import sql
from crawladmin.db.space.reclaim import reclaim_space, rows_that_fit
from crawladmin.exchange.archives import spool
from crawladmin.search.index import storage
from crawladmin.search.models import Click, Correction

STEP = 1000

_TABLES = (
    models.Queue,
    models.ChangeLogEntry,
    models.Url,
    models.Visit,
    models.Change,
    models.HeldRemoval,
    models.RemovalHold,
    models.Frame,
    models.Origin,
    models.QuotaUse,
    models.Tally,
    models.Sample,
    models.Seed,
    models.AllowedSite,
    models.DisallowedSite,
    models.Revision,
    Click,
)
# Of the rows that may be large.
_SIZES: dict[type[Model], Combinable] = {
    models.Url: F("page__stored_bytes"),
    models.Visit: Length("headers"),
    models.Change: Length("old_content"),
    models.Origin: Length("robots_text"),
    models.Revision: Length(Cast("settings", TextField())),
    models.ReportChunk: Length(Cast("rows", TextField())),
}


def delete_crawl(job: Job) -> Steps:
    # The files go first, which makes room for deleting the rows.
    _remove_files(job.crawl_id)
    for model in _TABLES:
        rows = model._default_manager.filter(crawl_id=job.crawl_id)
        if model is models.Url:
            # By spelling, so that a step touches few pages of the largest indexes.
            yield from _delete_in_order(rows, "url", "", models.Page, models.RevisitSchedule)
        elif model is models.Origin:
            yield from _delete_in_order(rows, "root", "", models.OriginEvidence)
        else:
            yield from _delete_rows(rows)
    # These have no index by crawl, which every fetched page would pay for.
    yield from _delete_in_order(models.FingerprintKey.objects.filter(crawl_id=job.crawl_id), "id", 0)
    yield from _delete_rows(models.ReportChunk.objects.filter(report__crawl_id=job.crawl_id))
    Correction.objects.filter(crawl_id=job.crawl_id).delete()
    _remove_files(job.crawl_id)
    # While the job is still open, so that it is done again after a kill.
    yield from reclaim_space(models.Tally.bytes_in_all_crawls)
    Crawl.objects.filter(pk=job.crawl_id).delete()


def failed_deletions() -> QuerySet[Job]:
    """Returns the deletions that have failed. Their crawls have no dashboard to show them."""
    return Job.objects.filter(kind="delete").exclude(error="")


def _remove_files(crawl_id: int) -> None:
    spool.remove_folder(crawl_id)
    storage.remove(crawl_id)


def _delete_rows(rows: QuerySet[Any]) -> Steps:
    while found := rows_that_fit(list(rows.values_list("pk", _SIZES.get(rows.model, Value(0)))[:STEP])):
        with writing_step():
            sql.table(rows.model).delete([pk for pk, _ in found])  # the ORM takes twice as long
        yield


def _delete_in_order(rows: QuerySet[Any], key: str, after: object, *parts: type[Model]) -> Steps:
    """Deletes in one pass by `key`. The rows of `parts` have the same ids, and go with them."""
    ordered = rows.order_by(key).values_list("pk", key, _SIZES.get(rows.model, Value(0)))
    while found := rows_that_fit(list(ordered.filter(**{f"{key}__gt": after})[:STEP])):
        after = found[-1][1]
        with writing_step():
            for each in (*parts, rows.model):
                sql.table(each).delete([pk for pk, *_ in found])
        yield
