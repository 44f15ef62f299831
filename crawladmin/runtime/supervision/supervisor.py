"""What `start`, `worker` and `crawl` run: the clusters, and the tick that keeps them fed."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType
from typing import Self

from django.db import connection
from django_q.models import Failure, OrmQ

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.freshness.due import fresh_among
from crawladmin.crawls import control, models
from crawladmin.crawls.models import Crawl, Host
from crawladmin.crawls.schedule import crawls_that_may_fetch
from crawladmin.db import clock
from crawladmin.db.concurrency import OUTAGES
from crawladmin.runtime.database.joining import check_still_joined
from crawladmin.runtime.database.maintenance import Checkpoints, FreeSpace, Statistics
from crawladmin.runtime.supervision.background import BackgroundTask, BackgroundWorkers, job_tasks
from crawladmin.runtime.supervision.cluster import Cluster
from crawladmin.runtime.supervision.fetching import FetchWorkers
from crawladmin.runtime.supervision.freezes import FreezeMonitor
from crawladmin.runtime.supervision.heartbeat import Heartbeat
from crawladmin.runtime.supervision.periodic import PeriodicWork
from crawladmin.runtime.supervision.retries import Retries
from crawladmin.runtime.supervision.warning_log import WarningLog
from crawladmin.search import upkeep

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25
JOB_WORKERS = 3
_RETRY_SECONDS = 0.5
_FORGOTTEN_SECONDS = 86_400
_FROZEN_CHECKS = 5
_FROZEN_FETCH_CHECKS = 15  # longer, since its lease soon passes a frozen shift's hosts to the others
_USUAL_JOBS = "crawladmin.tuning.apply,crawladmin.search.links.analysis"
_INDEXING = BackgroundTask(upkeep.INDEXER_LOCK, "crawladmin.search.indexer.run_indexer")


class Supervisor:
    def __init__(self, workers: int, only_crawl_id: int | None = None, *, keeps_index: bool = True) -> None:
        self._only_crawl_id = only_crawl_id
        self._keeps_index = keeps_index
        self._heartbeat = Heartbeat(workers, only_crawl_id, keeps_index)
        self._warnings = WarningLog()
        self._jumps = clock.JumpDetector()
        clock_jumps.recover()
        self._statistics, self._checkpoints = Statistics(), Checkpoints()
        self._free_space, self._retries = FreeSpace(), Retries(only_crawl_id)
        pk, outbox = self._heartbeat.row.pk, self._warnings.outbox
        self.fetching = FetchWorkers(pk, workers, only_crawl_id, outbox)
        self._indexing = BackgroundWorkers(Cluster(f"index-{pk}", 1, "crawladmin.search.indexer", outbox))
        self._jobs = BackgroundWorkers(Cluster(f"jobs-{pk}", JOB_WORKERS, _USUAL_JOBS, outbox))
        self._clusters = (self.fetching.cluster, self._indexing.cluster, self._jobs.cluster)
        self._freezes = FreezeMonitor(
            dict.fromkeys(self._clusters, _FROZEN_CHECKS) | {self.fetching.cluster: _FROZEN_FETCH_CHECKS}
        )
        self._is_cut_off = False
        self.periodic = PeriodicWork(only_crawl_id)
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
        self._freezes.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            with suppress(*OUTAGES):
                self.fetching.dismiss()
        finally:
            self._freezes.stop()
            for cluster in self._clusters:
                cluster.kill()
        with suppress(*OUTAGES):
            for cluster in self._clusters:
                cluster.forget_tasks()
            self._heartbeat.row.delete()
            clock_jumps.note(clock.now())
            self._warnings.collect()
            self._warnings.store()

    def run(self) -> None:
        while not self.is_stopping:
            self.tick()
            time.sleep(TICK_SECONDS)

    def tick(self) -> None:
        self.outlast_outages(self._tick)

    def outlast_outages(self, work: Callable[[], None]) -> None:
        """Begins the work again whenever the database fails it, unless the supervisor is stopping."""
        while True:
            try:
                work()
            except OUTAGES as error:
                if not self._is_cut_off:
                    logger.warning("The database is not answering, and will be tried again: %s", error)
                self._is_cut_off = True
                self._warnings.collect()
                connection.close()
                if self.is_stopping:
                    return
                time.sleep(_RETRY_SECONDS)
            else:
                self._is_cut_off = False
                return

    def _tick(self) -> None:
        # Before anything that writes, since these make room on a full disk.
        self._checkpoints.tick()
        self._free_space.tick()
        if self._handle_clock_jump() or self._heartbeat.is_due:
            check_still_joined(self._keeps_index)
            is_failing = any(cluster.keeps_dying for cluster in self._clusters)
            self._heartbeat.beat(is_stalled=is_failing or self._freezes.sees_a_freeze)
            clock_jumps.recover()
            if Failure.objects.exists():  # django-q has logged each, and never prunes them
                Failure.objects.all().delete()
            self._prune_dead_supervisors()
            if self._keeps_index:
                self._statistics.tick()
        running_ids = [pk for pk, state in Crawl.states().items() if state == Crawl.State.RUNNING]
        self.fetching.top_up([pk for pk, _ in crawls_that_may_fetch()] if running_ids else [])
        if self._keeps_index:
            self.periodic.tick()
            if self._only_crawl_id is None:
                for crawl_id in set(running_ids) - fresh_among(running_ids):
                    control.finish_if_done(Crawl(pk=crawl_id))
            only = self._only_crawl_id
            is_awaited = only is not None and only not in running_ids
            upkeep.request_due_jobs(only, is_awaited=is_awaited)
            self._retries.tick()
            self._jobs.top_up(job_tasks(only))
            self._indexing.top_up([_INDEXING] if upkeep.needs_indexer(only, is_awaited=is_awaited) else [])
        self._warnings.collect()
        self._warnings.store()

    def _handle_clock_jump(self) -> bool:
        """Returns whether the clock has jumped."""
        if jump := self._jumps.look():
            clock_jumps.note(jump.before)
            if jump.seconds > 0:
                clock_jumps.keep_short_pauses(Host.objects.filter(shift=None), jump)
        return bool(jump)

    def _prune_dead_supervisors(self) -> None:
        dead = models.Supervisor.objects.filter(seen_at__lt=clock.now() - _FORGOTTEN_SECONDS)
        queues = [
            f"{kind}-{pk}" for pk in dead.values_list("pk", flat=True) for kind in ("fetch", "index", "jobs")
        ]
        if queues:
            OrmQ.objects.filter(key__in=queues).delete()
            dead.delete()
