"""The first process of a cluster. When the supervisor closes its standard input, the whole group dies."""

import gc
import importlib
import os
import resource
import signal
import socket
import sys
import threading

import django

_OPEN_FILES = 4096


def exit_with_supervisor(lifeline: int) -> None:
    def die_at_end_of_file() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_at_end_of_file, name="lifeline", daemon=True).start()


def allow_open_files() -> None:
    """The usual 1,024, or 256 on macOS, would leave a fetch worker few connections to keep alive."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def main(preload: str, warnings: socket.socket) -> None:
    lifeline = os.dup(0)
    exit_with_supervisor(lifeline)
    # Every process watches, since any of them may be the one that is killed along with the supervisor.
    os.register_at_fork(after_in_child=lambda: exit_with_supervisor(lifeline))
    allow_open_files()
    gc.set_threshold(50_000)  # imports and batches make many objects and almost no cycles
    django.setup()
    for module in preload.split(","):
        importlib.import_module(module)
    gc.freeze()
    from django_q.cluster import Cluster

    from crawladmin.runtime.supervision.warning_log import send_warnings_to

    send_warnings_to(warnings)
    cluster = Cluster()
    try:
        cluster.start()
    except RuntimeError:
        if cluster.sentinel is None or cluster.sentinel.is_alive():
            raise
        return  # django-q has logged that its sentinel died, and the supervisor starts another cluster
    cluster.sentinel.join()


if __name__ == "__main__":
    try:
        main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
    except Exception:
        sys.excepthook(*sys.exc_info())
    os.killpg(0, signal.SIGKILL)
