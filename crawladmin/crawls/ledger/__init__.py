"""Every change to a crawl's URLs goes through a ledger, which keeps outcomes, queues and counters in step."""

from crawladmin.crawls.ledger.ledger import Ledger, open_ledger

__all__ = ["Ledger", "open_ledger"]
