"""Changing an origin's row, so that the rest of the transaction sees it."""

from crawladmin.crawls.models import Origin
from crawladmin.db import sql
from crawladmin.frontier.queues import wake_queues
from crawladmin.frontier.transaction import FrontierTransaction


def update_origin(frontier: FrontierTransaction, origin: Origin, **values: object) -> None:
    assignments = ", ".join(f"{column} = %s" for column in values)
    sql.run(f"UPDATE crawls_origin SET {assignments} WHERE id = %s", *values.values(), origin.pk)
    vars(origin).update(values)
    frontier.knowledge.forget_origin(origin.root)


def expire_robots(frontier: FrontierTransaction, origin_id: int) -> None:
    """robots.txt is read again before any more pages."""
    update_origin(frontier, frontier.knowledge.origin_by_id(origin_id), robots_expires_at=0)
    wake_queues(frontier.now, "origin_id", origin_id)
