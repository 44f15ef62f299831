from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

# For references between the big tables. Nothing checks or cascades, so that batches are cheap and a crawl
# can be deleted a little at a time. Each table declares the indexes that it needs.
UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}


class BytewiseTextField(models.TextField):
    """Sorts by bytes on every database, so that a prefix is a range of its index."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}
