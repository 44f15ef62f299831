"""Running each peer over a web. None of them leaves the seeds' hosts."""

import json
import sys
from contextlib import ExitStack

from benchmarks.harness.processes import Running, Usage, run, scratch_folder
from benchmarks.harness.report import expect_exactly
from benchmarks.webs.web import Web

_WGET_SAW_AN_ERROR_STATUS = 8


def scrapy(kind: str, processes: int, web: Web) -> Usage:
    """Several processes share the hosts out."""
    with scratch_folder() as folder, ExitStack() as stack:
        outputs = [folder / f"{share}.jsonl" for share in range(processes)]
        spider = [sys.executable, "-m", "benchmarks.peers.spiders", kind]
        runs = [
            stack.enter_context(Running([*spider, output, *web.seeds()[share::processes]]))
            for share, output in enumerate(outputs)
        ]
        usage = Usage.side_by_side([running.wait() for running in runs])
        lines = (line for output in outputs for line in stack.enter_context(output.open(encoding="utf-8")))
        expect_exactly("Pages written by Scrapy", (json.loads(line)["url"] for line in lines), web.urls())
        return usage


def wget2(web: Web) -> Usage:
    with scratch_folder() as folder:
        return run(["wget2", "--no-config", "-q", "-r", "-l", 1000, "-P", folder, *web.seeds()])


def wget(seed: str) -> Usage:
    with scratch_folder() as folder:
        command = ["wget", "--no-config", "--no-hsts", "-q", "-r", "-l", "inf", "-P", folder, seed]
        return run(command, statuses=(0, _WGET_SAW_AN_ERROR_STATUS))
