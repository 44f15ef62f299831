"""Keeps the indexer and the long jobs going. Both run on the machine that has the data folder."""

import logging
import time
from dataclasses import dataclass

from crawladmin.crawls import jobs
from crawladmin.db import file_locks
from crawladmin.runtime.supervision.cluster import Cluster

logger = logging.getLogger(__name__)

_PICK_UP_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Chore:
    lock: str  # held by whoever does it
    function_path: str
    arguments: tuple[object, ...] = ()


class Background:
    """Sends a chore again whenever it is wanted and nobody holds its lock, so a lost task costs only time."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._sent: dict[Chore, float] = {}

    def top_up(self, chores: list[Chore]) -> None:
        now = time.monotonic()
        waiting = [chore for chore in chores if not file_locks.is_locked(chore.lock)]
        if self._sent:
            self.cluster.ensure_running()  # it may have been killed before it took the task
            # A task leaves the broker once it has run, which may be between two looks at its lock.
            in_broker = self.cluster.has_tasks()
            self._sent = {chore: at for chore, at in self._sent.items() if chore in waiting and in_broker}
            if self._sent and not self.cluster.is_up():
                self._sent = dict.fromkeys(self._sent, now)
        if any(now > at + _PICK_UP_SECONDS for at in self._sent.values()):
            self._sent.clear()
            if len(waiting) == len(chores):
                logger.warning("The %s workers do not answer, and are being restarted.", self.cluster.queue)
                self.cluster.kill()
                self.cluster.forget_tasks()
        room = self.cluster.workers - (len(chores) - len(waiting)) - len(self._sent)
        for chore in [chore for chore in waiting if chore not in self._sent][: max(room, 0)]:
            self.cluster.send(chore.function_path, *chore.arguments)
            self._sent[chore] = now


def job_chores(only_crawl_id: int | None) -> list[Chore]:
    return [
        Chore(jobs.lock_name(kind, crawl_id), "crawladmin.crawls.jobs.run_job", (job_id,))
        for job_id, kind, crawl_id in jobs.open_jobs(only_crawl_id)
    ]
