"""The job that removes a deleted crawl, a little at a time so that other crawls go on."""

from django.db.models import Model
from django.dispatch import Signal

from crawladmin.crawls import models, sql
from crawladmin.crawls.archives import spool
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Crawl, Job

STEP = 1000
# Sent with `crawl_id`, perhaps more than once, for whoever keeps files or rows of a crawl.
crawl_removed = Signal()

_TABLES = (
    models.Queue,
    models.IndexChange,
    models.Url,
    models.Visit,
    models.Change,
    models.HeldRemoval,
    models.Hold,
    models.Frame,
    models.Origin,
    models.QuotaUse,
    models.Tally,
    models.Sample,
    models.Seed,
    models.AllowedSite,
    models.DisallowedSite,
)


def delete_crawl(job: Job) -> Steps:
    for model in _TABLES:
        if model is models.Url:
            # By spelling, so that a step touches few pages of the largest indexes.
            yield from _delete_in_order(model, job.crawl_id, "url", "", models.Page, models.Watch)
        elif model is models.Origin:
            yield from _delete_in_order(model, job.crawl_id, "root", "", models.OriginEvidence)
        else:
            yield from _delete_rows(model, job.crawl_id)
    # These have no index by crawl, which every fetched page would pay for.
    yield from _delete_in_order(models.Likeness, job.crawl_id, "id", 0)
    spool.remove_folder(job.crawl_id)
    crawl_removed.send(Crawl, crawl_id=job.crawl_id)
    Crawl.objects.filter(pk=job.crawl_id).delete()


def _delete_rows(model: type[Model], crawl_id: int) -> Steps:
    table = sql.table(model)
    while found := sql.rows(f"SELECT id FROM {table.name} WHERE crawl_id = %s LIMIT {STEP}", crawl_id):
        with writing_step():
            table.delete([pk for (pk,) in found])
        yield


def _delete_in_order(
    model: type[Model], crawl_id: int, key: str, after: object, *parts: type[Model]
) -> Steps:
    """Walks the table once. The rows of `parts` have the same ids, and go with them."""
    table = sql.table(model).name
    find = f"SELECT id, {key} FROM {table} WHERE crawl_id = %s AND {key} > %s ORDER BY {key} LIMIT {STEP}"
    while found := sql.rows(find, crawl_id, after):
        after = found[-1][1]
        with writing_step():
            for each in (*parts, model):
                sql.table(each).delete([pk for pk, _ in found])
        yield
