from django.http import HttpRequest
from ninja import Router

from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from crawladmin.web.api.schemas.search import Publication
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Public search"])


@router.post("/crawls/{int:crawl_id}/publish", response=Publication)
@requires(Role.ADMINISTRATOR)
def publish_crawl(request: HttpRequest, crawl_id: int) -> PublicSearch:
    """Turns public search on, for this crawl."""
    publishing.publish(crawl_or_404(crawl_id))
    return PublicSearch.get()


@router.get("/public-search", response=Publication)
@requires(Role.ADMINISTRATOR)
def read_public_search(request: HttpRequest) -> PublicSearch:
    return PublicSearch.get()


@router.delete("/public-search", response=Publication)
@requires(Role.ADMINISTRATOR)
def turn_off_public_search(request: HttpRequest) -> PublicSearch:
    publishing.turn_off()
    return PublicSearch.get()
