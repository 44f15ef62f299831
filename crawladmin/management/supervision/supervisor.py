"""What `start`, `worker` and `crawl` run: the clusters, and the tick that keeps them fed."""

import logging
import os
import signal
import socket
import time
from contextlib import suppress
from types import TracebackType
from typing import Self

from django.db import InterfaceError, OperationalError, connection
from django_q.models import Failure, OrmQ

from crawladmin.crawls import clock, control, models, sql
from crawladmin.crawls.models import Crawl
from crawladmin.management.supervision.background import Background, Chore, job_chores
from crawladmin.management.supervision.fetching import Fetching
from crawladmin.search import upkeep

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25
JOB_WORKERS = 3
_HEARTBEAT_SECONDS = 5
_FORGOTTEN_SECONDS = 86_400
_INDEXING = Chore(upkeep.INDEXER_LOCK, "crawladmin.search.indexer.run_indexer")


class Supervisor:
    def __init__(self, workers: int, only_crawl_id: int | None = None, *, keeps_index: bool = True) -> None:
        self._only_crawl_id = only_crawl_id
        self._keeps_index = keeps_index
        now = clock.now()
        self._row = models.Supervisor.objects.create(
            machine=socket.gethostname(),
            pid=os.getpid(),
            workers=workers,
            only_crawl_id=only_crawl_id,
            started_at=now,
            seen_at=now,
        )
        self._fetching = Fetching(self._row.pk, workers, only_crawl_id)
        self._indexing = Background(f"index-{self._row.pk}", 1, "crawladmin.search.indexer")
        self._jobs = Background(f"jobs-{self._row.pk}", JOB_WORKERS, "crawladmin.crawls.tuning.apply")
        self._clusters = (self._fetching.cluster, self._indexing.cluster, self._jobs.cluster)
        self._beat_at = 0.0
        self.is_stopping = False

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up stays ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: setattr(self, "is_stopping", True))
        # Only the web UI needs the other two at a moment's notice.
        is_serving = self._keeps_index and self._only_crawl_id is None
        for cluster in self._clusters if is_serving else self._clusters[:1]:
            cluster.ensure_running()
        self._forget_the_dead()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            with suppress(OperationalError, InterfaceError):
                self.dismiss_shifts()
        finally:
            for cluster in self._clusters:
                cluster.kill()
        with suppress(OperationalError, InterfaceError):
            for cluster in self._clusters:
                cluster.forget_tasks()
            self._row.delete()

    def run(self) -> None:
        while not self.is_stopping:
            self.tick()
            time.sleep(TICK_SECONDS)

    def tick(self) -> None:
        try:
            self._tick()
        except (OperationalError, InterfaceError) as error:
            logger.warning("The database is not answering, and will be tried again: %s", error)
            connection.close()
            time.sleep(1)

    def dismiss_shifts(self) -> None:
        self._fetching.dismiss()

    def _tick(self) -> None:
        running_ids = [pk for (pk,) in sql.rows("SELECT id FROM crawls_crawl WHERE state = 'running'")]
        self._fetching.top_up(running_ids)
        if self._keeps_index:
            if self._only_crawl_id is None:
                for crawl_id in running_ids:
                    control.finish_if_done(Crawl(pk=crawl_id))
            upkeep.request_due_jobs(self._only_crawl_id)
            self._jobs.top_up(job_chores(self._only_crawl_id))
            self._indexing.top_up([_INDEXING] if upkeep.needs_indexer(self._only_crawl_id) else [])
        if time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + _HEARTBEAT_SECONDS
            self._row.seen_at = clock.now()
            self._row.save()
            self._prune_failed_tasks()

    def _prune_failed_tasks(self) -> None:
        """django-q never prunes these rows, and has already logged each."""
        if Failure.objects.exists():
            Failure.objects.all().delete()

    def _forget_the_dead(self) -> None:
        dead = models.Supervisor.objects.filter(seen_at__lt=clock.now() - _FORGOTTEN_SECONDS)
        queues = [
            f"{kind}-{pk}" for pk in dead.values_list("pk", flat=True) for kind in ("fetch", "index", "jobs")
        ]
        OrmQ.objects.filter(key__in=queues).delete()
        dead.delete()
