"""One planned request, from the planner through the download to the recording of its answer."""

from dataclasses import dataclass

from crawladmin.crawls.rules import CrawlRules
from fetcher import urls
from fetcher.download import Response
from fetcher.pipeline import CompletedFetch
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.restrictions import is_private, restriction_of


@dataclass(slots=True)
class FetchTask:
    """A request that `rules` allowed when it was planned."""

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
    conditions: str = ""  # the headers of a conditional GET
    delay: float = 0.0  # the pause that the settings ask for
    crawl_delay: float = 0.0  # the pause that robots.txt asks for
    is_probe: bool = False  # asks whether the origin works; `url` may be where the page redirected
    # Filled in as it runs.
    authenticated: bool = False
    archived_restriction: int = 0  # for an answer from an archive
    permit: int = 0  # that of its QuotaUse rows, if it has any
    ended_at: float = 0.0
    not_stored_because: str = ""  # why the answer was not taken for the URL's own
    checked_key: str = ""  # the key of an answer that replaces a result, and was found to be the URL's own

    def restriction_of(self, answer: Response) -> int:
        """Why not everyone could have had this answer, as `Restriction` flags."""
        own = restriction_of(self.authenticated, is_private(urls.split(self.url).host, answer.address))
        if self.redirect_chain:
            own |= RedirectChain.load(self.redirect_chain).restriction_for(self.url)
        return own | self.archived_restriction


Fetch = CompletedFetch[FetchTask]  # `download.task`, its `download.answer`, and what was `parsed`
