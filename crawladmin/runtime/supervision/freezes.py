"""Kills a cluster in which a process stays stopped. The supervisor then starts another.

It runs on a thread and needs no database, since the frozen process may hold the database's lock.
"""

import logging
import threading

from crawladmin.runtime.supervision.cluster import Cluster
from fetcher.processes import STOPPED, FreezeDetector, members_of

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 2.0
_CHECKS_TO_REPORT = 3  # by then a frozen parser has been replaced by its own worker


class FreezeMonitor:
    def __init__(self, patience: dict[Cluster, int]) -> None:
        """`patience` gives each cluster the number of checks for which a process may be stopped."""
        self._patience = patience
        self._detectors = {cluster: FreezeDetector() for cluster in patience}
        self._is_over = threading.Event()

    @property
    def sees_a_freeze(self) -> bool:
        return any(each.longest(STOPPED) >= _CHECKS_TO_REPORT for each in self._detectors.values())

    def start(self) -> None:
        threading.Thread(target=self._run, name="freeze-watch", daemon=True).start()

    def stop(self) -> None:
        self._is_over.set()

    def check(self) -> None:
        for cluster, detector in self._detectors.items():
            detector.check(members_of(group_id) if (group_id := cluster.group_id) else ())
            if detector.longest(STOPPED) >= self._patience[cluster]:
                logger.warning("One of the %s workers froze, and they are being restarted.", cluster.queue)
                cluster.send_kill()

    def _run(self) -> None:
        while not self._is_over.wait(_CHECK_SECONDS):
            self.check()
