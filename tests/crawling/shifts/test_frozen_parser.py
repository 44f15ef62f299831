import os
import signal
import subprocess
import time

import pytest

from fetcher import pipeline, processes
from fetcher.parse import process
from tests.support.product import descendants, living
from tests.support.waiting import wait_until


@pytest.fixture
def parsers(monkeypatch):
    """Gives the ids of this test's own parsers, which are checked often."""
    monkeypatch.setattr(process, "CHECK_SECONDS", 0.02)
    own, others = process.ParserProcess(cpu_seconds=60), set(descendants(os.getpid()))
    monkeypatch.setattr(pipeline, "shared_parser", lambda heavy: own)

    def find():
        found = descendants(os.getpid())
        return [pid for pid in found.keys() - others if "parse.child" in found[pid]]

    yield find
    for pid in find():
        os.kill(pid, signal.SIGKILL)


def test_a_parser_that_is_stopped_again_and_again_is_replaced_and_fails_no_page(
    crawler, web, parsers, monkeypatch
):
    launch, frozen = subprocess.Popen, []

    def launch_stopped(command, **options):
        child = launch(command, **options)
        if "fetcher.parse.child" in command and len(frozen) < 3:
            frozen.append(child.pid)
            os.kill(child.pid, signal.SIGSTOP)
        return child

    monkeypatch.setattr(subprocess, "Popen", launch_stopped)
    pages = web.site("http://a.test", 3)
    web.page(pages[0], "more than a socket holds " * 30_000, pages[1:])
    assert crawler.crawl_from(pages[0]) == dict.fromkeys(pages, "indexed")
    assert len(frozen) == 3 and not living(frozen) and len(web.requested()) == len(pages)


def test_a_parser_that_is_slow_or_idle_is_kept_until_it_is_stopped(crawler, web, parsers, monkeypatch):
    monkeypatch.setattr(process, "HUNG_CHECKS", 10)
    crawler.crawl_from(web.page("http://a.test/", "<div>" * 15_000))
    assert crawler.having("indexed") == {"http://a.test/"}
    (pid,) = parsers()
    time.sleep(0.3)
    assert living([pid])
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: not living([pid]))


def test_a_parser_that_hangs_asleep_is_replaced(crawler, web, parsers, monkeypatch):
    monkeypatch.setattr(process, "HUNG_CHECKS", 10)
    launch = subprocess.Popen

    def launch_asleep_once(command, **options):
        monkeypatch.setattr(subprocess, "Popen", launch)
        return launch(["sleep", "100"], **options)

    monkeypatch.setattr(subprocess, "Popen", launch_asleep_once)
    assert crawler.crawl_from(web.page("http://a.test/")) == {"http://a.test/": "indexed"}


def test_ps_tells_the_same_as_proc(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "PROC", tmp_path)
    assert os.getpid() in processes.members_of(os.getpgid(0))
    assert [status.state in "RS" for status in processes.statuses_of([os.getpid()])] == [True]
