"""A crawl's progress bar and final summary, for a terminal."""

import sys
import time
from typing import Self

from rich import progress
from rich.console import Console

from crawladmin.crawls.host_trouble import origins_in_trouble, trouble_lines
from crawladmin.crawls.models import Crawl, Tally
from fetcher.outcomes import Outcome

_LOG_SECONDS = 10  # between lines, when standard error is no terminal
_NOTHING_FETCHED = (
    "No page was fetched. Check this machine's network, and the seeds' spelling and scheme. "
    "If the network needs a proxy, set the crawl's proxy option: HTTP_PROXY is not read."
)


class CrawlProgress:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("", total=None)
        self._update_at = time.monotonic() + (_LOG_SECONDS if self._bar.disable else 0)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *details: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self) -> None:
        if time.monotonic() < self._update_at:
            return
        self._update_at = time.monotonic() + (_LOG_SECONDS if self._bar.disable else 0.5)
        tally = Tally.of(self._crawl.pk)
        pages, queued = tally.get(Tally.PAGES, 0), tally.get(Outcome.QUEUED, 0)
        line = f"{pages:,} fetched, {tally.get(Outcome.INDEXED, 0):,} indexed, {queued:,} queued"
        if self._bar.disable:
            print(line, file=sys.stderr)
        else:
            self._bar.update(
                self._task, description=line, completed=pages, total=pages + queued, refresh=True
            )

    def summary(self) -> list[str]:
        crawl = Crawl.objects.get(pk=self._crawl.pk)
        tally = Tally.of(crawl.pk)
        counts = ", ".join(f"{tally[outcome]:,} {outcome}" for outcome in Outcome if tally.get(outcome))
        state = "waiting" if crawl.waiting_since else crawl.state
        lines = [f"{crawl.name} is {state}: {counts}. {crawl.state_reason}".strip()]
        if in_trouble := trouble_lines(crawl, origins_in_trouble(crawl.pk)):
            lines += [*in_trouble, "Running this again tries at once. The start command goes on by itself."]
            if not tally.get(Tally.PAGES):
                lines.append(_NOTHING_FETCHED)
        return lines
