"""Whether an archived answer is private, as far as that can be known."""

from crawladmin.crawls.models import Crawl, Url
from crawladmin.frontier import FrontierTransaction
from fetcher.download.replay import Capture
from fetcher.rules.restrictions import restriction_of


def archived_restrictions(frontier: FrontierTransaction, captures: list[Capture]) -> dict[str, int]:
    """By URL. Where the archive is silent, the crawl's Site Access and the stored crawls tell."""
    found = {each.url: each.restriction or 0 for each in captures}
    if unknown := [each.url for each in captures if each.restriction is None]:
        access = frontier.rules.site_access
        found |= {url: restriction_of(bool(access.grant_for(url).headers), False) for url in unknown}
        crawl_ids = list(Crawl.objects.values_list("pk", flat=True))
        elsewhere = Url.objects.filter(crawl_id__in=crawl_ids, url__in=unknown, restriction__gt=0)
        for url, restriction in elsewhere.values_list("url", "restriction"):
            found[url] |= restriction
    return found
