"""Ending a host's grace period at the operator's word."""

from crawladmin.crawls.control import Refused
from crawladmin.crawls.ledger import open_ledger
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.trouble.health import declare_gone
from crawladmin.crawls.trouble.report import origins_in_trouble


def remove_host(crawl: Crawl, host: str) -> None:
    """Raises `Refused`."""
    with open_ledger(crawl.pk) as ledger:
        if not (origins := list(origins_in_trouble(crawl.pk).filter(host=host))):
            raise Refused(f"{host} is not in trouble. To take its pages out, add it to the disallowed sites.")
        for origin in origins:
            declare_gone(ledger, origin)
