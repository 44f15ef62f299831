"""What a crawl has yet to fetch: its queues, and the URLs of one in the order of their turn."""

from django.db.models import QuerySet, Sum

from crawladmin.crawls.models import Queue, Url
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, number_in, paged, urls_by_id


def queues_of(crawl_id: int) -> QuerySet[Queue]:
    """Returns the crawl's queues, with what `reasons.queue_waits_for` needs."""
    return (
        Queue.objects.filter(crawl_id=crawl_id).select_related("origin", "host").defer("origin__robots_text")
    )


def backlogs(crawl_id: int) -> dict[str, int]:
    """Returns how many URLs wait under each set of quotas, by its patterns as a queue stores them."""
    limited = Queue.objects.filter(crawl_id=crawl_id, size__gt=0, quotas__gt="")
    return dict(limited.values_list("quotas").annotate(Sum("size")))


def list_queues(crawl_id: int, quota: str = "", after: str = "") -> Paged[Queue]:
    """Lists the queues that hold URLs, or those of them under the quota with this pattern."""
    filled = queues_of(crawl_id).filter(size__gt=0).order_by("quotas", "pk")
    if quota:
        filled = filled.filter(quotas__in=[key for key in backlogs(crawl_id) if quota in key.split("\n")])
    pk, _, quotas = after.partition("-")
    rows = [
        *filled.filter(quotas=quotas, pk__gt=number_in(pk))[: PAGE_SIZE + 1],
        *filled.filter(quotas__gt=quotas)[: PAGE_SIZE + 1],
    ]
    return paged(rows, lambda queue: f"{queue.pk}-{queue.quotas}")


def list_queued(queue_id: int, after: str = "") -> Paged[Url]:
    due_at, priority, pk = _place_in(after)
    places = Url.objects.filter(queue_id=queue_id).order_by("due_at", "priority", "pk")
    # Three ranges of the index: given one comparison of all three columns, SQLite reads through the ties.
    ranges = (
        places.filter(due_at=due_at, priority=priority, pk__gt=pk),
        places.filter(due_at=due_at, priority__gt=priority),
        places.filter(due_at__gt=due_at),
    )
    rows = [row for each in ranges for row in each.values_list("due_at", "priority", "pk")[: PAGE_SIZE + 1]]
    page = paged(rows, lambda row: "_".join(map(str, row)))
    return Paged(urls_by_id([row[-1] for row in page.rows]), page.after)


def _place_in(cursor: str) -> tuple[float, float, int]:
    try:
        due_at, priority, pk = cursor.split("_")
        return float(due_at), float(priority), number_in(pk)
    except ValueError:
        return -1, 0, 0
