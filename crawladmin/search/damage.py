"""Tells damaged search files from other faults."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import Error as DatabaseError

from crawladmin.search import storage

logger = logging.getLogger(__name__)


class IndexDamaged(Exception):
    """The files have been condemned, and will be built again from the database."""


@contextmanager
def watching_for_damage(crawl_id: int, name: str, index: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, SystemExit, DatabaseError, IndexDamaged:
        raise
    except BaseException as error:  # a panic in tantivy is no Exception
        if storage.is_intact(index, thorough=True):
            raise
        logger.warning("The search index in %s is damaged, and will be rebuilt: %s", index, error)
        storage.condemn(crawl_id, name)
        raise IndexDamaged from error
