"""Works out whether a URL is for the public, from its own fetch and from what leads to it."""

from crawladmin.crawls.models import Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.frontier.row_cache import RowCache
from fetcher.outcomes import Outcome
from fetcher.rules.restrictions import inherited, is_private, restriction_of


def restriction_for(url: Url, book: RowCache, rules: CrawlRules) -> int:
    return _own(url, book, rules) | inherited(url.url, url.link_restriction, url.redirect_restriction)


def _own(url: Url, book: RowCache, rules: CrawlRules) -> int:
    if url.is_stored:
        return book.page(url).restriction
    if url.redirect_to:
        return url.answer_restriction
    if Outcome.UNSUPPORTED in (url.verdict, url.result):
        # Search finds such a file by its links, whether or not it was requested.
        return restriction_of(bool(rules.site_access.grant_for(url.url).headers), is_private(url.host))
    return 0
