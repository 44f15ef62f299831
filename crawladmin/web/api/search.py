"""Calls that search, and that turn public search on and off."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from crawladmin.search.service import MAX_DEPTH, search
from crawladmin.web.api.common import Output
from crawladmin.web.search.views import crawls_to_search
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Search"])
public_router = Router(tags=["Public search"])


class Question(BaseModel):
    q: str
    limit: int = Field(10, ge=1, le=100)
    offset: int = Field(0, ge=0, lt=MAX_DEPTH)
    topic: int | None = Field(None, description="The id of a topic in an earlier answer to this query")


class QuestionToCrawls(Question):
    crawl: list[int] = Field([], description="The id of a crawl. It may be repeated.")


class Result(Output):
    url: str
    title: str
    snippet: str
    linked_file: bool = False
    why: dict[str, float] = Field(description="What each signal adds to the score")


class Topic(Output):
    id: str
    label: str
    size: int


class Expert(Output):
    url: str
    title: str


class Answer(Output):
    query: str
    total: int
    results: list[Result]
    suggestion: str
    notices: list[str]
    facets: dict[str, dict[str, int]]
    topics: list[Topic]
    experts: list[Expert]


class Publication(Output):
    enabled: bool
    crawl_id: int | None
    title: str
    includes_authenticated: bool
    includes_private: bool
    includes_cached: bool
    requests_per_minute: int


@router.get("/search", response=Answer)
@requires(Role.VIEWER)
def search_crawls(request: HttpRequest, question: Query[QuestionToCrawls]) -> Any:
    """The crawls that are named, or else the default index, or else all of them."""
    return _answer(crawls_to_search([crawl_or_404(each).pk for each in question.crawl]), question)


@router.get("/crawls/{int:crawl_id}/search", response=Answer)
@requires(Role.VIEWER)
def search_crawl(request: HttpRequest, crawl_id: int, question: Query[Question]) -> Any:
    return _answer([crawl_or_404(crawl_id).pk], question)


def _answer(crawl_ids: list[int], question: Question) -> dict[str, object]:
    answer = search(crawl_ids, question.q, limit=question.limit, offset=question.offset, topic=question.topic)
    return answer.as_dict(why=True) | answer.refinements()


@public_router.post("/crawls/{int:crawl_id}/publish", response=Publication)
@requires(Role.ADMINISTRATOR)
def publish_crawl(request: HttpRequest, crawl_id: int) -> PublicSearch:
    """Turns public search on, for this crawl."""
    publishing.publish(crawl_or_404(crawl_id))
    return PublicSearch.get()


@public_router.get("/public-search", response=Publication)
@requires(Role.ADMINISTRATOR)
def read_public_search(request: HttpRequest) -> PublicSearch:
    return PublicSearch.get()


@public_router.delete("/public-search", response=Publication)
@requires(Role.ADMINISTRATOR)
def turn_off_public_search(request: HttpRequest) -> PublicSearch:
    publishing.turn_off()
    return PublicSearch.get()
