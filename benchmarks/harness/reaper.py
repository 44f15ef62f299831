"""Runs a command, adopts its orphans, and writes down what they all used: reaper.py REPORT COMMAND...

Crawladmin's workers are killed in sessions of their own, so the command's own usage leaves them out.
"""

import ctypes
import os
import resource
import signal
import sys
import time
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def main(report: str, command: list[str]) -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
    started = time.monotonic()
    pid = os.posix_spawnp(command[0], command, os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, signal.SIGTERM))
    while (ended := os.wait())[0] != pid:
        pass
    seconds = time.monotonic() - started
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    with open(report, "w") as file:  # noqa: PTH123 - importing pathlib would be timed with every command
        status = os.waitstatus_to_exitcode(ended[1])
        print(status, seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, file=file)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
