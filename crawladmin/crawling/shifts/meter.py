"""Counts a shift's requests for the Workers screen."""

from crawladmin.db import clock, sql
from crawladmin.frontier.fetch_task import Fetch
from fetcher.download import Failure, FailureKind

_REPORT_SECONDS = 1.0
_UNSENT = (FailureKind.NOT_SENT, FailureKind.PRIVATE)


class Meter:
    def __init__(self, supervisor_id: int) -> None:
        self._supervisor_id = supervisor_id
        self._requests = self._failures = 0
        self._report_at = 0.0

    def count(self, fetches: list[Fetch]) -> None:
        for answer in (fetch.download.answer for fetch in fetches):
            if not (isinstance(answer, Failure) and answer.kind in _UNSENT):
                self._requests += 1
                self._failures += isinstance(answer, Failure) or answer.status >= 500
        if clock.ticks() >= self._report_at:
            self.report()

    def report(self) -> None:
        """Call outside any transaction, or a frozen shift would hold up its supervisor's heartbeat."""
        if self._requests:
            sql.run(
                "UPDATE crawls_supervisor SET requests = requests + %s, failures = failures + %s "
                "WHERE id = %s",
                *(self._requests, self._failures, self._supervisor_id),
            )
            self._requests = self._failures = 0
            self._report_at = clock.ticks() + _REPORT_SECONDS
