"""How much each signal counts. One set serves every crawl; benchmarks/relevance.py measures it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Weights:
    # These multiply a field's BM25 score. The body's counts once.
    menus: float = 0.05
    title: float = 0.5
    headings: float = 0.3
    leads: float = 1.0
    address: float = 0.3
    anchors: float = 1.2
    context: float = 0.2
    # These multiply the score of a kind of match, within each field.
    other_forms: float = 0.5
    phrase: float = 0.7
    whole_line: float = 1.0
    # The most that each of these adds to a result, where the best match by words and anchors has 1.
    prose: float = 1.0
    pagerank: float = 0.2
    linking_sites: float = 0.3
    experts: float = 1.4
    clicks: float = 0.4


WEIGHTS = Weights()
# For each field, the bonus for a line that is the whole query, and for one that ends in it.
LINE_BONUSES = {"title": (1.0, 0.0), "headings": (1.5, 0.5), "leads": (0.0, 1.0), "anchors": (1.0, 0.5)}
