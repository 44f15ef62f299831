"""A leased host in its shift's memory: its planned requests, and when it may get the next one."""

from collections import deque
from dataclasses import dataclass, field
from itertools import chain

from crawladmin.crawls.models import Host
from crawladmin.frontier.fetch_task import FetchTask
from fetcher.download import Failure, FailureKind, Response
from fetcher.responses.headers import NOT_MODIFIED
from fetcher.responses.page_answer import redirect_in
from fetcher.scheduling import politeness

FIRST_BUFFER_SIZE = 4
Permit = int


@dataclass(slots=True)
class QueueBuffer:
    """The next few planned requests of one queue."""

    crawl_id: int
    queue_id: int
    version: object = None  # the rules and queue state that they were planned under
    size: int = FIRST_BUFFER_SIZE
    tasks: deque[FetchTask] = field(default_factory=deque)
    permits: list[Permit] = field(default_factory=list)  # under a quota, one for each task
    was_full: bool = False  # the queue had more URLs, so the buffer should grow if it runs empty
    was_served: bool = False  # one of its requests was sent


class LeasedHost:
    """Has at most one request in flight, and keeps the pause between one request's end and the next."""

    def __init__(self, row: Host, leased_at: float) -> None:
        self.row = row
        self.leased_at = leased_at
        self.buffers: deque[QueueBuffer] = deque()  # served round robin
        self.unstored: dict[tuple[int, int | None], FetchTask] = {}  # sent tasks, by origin id and URL id
        self.in_flight = False
        self.awaits_store: FetchTask | None = None  # its answer may change what to ask next
        self.needs_saving = False  # its row has an address or a long pause that a crash must not lose
        self.slot_at: float | None = None  # its slot under its address's rate limit
        self.is_leaving = False  # gets no more requests, and is released once its last is stored
        self._streak: tuple[object, int] = (None, 0)  # the last kind of answer, and how often in a row

    def next_buffer(self) -> QueueBuffer | None:
        if self.in_flight or self.awaits_store or self.is_leaving:
            return None
        return next((buffer for buffer in self.buffers if buffer.tasks), None)

    def ready_at(self, task: FetchTask) -> float:
        return max(self.row.next_at, self.row.answered_at + max(task.delay, task.crawl_delay))

    def reserved_pages(self, crawl_id: int) -> int:
        """Counts a crawl's first fetches that are planned or unstored. They count against page limits."""
        planned = (task for buffer in self.buffers if buffer.crawl_id == crawl_id for task in buffer.tasks)
        tasks = chain(planned, self.unstored.values())
        return sum(
            task.url_id is not None and task.crawl_id == crawl_id and not task.is_revisit for task in tasks
        )

    def take(self, buffer: QueueBuffer) -> FetchTask:
        task = buffer.tasks.popleft()
        task.permit = buffer.permits.pop() if buffer.permits else 0
        buffer.was_served = True
        self.buffers.remove(buffer)
        self.buffers.append(buffer)
        self.unstored[task.origin_id, task.url_id] = task
        self.in_flight, self.slot_at = True, None
        return task

    def answered(self, task: FetchTask, answer: Response | Failure, size: int | None, now: float) -> None:
        """Starts the host's pause. `size` is that of the body, if one was read."""
        self.in_flight = False
        task.ended_at = now
        row = self.row
        if answer.address and answer.address != row.address:
            row.address, self.needs_saving = answer.address, True
        if isinstance(answer, Failure) and answer.kind is FailureKind.NOT_SENT:
            return
        # Probes have a back-off of their own. Both together would keep a recovered host waiting.
        backoff = row.backoff / 2 if task.is_probe else row.backoff
        kept = politeness.pause_after(answer, task.delay, task.crawl_delay, backoff)
        row.answered_at, row.next_at, row.asked_until = now, now + kept.pause, now + kept.asked
        row.pause, row.backoff, row.crawl_delay = kept.pause, kept.backoff, task.crawl_delay
        if task.url_id is None or task.is_probe or self._may_be_trouble(task, answer, size):
            self.awaits_store = task
        if kept.pause > max(task.delay, task.crawl_delay, 1):
            self.needs_saving = True

    def stored(self, task: FetchTask) -> None:
        del self.unstored[task.origin_id, task.url_id]
        if self.awaits_store is task:
            self.awaits_store = None

    def _may_be_trouble(self, task: FetchTask, answer: Response | Failure, size: int | None) -> bool:
        """A cheap guess that stops a fast host until the trouble check has seen its answers."""
        redirect = redirect_in(task.url, answer)
        if isinstance(answer, Failure) or politeness.is_transient(answer):
            mark: object = "down"
        else:
            mark = redirect.target if redirect else (answer.status, size)
        count = self._streak[1] + 1 if mark == self._streak[0] else 1
        self._streak = mark, count
        if isinstance(answer, Failure) and answer.kind in politeness.NO_CONNECTION:
            return True
        # The 2nd, 3rd and 4th alike in a row, and then each power of two.
        is_run = count == 3 or (count > 1 and count.bit_count() == 1)
        return (is_run and answer.status != NOT_MODIFIED) or bool(redirect and not redirect.permanent)
