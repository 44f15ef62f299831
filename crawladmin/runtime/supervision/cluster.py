"""A django-q cluster in a process group of its own, which cannot outlive its supervisor."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from django.db.models import QuerySet
from django_q.models import OrmQ
from django_q.tasks import async_task

import crawladmin

_FAILING_DEATHS = 3
_FAILING_SECONDS = 60


class Cluster:
    def __init__(
        self, queue: str, workers: int, preload: str, warnings: socket.socket, **environment: str
    ) -> None:
        """The modules in `preload` are imported before the workers fork, so that they start at once."""
        self.queue = queue
        self.workers = workers
        self._preload = preload
        self._warnings = warnings
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None
        self._deaths: deque[float] = deque(maxlen=_FAILING_DEATHS)

    @property
    def group_id(self) -> int | None:
        process = self._process
        return process.pid if process else None

    @property
    def keeps_dying(self) -> bool:
        return sum(at > time.monotonic() - _FAILING_SECONDS for at in self._deaths) == _FAILING_DEATHS

    def ensure_running(self) -> None:
        if self._process is not None and self._process.poll() is None:
            return
        if self._process is not None:
            self.kill()
            # The tasks that it had taken would make its successor seem up already.
            self._taken_tasks().delete()
        search_path = [str(Path(crawladmin.__file__).parent.parent), os.environ.get("PYTHONPATH")]
        environment = {
            "CRAWLADMIN_CLUSTER_QUEUE": self.queue,
            "CRAWLADMIN_CLUSTER_WORKERS": str(self.workers),
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        }
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "crawladmin.runtime.supervision.qcluster",
                self._preload,
                str(self._warnings.fileno()),
                self.queue,
            ],
            stdin=subprocess.PIPE,
            stdout=sys.stderr.fileno(),
            pass_fds=[self._warnings.fileno()],
            start_new_session=True,
            env=self._environment | os.environ | environment,
        )

    def send(self, function_path: str, *args: object) -> None:
        self.ensure_running()
        async_task(function_path, *args, cluster=self.queue)

    def kill(self) -> None:
        """Kills it at once. Leases, locks and transactions make that safe at any moment."""
        if self._process is None:
            return
        self.send_kill()
        self._process.communicate()
        self._process = None
        self._deaths.append(time.monotonic())

    def send_kill(self) -> None:
        """Any thread may call this."""
        if group_id := self.group_id:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group_id, signal.SIGKILL)

    def has_tasks(self) -> bool:
        return OrmQ.objects.filter(key=self.queue).exists()

    def is_up(self) -> bool:
        """Returns whether it has taken a task from the broker. A busy machine may be slow to start it."""
        return self._taken_tasks().exists()

    def forget_tasks(self) -> None:
        OrmQ.objects.filter(key=self.queue).delete()

    def _taken_tasks(self) -> QuerySet[OrmQ]:
        return OrmQ.objects.filter(key=self.queue, lock__isnull=False)
