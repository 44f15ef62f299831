from typing import Any

from django.http import HttpRequest
from ninja import Query, Router

from crawladmin.crawls.models import Installation
from crawladmin.search.service import search
from crawladmin.web.api.schemas.search import Answer, Question, QuestionToCrawls
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import crawl_or_404, visible_crawls

router = Router(tags=["Search"])


@router.get("/search", response=Answer)
@requires(Role.VIEWER)
def search_crawls(request: HttpRequest, question: Query[QuestionToCrawls]) -> Any:
    """The crawls that are named, or else the default index, or else all of them."""
    named = question.crawl or filter(None, [Installation.get().default_crawl_id])
    crawl_ids = [crawl_or_404(each).pk for each in named]
    return _answer(crawl_ids or list(visible_crawls().values_list("pk", flat=True)), question)


@router.get("/crawls/{int:crawl_id}/search", response=Answer)
@requires(Role.VIEWER)
def search_crawl(request: HttpRequest, crawl_id: int, question: Query[Question]) -> Any:
    return _answer([crawl_or_404(crawl_id).pk], question)


def _answer(crawl_ids: list[int], question: Question) -> dict[str, object]:
    answer = search(crawl_ids, question.q, limit=question.limit, offset=question.offset, topic=question.topic)
    return answer.as_dict(why=True) | answer.refinements()
