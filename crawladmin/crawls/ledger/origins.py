"""Changing an origin's row, so that the rest of the transaction sees it."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger.ledger import Ledger
from crawladmin.crawls.ledger.queues import wake_queues
from crawladmin.crawls.models import Origin


def update_origin(ledger: Ledger, origin: Origin, **values: object) -> None:
    assignments = ", ".join(f"{column} = %s" for column in values)
    sql.run(f"UPDATE crawls_origin SET {assignments} WHERE id = %s", *values.values(), origin.pk)
    vars(origin).update(values)
    ledger.knowledge.forget_origin(origin.root)


def expire_robots(ledger: Ledger, origin_id: int) -> None:
    """robots.txt is read again before any more pages."""
    update_origin(ledger, ledger.knowledge.origin_by_id(origin_id), robots_expires_at=0)
    wake_queues(ledger.now, "origin_id", origin_id)
