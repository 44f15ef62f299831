from dataclasses import dataclass

from crawladmin.crawls.rules import CrawlRules
from fetcher.pipeline import CompletedFetch


@dataclass(slots=True)
class FetchTask:
    """One request that the rules, as they stood, allow."""

    crawl_id: int
    origin_id: int
    host_id: int
    queue_id: int
    url: str
    rules: CrawlRules
    url_id: int | None = None  # None for robots.txt
    redirect_chain: str = ""
    expect_sitemap: bool = False
    is_revisit: bool = False  # so it counts against no page limit
    conditions: str = ""
    delay: float = 0.0
    crawl_delay: float = 0.0
    is_probe: bool = False  # asks whether the origin works; `url` may be where the page redirected
    # Filled in as it runs.
    authenticated: bool = False
    archived_restriction: int = 0  # for an answer from an archive
    permit: int = 0  # that of its QuotaUse rows, if it has any
    ended_at: float = 0.0
    not_stored_because: str = ""  # why the answer was not taken for the URL's own
    checked_key: str = ""  # the key of an answer that replaces a result, and was found to be the URL's own


Fetch = CompletedFetch[FetchTask]
