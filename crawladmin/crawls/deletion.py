"""The job that removes a deleted crawl, a little at a time so that other crawls go on."""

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
        table = model._meta.db_table
        while ids := [
            pk for (pk,) in sql.rows(f"SELECT id FROM {table} WHERE crawl_id = %s LIMIT {STEP}", job.crawl_id)
        ]:
            with writing_step():
                if model is models.Url:
                    sql.table(models.Page).delete(ids)
                    sql.table(models.Watch).delete(ids)
                sql.run_in(f"DELETE FROM {table} WHERE id IN ({{}})", ids)
            yield
    yield from _delete_likenesses(job.crawl_id)
    spool.remove_folder(job.crawl_id)
    crawl_removed.send(Crawl, crawl_id=job.crawl_id)
    Crawl.objects.filter(pk=job.crawl_id).delete()


def _delete_likenesses(crawl_id: int) -> Steps:
    """These have no index by crawl, which every fetched page would pay for, so the table is walked once."""
    find = f"SELECT id FROM crawls_likeness WHERE id > %s AND crawl_id = %s ORDER BY id LIMIT {STEP}"
    ids = [0]
    while ids := [pk for (pk,) in sql.rows(find, ids[-1], crawl_id)]:
        with writing_step():
            sql.table(models.Likeness).delete(ids)
        yield
