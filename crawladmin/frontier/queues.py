"""Per-origin queues, like Mercator's back queues. Each has a due time, so waiting URLs are not scanned.

Plain SQL here runs several times for each origin and batch, where the ORM would slow a broad crawl.
"""

from collections import Counter

from django.db.models import Value
from django.db.models.functions import Concat

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Host, Origin, Queue, Url, Wait
from crawladmin.db import concurrency, sql
from crawladmin.frontier.knowledge import CrawlKnowledge
from fetcher import urls

QUEUES = sql.table(Queue)
FRONT = -1e9  # the priority of a URL that is to be fetched next


class QueueChanges:
    """Collects the URLs that one transaction moves between queues, and updates sizes and due times."""

    def __init__(self, crawl_id: int, knowledge: CrawlKnowledge) -> None:
        self._crawl_id = crawl_id
        self._knowledge = knowledge
        self._ids: dict[tuple[str, str], int] = {}
        self._growth: Counter[int] = Counter()
        self._earliest: dict[int, float] = {}
        self._reordered: set[int] = set()

    def id_for(self, url: str, quotas: str) -> int:
        root, host, _ = urls.split(url)
        if (root, quotas) not in self._ids:
            origin = self._knowledge.origin(root) or self._create_origin(root, host)
            self._ids[root, quotas] = self._queue_id(origin, quotas)
        return self._ids[root, quotas]

    def note(self, old_queue_id: int | None, url: Url) -> None:
        """Call for each changed URL, whether or not it changed queue."""
        if old_queue_id is not None:
            self._growth[old_queue_id] -= 1
        if url.queue_id is not None and url.due_at is not None:
            self._growth[url.queue_id] += 1
            self._earliest[url.queue_id] = min(url.due_at, self._earliest.get(url.queue_id, url.due_at))
            if url.priority == FRONT:
                self._reordered.add(url.queue_id)

    def write(self, now: float) -> None:
        queues = QUEUES.select_in("id IN ({})", self._growth)
        for queue in queues:
            queue.size += self._growth[queue.pk]
            queue.stamp += queue.pk in self._reordered
            if queue.size == 0:
                queue.due_at, queue.waits_for = None, Wait.NOTHING.value
            elif queue.pk in self._earliest and queue.waits_for in (Wait.NOTHING, Wait.RETRY):
                due_at = max(now, self._earliest[queue.pk])
                if queue.due_at is None or due_at < queue.due_at:
                    queue.due_at = due_at
                    queue.waits_for = (Wait.RETRY if due_at > now else Wait.NOTHING).value
        QUEUES.update(queues, ("size", "stamp", "due_at", "waits_for"))

    def _create_origin(self, root: str, host: str) -> Origin:
        sql.table(Origin).insert([sql.table(Origin).new(crawl_id=self._crawl_id, root=root, host=host)])
        self._knowledge.forget_origin(root)
        origin = self._knowledge.origin(root)
        assert origin
        self._queue_id(origin, Queue.ROBOTS)
        return origin

    def _queue_id(self, origin: Origin, quotas: str) -> int:
        find = "SELECT id FROM crawls_queue WHERE origin_id = %s AND quotas = %s"
        if not (found := sql.rows(find, origin.pk, quotas)):
            queue = QUEUES.new(crawl_id=self._crawl_id, origin_id=origin.pk, quotas=quotas)
            queue.host_id = _host_id(origin.host)
            QUEUES.insert([queue])
            found = sql.rows(find, origin.pk, quotas)
        return int(found[0][0])


def _host_id(name: str) -> int:
    find = "SELECT id FROM crawls_host WHERE name = %s"
    if not (found := sql.rows(find, name)):
        # Two crawls that added the same hosts in different orders would wait for each other.
        concurrency.acquire(concurrency.AdvisoryLock.ADD_HOSTS)
        sql.table(Host).insert([sql.table(Host).new(name=name)], "ON CONFLICT DO NOTHING")
        found = sql.rows(find, name)
    return int(found[0][0])


def wake_queues(now: float, column: str, value: int) -> None:
    """Makes the filled queues of a crawl or an origin due now, whatever they waited for."""
    sql.run(
        "UPDATE crawls_queue SET due_at = CASE WHEN due_at < %s THEN due_at ELSE %s END, "
        f"waits_for = '', stamp = stamp + 1 WHERE {column} = %s AND size > 0",
        *(now, now, value),
    )


def schedule_robots(origin_id: int, due_at: float | None, host: str | None = None) -> None:
    """Sets when the origin's robots.txt or next probe is due. `host` is where robots.txt has redirected."""
    move = "" if host is None else f", host_id = {_host_id(host)}"
    statement = f"UPDATE crawls_queue SET due_at = %s{move} WHERE origin_id = %s AND quotas = %s"
    sql.run(statement, due_at, origin_id, Queue.ROBOTS)


def reevaluate_origins(crawl_id: int, **which: object) -> None:
    """Has a job reevaluate every URL of the origins that this filter selects."""
    if Origin.objects.filter(crawl_id=crawl_id, **which).update(reevaluate_from=Concat("root", Value("/"))):
        jobs.ensure(crawl_id, "settle")  # runs `crawling/reevaluation.py`
