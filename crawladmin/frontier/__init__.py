"""The crawl frontier: every URL that a crawl has seen, and the queues of those that it has yet to fetch.

Only this package writes `Url` rows. Other code opens a `FrontierTransaction` and calls its named transitions.
It may import the names below, `fetch_task`, `queues` and `quotas`. CI keeps the other modules private.
"""

from crawladmin.frontier.duplicates import first_with_fingerprints
from crawladmin.frontier.evaluator import facts_of
from crawladmin.frontier.links import ONLY_FRAMES, DiscoveredLink, followed_kinds, storable
from crawladmin.frontier.pages import FetchedPage
from crawladmin.frontier.transaction import DraftFrontier, FrontierTransaction, frontier_step, open_frontier

__all__ = [
    "ONLY_FRAMES",
    "DiscoveredLink",
    "DraftFrontier",
    "FetchedPage",
    "FrontierTransaction",
    "facts_of",
    "first_with_fingerprints",
    "followed_kinds",
    "frontier_step",
    "open_frontier",
    "storable",
]
