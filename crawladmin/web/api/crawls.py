"""Calls that list, create, run and delete crawls, and report their status."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Self

from django.http import HttpRequest
from ninja import Router
from ninja import Status as HttpStatus
from pydantic import Field

from crawladmin.crawls import control, models
from crawladmin.crawls.models import Tally
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.reports.live.lists import PAGE_SIZE, number_in, paged
from crawladmin.reports.live.seed_advice import check_seeds, current_advice
from crawladmin.reports.live.status import Status as CrawlStatus
from crawladmin.reports.live.status import status_of, totals_of
from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from crawladmin.tuning.advice import Advice
from crawladmin.tuning.revisions import create_crawl as create
from crawladmin.web.api.common import Input, Job, Output, Paged, Time
from crawladmin.web.api.settings import GivenSettings, replace_options
from crawladmin.web.crawls.views import ACTIONS, clone_as
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404
from fetcher.outcomes import Outcome

router = Router(tags=["Crawls"])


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


def _idle_line(crawl: models.Crawl, status: CrawlStatus) -> str:
    if status.waiting is None:
        return crawl.state_reason or f"The crawl is {crawl.state}."
    if not status.workers.supervisors:
        return "No worker is alive, so nothing is fetched."
    if crawl.waiting_since and len(status.troubles) == 1:
        return str(status.troubles[0])
    return status.disk_shortage or (str(status.waiting) if status.waiting.groups else "Nothing is due now.")


@router.get("/crawls", response=Crawls)
@requires(Role.VIEWER)
def list_crawls(request: HttpRequest, name: str = "", after: str = "") -> Any:
    """The oldest first. With `name`, only the crawl of that name."""
    crawls = models.Crawl.visible().filter(pk__gt=number_in(after)).defer("options").order_by("pk")
    found = (crawls.filter(name=name) if name else crawls)[: PAGE_SIZE + 1]
    page = paged(list(found), lambda crawl: crawl.pk)
    return {"rows": _as_rows(*page.rows), "after": page.after}


@router.post("/crawls", response={201: Crawl})
@requires(Role.OPERATOR)
def create_crawl(request: HttpRequest, body: NewCrawl) -> Any:
    """It does not start by itself."""
    crawl = create(body.name, replace_options(request, body.settings, DEFAULTS), request.user.get_username())
    check_seeds(crawl)
    return _as_rows(crawl)[0]


@router.get("/crawls/{int:crawl_id}", response=Crawl)
@requires(Role.VIEWER)
def read_crawl(request: HttpRequest, crawl_id: int) -> Any:
    return _as_rows(crawl_or_404(crawl_id))[0]


@router.delete("/crawls/{int:crawl_id}", response={200: Deleted, 204: None})
@requires(Role.OPERATOR)
def delete_crawl(request: HttpRequest, crawl_id: int) -> Any:
    """Deleting the crawl that public search serves turns that off, and the answer then has a warning."""
    warning = publishing.delete_crawl(crawl_or_404(crawl_id))
    return HttpStatus(200, {"warning": warning}) if warning else HttpStatus(204, None)


@router.post("/crawls/{int:crawl_id}/clone", response={201: Crawl})
@requires(Role.OPERATOR)
def clone_crawl(request: HttpRequest, crawl_id: int, body: Named) -> Any:
    """The same settings and no pages. An operator's copy goes without the administrators' options."""
    return _as_rows(clone_as(request, crawl_or_404(crawl_id), body.name))[0]


@router.get("/crawls/{int:crawl_id}/status", response=Status)
@requires(Role.VIEWER)
def read_status(request: HttpRequest, crawl_id: int) -> Status:
    crawl = crawl_or_404(crawl_id)
    status = status_of(crawl)
    groups = status.waiting.groups if status.waiting else []
    return Status(
        state=models.Crawl.State(crawl.state),
        idle=_idle_line(crawl, status),
        waiting=[
            Wait(cause=each.cause.name.lower(), hosts=each.hosts, until=each.until or None) for each in groups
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
        advice=current_advice(crawl),
    )


def _add_action(name: str, action: Callable[[models.Crawl], None]) -> None:
    @requires(Role.OPERATOR)
    def act(request: HttpRequest, crawl_id: int) -> Any:
        action(crawl_or_404(crawl_id))
        return read_crawl(request, crawl_id)

    act.__name__ = name.replace("-", "_")
    router.post(f"/crawls/{{int:crawl_id}}/{name}", response=Crawl)(act)


for _name, _action in (ACTIONS | {"resume": control.start}).items():
    _add_action(_name, _action)


def _as_rows(*crawls: models.Crawl) -> list[dict[str, Any]]:
    totals, default_id = totals_of(list(crawls)), models.Installation.get().default_crawl_id
    public_id = PublicSearch.served_crawl_id()
    return [
        {
            **vars(crawl),
            "is_default": crawl.pk == default_id,
            "is_public": crawl.pk == public_id,
            "counts": Counts.of(totals[crawl.pk].tally),
        }
        for crawl in crawls
    ]
