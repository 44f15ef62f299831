"""Queries and their answers."""

from pydantic import BaseModel, Field

from crawladmin.search.service import MAX_DEPTH
from crawladmin.web.api.schemas.common import Output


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
