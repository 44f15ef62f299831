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
class BackgroundTask:
    lock: str  # held by whoever does it
    function_path: str
    arguments: tuple[object, ...] = ()


class BackgroundWorkers:
    """Sends a task again whenever it is wanted and nobody holds its lock, so a lost task costs only time."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._sent: dict[BackgroundTask, float] = {}

    def top_up(self, tasks: list[BackgroundTask]) -> None:
        now = time.monotonic()
        waiting = [task for task in tasks if not file_locks.is_locked(task.lock)]
        if self._sent:
            self.cluster.ensure_running()  # it may have been killed before it took the task
            # A task leaves the broker once it has run, which may be between two checks of its lock.
            in_broker = self.cluster.has_tasks()
            self._sent = {task: at for task, at in self._sent.items() if task in waiting and in_broker}
            if self._sent and not self.cluster.is_up():
                self._sent = dict.fromkeys(self._sent, now)
        if any(now > at + _PICK_UP_SECONDS for at in self._sent.values()):
            self._sent.clear()
            if len(waiting) == len(tasks):
                logger.warning("The %s workers do not answer, and are being restarted.", self.cluster.queue)
                self.cluster.kill()
                self.cluster.forget_tasks()
        room = self.cluster.workers - (len(tasks) - len(waiting)) - len(self._sent)
        for task in [task for task in waiting if task not in self._sent][: max(room, 0)]:
            self.cluster.send(task.function_path, *task.arguments)
            self._sent[task] = now


def job_tasks(only_crawl_id: int | None) -> list[BackgroundTask]:
    return [
        BackgroundTask(jobs.lock_name(kind, crawl_id), "crawladmin.crawls.jobs.run_job", (job_id,))
        for job_id, kind, crawl_id in jobs.open_jobs(only_crawl_id)
    ]
