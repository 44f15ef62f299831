"""Ending a host's grace period at the operator's word."""

from crawladmin.crawling.trouble.health import declare_gone
from crawladmin.crawls.control import Refused
from crawladmin.crawls.host_trouble import origins_in_trouble
from crawladmin.crawls.models import Crawl
from crawladmin.frontier import open_frontier


def remove_host(crawl: Crawl, host: str) -> None:
    """Raises `Refused`."""
    with open_frontier(crawl.pk) as frontier:
        if not (origins := list(origins_in_trouble(crawl.pk).filter(host=host))):
            raise Refused(f"{host} is not in trouble. To take its pages out, add it to the disallowed sites.")
        for origin in origins:
            declare_gone(frontier, origin)
