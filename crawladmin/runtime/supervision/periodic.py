"""What a supervisor does less often than every tick: schedules, revisits and notifications."""

import logging
import time
from threading import Thread

from django.db import connection

from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawls.models import Crawl
from crawladmin.db.concurrency import OUTAGES
from crawladmin.runtime import scheduler
from crawladmin.runtime.notifications import outbox
from crawladmin.runtime.notifications.monitor import StallMonitor

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 1
_REVISIT_SECONDS = 5
_STALLS_SECONDS = 20
_AWAITED_SECONDS = 10  # a command that is about to end waits for the retries that come this soon


class PeriodicWork:
    def __init__(self, only_crawl_id: int | None) -> None:
        self._runs_schedules = only_crawl_id is None
        self._stalls = StallMonitor(only_crawl_id)
        self._sender = Thread()
        self._check_at = self._stalls_at = self._revisit_at = 0.0

    @property
    def is_sending(self) -> bool:
        return self._sender.is_alive() or outbox.has_due(_AWAITED_SECONDS)

    def tick(self) -> None:
        now = time.monotonic()
        if now >= self._stalls_at:
            self._stalls_at = now + _STALLS_SECONDS
            self._stalls.check()
        if self._runs_schedules and now >= self._revisit_at:
            self._revisit_at = now + _REVISIT_SECONDS
            for crawl in Crawl.running():
                request_due_jobs(crawl)
        if now >= self._check_at:
            self._check_at = now + _CHECK_SECONDS
            if self._runs_schedules:
                scheduler.run_due_actions()
            if not self._sender.is_alive() and outbox.has_due():
                # On a thread, since a slow receiver must not hold up the crawls.
                self._sender = Thread(target=_send, name="notifications", daemon=True)
                self._sender.start()


def _send() -> None:
    try:
        outbox.send_due()
    except OUTAGES as error:
        logger.warning("Notifications must wait for the database: %s", error)
    finally:
        connection.close()
