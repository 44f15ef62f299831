from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from ninja import Router
from ninja import Status as HttpStatus

from crawladmin.crawls import control, models
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.reports.live.lists import PAGE_SIZE, number_in, paged
from crawladmin.reports.live.seed_advice import check_seeds, current_advice
from crawladmin.reports.live.status import status_of, totals_of
from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from crawladmin.tuning.revisions import create_crawl as create
from crawladmin.web.api.changes import replaced
from crawladmin.web.api.schemas.crawls import Counts, Crawl, Crawls, Deleted, Named, NewCrawl, Status
from crawladmin.web.crawls.views import ACTIONS, clone_as
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Crawls"])


@router.get("/crawls", response=Crawls)
@requires(Role.VIEWER)
def list_crawls(request: HttpRequest, name: str = "", after: str = "") -> Any:
    """The oldest first. With `name`, only the crawl of that name."""
    crawls = models.Crawl.visible().filter(pk__gt=number_in(after)).defer("options").order_by("pk")
    found = (crawls.filter(name=name) if name else crawls)[: PAGE_SIZE + 1]
    page = paged(list(found), lambda crawl: crawl.pk)
    return {"rows": _described(*page.rows), "after": page.after}


@router.post("/crawls", response={201: Crawl})
@requires(Role.OPERATOR)
def create_crawl(request: HttpRequest, body: NewCrawl) -> Any:
    """It does not start by itself."""
    crawl = create(body.name, replaced(request, body.settings, DEFAULTS), request.user.get_username())
    check_seeds(crawl)
    return _described(crawl)[0]


@router.get("/crawls/{int:crawl_id}", response=Crawl)
@requires(Role.VIEWER)
def read_crawl(request: HttpRequest, crawl_id: int) -> Any:
    return _described(crawl_or_404(crawl_id))[0]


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
    return _described(clone_as(request, crawl_or_404(crawl_id), body.name))[0]


@router.get("/crawls/{int:crawl_id}/status", response=Status)
@requires(Role.VIEWER)
def read_status(request: HttpRequest, crawl_id: int) -> Status:
    crawl = crawl_or_404(crawl_id)
    return Status.of(crawl, status_of(crawl), current_advice(crawl))


def _add_action(name: str, action: Callable[[models.Crawl], None]) -> None:
    @requires(Role.OPERATOR)
    def act(request: HttpRequest, crawl_id: int) -> Any:
        action(crawl_or_404(crawl_id))
        return read_crawl(request, crawl_id)

    act.__name__ = name.replace("-", "_")
    router.post(f"/crawls/{{int:crawl_id}}/{name}", response=Crawl)(act)


for _name, _action in (ACTIONS | {"resume": control.start}).items():
    _add_action(_name, _action)


def _described(*crawls: models.Crawl) -> list[dict[str, Any]]:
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
