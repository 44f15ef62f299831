"""Checks that `start`, `crawl` or `worker` may use the database, and decides which folder has the index."""

import logging
import shutil

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction

from crawladmin.crawls import index_owner
from crawladmin.crawls.models import IndexOwner, Supervisor
from crawladmin.db import concurrency
from crawladmin.db.file_locks import is_locked
from crawladmin.runtime.database.schema import applied_to, refuse_newer
from crawladmin.search.index import storage

logger = logging.getLogger(__name__)


def join_to_serve() -> None:
    """Joins as `start`, which takes the index over from a folder that is no longer in use."""
    if not concurrency.is_shared():
        return
    with transaction.atomic():
        concurrency.acquire(concurrency.AdvisoryLock.INDEX_OWNER)
        if other := index_owner.elsewhere():
            if Supervisor.living().filter(keeps_index=True).exists():
                raise CommandError(
                    f"Crawladmin is already running on this database, with its data in {other}. "
                    "Run `crawladmin worker` here, or stop that one first."
                )
            logger.warning("The search index was kept in %s, and will be built anew here.", other)
        _own_index(is_new=bool(other))


def join_to_crawl() -> bool:
    """Returns whether this folder keeps the index. If not, `start` indexes the crawl and runs its jobs."""
    if not concurrency.is_shared():
        return True
    with transaction.atomic():
        concurrency.acquire(concurrency.AdvisoryLock.INDEX_OWNER)
        if (other := index_owner.elsewhere()) is None:
            _own_index(is_new=False)
            return True
    if not Supervisor.serving().exists():
        raise CommandError(
            f"The search index of this database is kept in {other}. "
            "Run this command there, or leave `crawladmin start` running there."
        )
    _check_secret()
    return False


def join_to_fetch() -> None:
    if concurrency.is_shared():
        _check_secret()
    elif not (is_locked("start") or Supervisor.living().filter(keeps_index=True).exists()):
        raise CommandError(
            f"There is nothing to join: Crawladmin is not running on {settings.DATA_DIR}. To join another "
            "machine, set DATABASE_URL to its PostgreSQL database and CRAWLADMIN_SECRET_KEY to its secret "
            "key. To crawl on this one, run `crawladmin start`, which has workers of its own."
        )


def check_still_joined(keeps_index: bool) -> None:
    """Repeats the checks, since an upgrade or a takeover can happen while a supervisor runs."""
    if not concurrency.is_shared():
        return
    refuse_newer(applied_to(connection))
    if not keeps_index:
        _check_secret()
    elif other := index_owner.elsewhere():
        raise CommandError(f"Another Crawladmin has taken over this database, with its data in {other}.")


def _own_index(is_new: bool) -> None:
    if is_new or not IndexOwner.objects.update(**index_owner.location()):
        # It is that of another database, or lacks the changes that another folder's indexer has read.
        shutil.rmtree(storage.root(), ignore_errors=True)
        index_owner.claim()


def _check_secret() -> None:
    known = IndexOwner.objects.first()
    if known.secret_digest == index_owner.secret_digest() if known else settings.IS_SECRET_KEY_GIVEN:
        return
    fault = "is not this installation's secret key" if settings.IS_SECRET_KEY_GIVEN else "is not set"
    raise CommandError(
        f"CRAWLADMIN_SECRET_KEY {fault}. Give it the value that it has where `crawladmin start` runs, "
        f"or else the text of the file secret_key in {known or 'the data folder there'}."
    )
