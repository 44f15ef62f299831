"""Crawls, and how they are doing."""

from collections import Counter
from typing import Self

from pydantic import Field

from crawladmin.crawls import models
from crawladmin.crawls.models import Tally
from crawladmin.reports.live.status import Status as CrawlStatus
from crawladmin.tuning.advice import Advice
from crawladmin.web.api.schemas.common import Input, Job, Output, Paged, Time
from crawladmin.web.api.schemas.settings import GivenSettings
from fetcher.outcomes import Outcome


class Named(Input):
    name: str


class NewCrawl(Named):
    settings: GivenSettings


class Counts(Output):
    pages: int
    requests: int
    stored_bytes: int
    wire_bytes: int
    outcomes: dict[str, int] = Field(description="Known URLs, for every outcome")

    @classmethod
    def of(cls, tally: Counter[str]) -> Self:
        totals = (Tally.PAGES, Tally.REQUESTS, Tally.STORED_BYTES, Tally.WIRE_BYTES)
        outcomes = {each.value: tally[each] for each in Outcome}
        return cls(outcomes=outcomes, **{name: tally[name] for name in totals})


class Crawl(Output):
    id: int
    name: str
    state: models.Crawl.State
    state_reason: str
    state_changed_at: Time
    created_at: Time
    revision: int
    is_default: bool
    is_public: bool = Field(description="Public search serves it. Deleting it turns public search off.")
    counts: Counts


class Crawls(Paged):
    rows: list[Crawl]


class Deleted(Output):
    warning: str


class Wait(Output):
    cause: str
    hosts: int
    until: Time | None


class Quota(Output):
    line: str
    used: int
    limit: int
    backlog: int


class Trouble(Output):
    host: str
    root: str
    answer: str
    since: Time
    next_try_at: Time
    waiting: int = Field(description="URLs")
    is_gone: bool = Field(description="The grace period is over, and its pages have left the index")


class Refresh(Output):
    began_at: Time
    is_over: bool
    checked: int
    changed: int
    minor: int
    new: int
    gone: int
    unreached: int
    refused: int


class Status(Output):
    state: models.Crawl.State
    idle: str = Field(description="One plain line on what the crawl waits for")
    waiting: list[Wait]
    only_quota_backlog: bool
    troubles: list[Trouble] = Field(description="Up to 20 hosts in trouble, the latest first")
    refresh: Refresh | None = Field(description="The one that is going on, or else the last")
    counts: Counts
    pages_per_second: float
    seconds_left: float | None = Field(description="For the URLs known so far")
    bytes_needed: int
    free_bytes: int
    quotas: list[Quota] = Field(description="Those with the most backlog")
    workers: int
    jobs: list[Job] = Field(description="Those that are open or have failed")
    advice: list[Advice]

    @classmethod
    def of(cls, crawl: models.Crawl, status: CrawlStatus, advice: list[Advice]) -> Self:
        groups = status.waiting.groups if status.waiting else []
        return cls(
            state=models.Crawl.State(crawl.state),
            idle=_idle_line(crawl, status),
            waiting=[
                Wait(cause=each.cause.name.lower(), hosts=each.hosts, until=each.until or None)
                for each in groups
            ],
            only_quota_backlog=bool(status.waiting and status.waiting.only_quota_backlog),
            troubles=[Trouble.model_validate(each) for each in status.troubles],
            refresh=Refresh.model_validate(status.refresh) if status.refresh else None,
            counts=Counts.of(status.counts.tally),
            pages_per_second=status.pages_per_second,
            seconds_left=status.seconds_left,
            bytes_needed=round(status.bytes_needed),
            free_bytes=status.free_bytes,
            quotas=[
                Quota(line=each.rule.text, used=each.used, limit=each.rule.quota or 0, backlog=each.backlog)
                for each in status.quotas
            ],
            workers=sum(each.workers for each in status.workers.supervisors),
            jobs=[Job.model_validate(each) for each in status.jobs],
            advice=advice,
        )


def _idle_line(crawl: models.Crawl, status: CrawlStatus) -> str:
    if status.waiting is None:
        return crawl.state_reason or f"The crawl is {crawl.state}."
    if not status.workers.supervisors:
        return "No worker is alive, so nothing is fetched."
    if crawl.waiting_since and len(status.troubles) == 1:
        return str(status.troubles[0])
    return status.disk_shortage or (str(status.waiting) if status.waiting.groups else "Nothing is due now.")
