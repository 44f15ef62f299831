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
        yield from _delete_urls(job.crawl_id) if model is models.Url else _delete_rows(model, job.crawl_id)
    yield from _delete_likenesses(job.crawl_id)
    spool.remove_folder(job.crawl_id)
    crawl_removed.send(Crawl, crawl_id=job.crawl_id)
    Crawl.objects.filter(pk=job.crawl_id).delete()


def _delete_rows(model: type[Model], crawl_id: int) -> Steps:
    table = sql.table(model)
    while found := sql.rows(f"SELECT id FROM {table.name} WHERE crawl_id = %s LIMIT {STEP}", crawl_id):
        with writing_step():
            table.delete([pk for (pk,) in found])
        yield


def _delete_urls(crawl_id: int) -> Steps:
    """In the order of their spelling, so that a step touches few pages of the largest indexes."""
    find = f"SELECT id, url FROM crawls_url WHERE crawl_id = %s AND url > %s ORDER BY url LIMIT {STEP}"
    found = [(0, "")]
    while found := sql.rows(find, crawl_id, found[-1][1]):
        with writing_step():
            for model in (models.Page, models.Watch, models.Url):
                sql.table(model).delete([pk for pk, _ in found])
        yield


def _delete_likenesses(crawl_id: int) -> Steps:
    """These have no index by crawl, which every fetched page would pay for, so the table is walked once."""
    find = f"SELECT id FROM crawls_likeness WHERE id > %s AND crawl_id = %s ORDER BY id LIMIT {STEP}"
    ids = [0]
    while ids := [pk for (pk,) in sql.rows(find, ids[-1], crawl_id)]:
        with writing_step():
            sql.table(models.Likeness).delete(ids)
        yield
