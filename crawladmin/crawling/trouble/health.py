"""An origin's circuit breaker, as it is stored: working, in doubt, in trouble or gone.

Each failed probe puts the next one further off (back-off). After a grace period, the origin counts as gone.
"""

from collections.abc import Collection

from crawladmin.crawling.trouble.undo import undo_answers
from crawladmin.crawls.control import Refused
from crawladmin.crawls.host_trouble import origins_in_trouble
from crawladmin.crawls.models import Crawl, Origin, OriginEvidence
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, open_frontier
from crawladmin.frontier.queues import reevaluate_origins, schedule_robots, wake_queues
from crawladmin.wording import day_and_time
from fetcher.reasons import Code
from fetcher.scheduling import politeness
from fetcher.trouble.evidence import Evidence

ROBOTS_ID = 0  # stands for robots.txt among an origin's answers
_EVIDENCE = sql.table(OriginEvidence)  # plain SQL, since a broad crawl rewrites a row for almost every page


class Health:
    """Change `evidence`, call `fail()` if a probe did, and then `save_all()`."""

    def __init__(self, frontier: FrontierTransaction, origin: Origin, stored: str) -> None:
        self.frontier = frontier
        self.origin = origin
        self.evidence = Evidence.load(stored, origin.in_doubt)

    def fail(self, answer: str, *, is_down: bool, least_wait: float = 0.0) -> None:
        """Records a failed probe, and schedules the next. `is_down` means no answer, or a server error."""
        origin, now = self.origin, self.frontier.now
        self.evidence.confirm_trouble()
        since = min(origin.trouble_since or now, now)
        wait = politeness.probe_in(now - since, has_answered=origin.robots_read_at is not None)
        grace_ends_at = since + (politeness.GRACE_SECONDS_WHEN_DOWN if is_down else politeness.GRACE_SECONDS)
        wait = max(min(wait, grace_ends_at - now) if grace_ends_at > now else wait, least_wait)
        self.frontier.update_origin(
            origin,
            trouble_since=since,
            failures=origin.failures + 1,
            failure=answer,
            retry_at=now + wait,
            backed_off=wait > politeness.EARLY_PROBE_SECONDS,
        )
        schedule_robots(origin.pk, now + wait)
        if now >= grace_ends_at:
            declare_gone(self.frontier, origin)

    def recover(self) -> None:
        if self.origin.gone:
            reevaluate_origins(self.origin.crawl_id, pk=self.origin.pk)
        self.frontier.update_origin(
            self.origin, trouble_since=None, failures=0, failure="", retry_at=0, backed_off=False, gone=""
        )

    def apply(self) -> None:
        """Acts on the evidence: undoes wrong answers, and stops or resumes the fetching of pages."""
        frontier, origin, evidence = self.frontier, self.origin, self.evidence
        if evidence.to_undo:
            undo_answers(frontier, evidence.to_undo)
            evidence.to_undo = []
        if evidence.in_doubt == origin.in_doubt:
            return
        frontier.update_origin(origin, in_doubt=evidence.in_doubt)
        wake_queues(frontier.now, "origin_id", origin.pk)
        if evidence.in_doubt:
            schedule_robots(origin.pk, max(frontier.now, origin.retry_at))
            return
        evidence.hop = []
        # What came for robots.txt during the trouble may have been a notice in place of its rules.
        if origin.trouble_since is not None or ROBOTS_ID in evidence.repeats:
            frontier.expire_robots(origin.pk)
        self.recover()
        schedule_robots(origin.pk, max(frontier.now, origin.robots_expires_at))


def health_of(frontier: FrontierTransaction, origin_ids: Collection[int]) -> dict[int, Health]:
    stored = {row.origin_id: row.state for row in _EVIDENCE.select_in("origin_id IN ({})", origin_ids)}
    origins = sql.table(Origin, without=("robots_text",)).select_in("id IN ({})", origin_ids)
    return {origin.pk: Health(frontier, origin, stored.get(origin.pk, "")) for origin in origins}


def save_all(healths: Collection[Health]) -> None:
    for health in healths:
        health.apply()
    rows = [_EVIDENCE.new(origin_id=health.origin.pk, state=health.evidence.dump()) for health in healths]
    _EVIDENCE.insert(rows, "ON CONFLICT (origin_id) DO UPDATE SET state = excluded.state")


def declare_gone(frontier: FrontierTransaction, origin: Origin) -> None:
    """Takes the origin's pages out of the index. They stay stored, and return if it recovers."""
    if origin.trouble_since is not None and not origin.gone:
        reason = Code.HOST_GONE(day_and_time(origin.trouble_since), origin.failure)
        frontier.update_origin(origin, gone=reason.stored)
        reevaluate_origins(origin.crawl_id, pk=origin.pk)


def remove_host(crawl: Crawl, host: str) -> None:
    """Ends the grace period of a host in trouble, at the operator's request. Raises `Refused`."""
    with open_frontier(crawl.pk) as frontier:
        if not (origins := list(origins_in_trouble(crawl.pk).filter(host=host))):
            raise Refused(f"{host} is not in trouble. To take its pages out, add it to the disallowed sites.")
        for origin in origins:
            declare_gone(frontier, origin)


def restart_probes(frontier: FrontierTransaction) -> None:
    """Probes at once after the clock was set back, since it made each trouble seem older than it is."""
    for origin in Origin.objects.defer("robots_text").filter(crawl=frontier.crawl, retry_at__gt=frontier.now):
        if origin.gone and origin.retry_at > frontier.now + politeness.DAY:
            # The next probe declares it gone again, if its grace period is really over.
            frontier.update_origin(origin, gone="")
            reevaluate_origins(origin.crawl_id, pk=origin.pk)
        frontier.update_origin(origin, retry_at=frontier.now, backed_off=False)
        schedule_robots(origin.pk, frontier.now)
