"""Every change to a crawl's URLs goes through a ledger, which keeps outcomes, queues and counters in step."""

from crawladmin.frontier.transaction import FrontierTransaction, frontier_step, open_frontier

__all__ = ["FrontierTransaction", "frontier_step", "open_frontier"]
