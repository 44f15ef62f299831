"""How much each signal counts. One set serves every crawl; benchmarks/relevance.py measures it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Weights:
    # These multiply a field's BM25 score. The body's counts once.
    menus: float = 0.05
    title: float = 0.5
    headings: float = 0.3
    leads: float = 0.5
    address: float = 0.3
    anchors: float = 0.7
    context: float = 0.15
    # These multiply the score of a kind of match, within each field.
    other_forms: float = 0.5
    phrase: float = 0.7
    whole_line: float = 0.7
    # The most that each of these adds to a result, where the best match by words and anchors has 1.
    pagerank: float = 0.06
    linking_sites: float = 0.15
    experts: float = 0.7
    clicks: float = 0.25


WEIGHTS = Weights()
