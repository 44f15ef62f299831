"""Lends the link ranks to the scheduler of revisits."""

from collections.abc import Callable

import numpy as np

from crawladmin.search import storage
from crawladmin.search.links.graph import Graph, positions
from crawladmin.search.links.schedule import sound_note


def rank_finder(crawl_id: int) -> Callable[[list[int]], dict[int, float]]:
    """Gives the ranks of those among some URL ids that the latest analysis knew."""
    if (note := sound_note(crawl_id)) is None:
        return lambda url_ids: {}
    try:
        graph = Graph.load(storage.folder_of(crawl_id) / note["folder"])
    except FileNotFoundError:  # a newer analysis has just replaced it
        return rank_finder(crawl_id)
    order = np.argsort(graph.url_ids)
    ascending = graph.url_ids[order]

    def ranks_of(url_ids: list[int]) -> dict[int, float]:
        found = zip(url_ids, positions(ascending, np.array(url_ids)).tolist(), strict=True)
        return {url_id: float(graph.ranks[order[at]]) for url_id, at in found if at >= 0}

    return ranks_of
