"""Yield, suggestions and comparisons."""

from typing import Any, Literal

from pydantic import Field

from crawladmin.web.api.schemas.common import Output, Paged, Time


class ReportStatus(Output):
    state: Literal["current", "working", "waiting", "resting", "failed"]
    as_of: Time | None
    percent: int
    error: str


class Table(Paged):
    rows: list[dict[str, Any]] = Field(description="Each has a `name`, and the columns of its table.")
    total: int
    stored: int


class _Report(Output):
    status: ReportStatus
    summary: dict[str, Any] | None = Field(description="Null until the first report is made")


class Report(_Report):
    table: Table | None


class Suggestions(_Report):
    floods: Table | None
    traps: Table | None
    outside_hosts: Table | None


class ComparedOption(Output):
    option: str
    label: str
    is_list: bool
    is_same: bool
    before: Any
    after: Any
    both: Any = None


class Ranked(Output):
    url: str
    url_id: int
    title: str
    position: int
    move: int | None = Field(description="Places higher than in the other crawl, or null if far from the top")


class Ranking(Output):
    total: int
    notices: list[str]
    results: list[Ranked]


class ComparedQuery(Output):
    query: str
    shared: int
    is_same: bool
    before: Ranking
    after: Ranking
