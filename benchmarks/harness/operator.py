"""Changing a crawl's rules through the screens, and waiting for what follows."""

import json
import time

from benchmarks.harness.processes import Running
from benchmarks.harness.product import UNINDEXED, Product
from benchmarks.harness.report import Failed
from benchmarks.harness.screens import Screens
from benchmarks.webs.web import COMMON_WORD

CRAWL = "/crawls/1"
_TICK_SECONDS = 0.1
_QUIET_SECONDS = 3  # a supervisor asks for the jobs that are due within this time


class Operator:
    def __init__(self, product: Product, running: Running, screens: Screens) -> None:
        self._product, self._running, self._screens = product, running, screens

    def preview(self, option: str, value: str) -> str:
        """Returns the preview's path, once its estimate is shown."""
        latest = "SELECT number, settings FROM crawls_revision ORDER BY number DESC LIMIT 1"
        ((revision, settings),) = self._product.rows(latest)
        form = json.loads(settings) | {option: value, "based_on": revision, "preview": ""}
        path = self._screens.post(f"{CRAWL}/options/", form)
        self._screens.get(path)
        return path

    def save(self, preview: str) -> tuple[float, float]:
        """Returns the seconds until it was applied, and until search showed it."""
        started = time.perf_counter()
        self._screens.post(f"{preview}save/", {})
        self.wait_for("apply")
        applied = time.perf_counter() - started
        self._wait_while(UNINDEXED)
        return applied, time.perf_counter() - started

    def wait_for(self, kind: str) -> None:
        self._wait_while(f"SELECT 1 FROM crawls_job WHERE kind = '{kind}' AND state = 'open'")
        if errors := self._product.rows("SELECT error FROM crawls_job WHERE state = 'failed'"):
            raise Failed(f"A job failed: {errors[0][0]}")

    def wait_until_idle(self) -> None:
        busy = f"SELECT 1 FROM crawls_job WHERE state = 'open' UNION ALL {UNINDEXED}"
        while True:
            self._wait_while(busy)
            time.sleep(_QUIET_SECONDS)
            if not self._product.rows(busy):
                return

    def expect_indexed(self, count: int) -> None:
        self.wait_until_idle()
        if (total := self._product.search([COMMON_WORD])[0]["total"]) != count:
            raise Failed(f"Search finds {total:,} pages, where the rules leave {count:,}.")

    def _wait_while(self, query: str) -> None:
        self._running.wait_until(lambda: not self._product.rows(query), _TICK_SECONDS)
