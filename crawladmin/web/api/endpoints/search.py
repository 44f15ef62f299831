from typing import Any

from django.http import HttpRequest
from ninja import Query, Router

from crawladmin.search.service import search
from crawladmin.web.api.schemas.search import Answer, Question, QuestionToCrawls
from crawladmin.web.search.views import crawls_to_search
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Search"])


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
