"""A django-q cluster in a process group of its own, which cannot outlive its supervisor."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from django_q.models import OrmQ
from django_q.tasks import async_task

import crawladmin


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

    def ensure_running(self) -> None:
        if self._process is not None and self._process.poll() is None:
            return
        self.kill()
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
                "crawladmin.management.supervision.qcluster",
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
        """At once. Leases, locks and transactions make that safe at any moment."""
        if self._process is None:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._process = None

    def has_tasks(self) -> bool:
        return OrmQ.objects.filter(key=self.queue).exists()

    def is_up(self) -> bool:
        """Whether it has taken a task from the broker. On a busy machine, starting may take any time."""
        return OrmQ.objects.filter(key=self.queue, lock__isnull=False).exists()

    def forget_tasks(self) -> None:
        OrmQ.objects.filter(key=self.queue).delete()
