"""URLs, their pages and their hosts."""

from typing import Any

from pydantic import BaseModel, Field

from crawladmin.crawls.models import Tally
from crawladmin.exchange.export import FORMATS
from crawladmin.web.api.schemas.common import Input, Job, Output, Paged, Time
from crawladmin.web.api.schemas.crawls import Counts, Trouble
from crawladmin.web.api.schemas.settings import one_of
from crawladmin.web.api.schemas.tuning import Visit
from crawladmin.web.pages.views import SELECTIONS
from fetcher.outcomes import Outcome

MAX_RETRIED = 500
OutcomeOrGroup: Any = one_of("", *SELECTIONS)
ExportFormat: Any = one_of(*FORMATS)
HostOrder: Any = one_of(
    Tally.REQUESTS, Tally.PAGES, Tally.STORED_BYTES, Tally.WIRE_BYTES, *(each.value for each in Outcome)
)


class Filters(BaseModel):
    outcome: OutcomeOrGroup = Field("", description="An outcome, or a group of them")
    host: str = ""
    prefix: str = Field("", description="How the URL starts. With no scheme it stands for both.")
    text: str = Field("", description="A query that the indexed page must match")


class PagedFilters(Filters):
    after: str = ""
    limit: int = Field(50, ge=1, le=500)


class Export(Filters):
    format: ExportFormat = "jsonl"
    urls: bool = Field(False, description="Every known URL, in place of the indexed pages")


class Address(Input):
    url: str


class Ids(Input):
    ids: list[int] = Field(max_length=MAX_RETRIED)


class Retried(Output):
    queued: int


class Url(Output):
    id: int
    url: str
    host: str
    outcome: Outcome
    reason: str
    depth: int
    status: int = Field(description="Of the last answer, or 0")
    fetched_at: Time | None
    title: str


class Urls(Paged):
    rows: list[Url]


class Stored(Output):
    format: str
    content_type: str
    language: str
    size: int
    description: str
    text: str


class VisitWithHeaders(Visit):
    headers: str


class Page(Url):
    page: Stored | None = Field(description="Null unless a document was fetched")
    redirect_to: str
    visits: list[VisitWithHeaders]
    duplicates: list[str]


class Link(Output):
    target: str
    kind: str
    anchor: str
    url_id: int | None = Field(description="Null if the link was not followed")


class Links(Paged):
    rows: list[Link]
    total: int


class Host(Output):
    host: str
    counts: Counts


class Hosts(Paged):
    rows: list[Host]


class Pace(Output):
    next_at: Time
    pause: float
    crawl_delay: float


class Origin(Output):
    root: str
    robots_read_at: Time | None
    robots_text: str
    failures: int
    failure: str


class HostReport(Host):
    pace: Pace | None
    origins: list[Origin]
    troubles: list[Trouble]
    errors: list[Url]


class Purge(Job):
    result: dict[str, int] = Field(description="The pages and bytes deleted so far")
