"""Passes ranks on to the crawl order."""

import numpy as np

from crawladmin.crawls.jobs import Steps
from crawladmin.db import sql
from crawladmin.frontier import open_frontier
from crawladmin.search.links.graph import Array
from crawladmin.search.links.nodes import Nodes
from fetcher.outcomes import Outcome

# Only the front of the queue, as it is and as it should be, is rewritten. The rest waits its turn.
FRONT = 200_000
_TOLERANCE = 0.05
_AT_ONCE = 500


def write_credit(crawl_id: int, nodes: Nodes, ranks: Array) -> Steps:
    queued = np.flatnonzero(nodes.table["is_queued"])
    old, new = nodes.table["credit"][queued], ranks[queued]
    front = np.union1d(np.argsort(-old)[:FRONT], np.argsort(-new)[:FRONT])
    moved = front[~np.isclose(old[front], new[front], rtol=_TOLERANCE, atol=0)]
    credits = dict(zip(nodes.table["url_id"][queued[moved]].tolist(), new[moved].tolist(), strict=True))
    for url_ids in sql.chunks(sorted(credits), _AT_ONCE):
        with open_frontier(crawl_id) as frontier:
            for url in frontier.book.by_ids(url_ids):
                if url.outcome == Outcome.QUEUED:
                    url.credit = credits[url.pk]
                    frontier.reevaluate(url)
        yield
