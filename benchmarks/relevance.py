"""Search quality on Debian's Python and Django documentation, judged by their own back-of-book indexes.

An index entry is the query, and the pages that it leads to are right. The index pages are not crawled.
"""

import json
import random
import re
import sqlite3
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import lxml.html

from benchmarks.harness.processes import scratch_folder
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import print_heading, print_table
from benchmarks.harness.servers import address_of, free_port, nginx
from benchmarks.real_sites import SITES

Judgments = dict[str, set[str]]
# The weights that are set to 0 for each row.
LEFT_OUT = {
    "Crawladmin": (),
    "without titles": ("title",),
    "without headings": ("headings",),
    "without starts of lines": ("leads",),
    "without URL words": ("address",),
    "without anchors": ("anchors",),
    "without words around links": ("context",),
    "without other word forms": ("other_forms",),
    "without phrase matches": ("phrase",),
    "without whole-line matches": ("whole_line",),
    "without the preference for full text": ("prose",),
    "without PageRank": ("pagerank",),
}
_ASK = """
import json
from crawladmin.search.service import search
from crawladmin.search.weights import Weights
queries, rows = json.load(open({path!r}))
for names in rows:
    weights = Weights(**dict.fromkeys(names, 0.0))
    answers = [search([crawl.pk], query, weights=weights) for query in queries]
    print("RANKED", json.dumps([[each.page.url for each in answer.results] for answer in answers]))
"""


def judgments_in(folder: Path, root: str, indexed: set[str]) -> Judgments:
    """Top-level entries, less their remarks in brackets. Subentries count for their entry."""
    judgments = defaultdict(set)
    for file in sorted(folder.glob("genindex*.html")):
        for entry in lxml.html.parse(file).xpath("//table[contains(@class, 'indextable')]//td/ul/li"):
            label = (entry.text or "").strip() or entry[0].text_content()
            term = re.sub(r"\(.*", "", label).strip().lstrip("-")
            targets = {urljoin(root, href).partition("#")[0] for href in entry.xpath(".//a/@href")}
            if re.search(r"[^\W_]", term):
                judgments[term] |= targets & indexed
    return {term: targets for term, targets in judgments.items() if targets}


def mean_reciprocal_rank(rankings: Iterable[list[str]], judgments: Judgments) -> float:
    total = 0.0
    for urls, right in zip(rankings, judgments.values(), strict=True):
        total += next((1 / place for place, url in enumerate(urls, 1) if url in right), 0)
    return total / len(judgments)


def fts5_rankings(pages: list[dict[str, Any]], queries: Iterable[str]) -> list[list[str]]:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, text, tokenize = porter)")
    database.executemany("INSERT INTO pages VALUES (:url, :title, :text)", pages)
    best = "SELECT url FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 0, 5, 1) LIMIT 10"
    quoted = (" ".join(f'"{word}"' for word in re.findall(r"\w+", query)) for query in queries)
    return [[url for (url,) in database.execute(best, [query])] for query in quoted]


def our_rankings(product: Product, queries: Iterable[str]) -> list[list[list[str]]]:
    with scratch_folder() as folder:
        (folder / "asked.json").write_text(json.dumps([list(queries), list(LEFT_OUT.values())]))
        output = product.execute(
            f"exec({_ASK.format(path=str(folder / 'asked.json'))!r}, {{'crawl': crawl}})"
        )
    return [json.loads(line) for line in re.findall(r"^RANKED (.*)", output, re.MULTILINE)]


def measure(site: str, sample: int) -> dict[str, float]:
    address, port = address_of(0), free_port()
    root = f"http://{address}:{port}/"
    with scratch_folder() as files, fresh_product() as product:
        files.chmod(0o755)
        (files / address).symlink_to(SITES[site])
        options = {"disallowed": f"{root}genindex", "file_types": ["html"]}
        product.configure([f"{root}index.html"], delay_seconds=0, **options)
        with nginx(files, [address], port):
            product.crawl()
        product.export()
        pages = list(product.exported_rows())
        entries = sorted(judgments_in(SITES[site], root, {page["url"] for page in pages}).items())
        judgments = dict(random.Random(0).sample(entries, min(sample, len(entries))))
        rankings = [fts5_rankings(pages, judgments), *our_rankings(product, judgments)]
    scores = [mean_reciprocal_rank(each, judgments) for each in rankings]
    return dict(zip(("SQLite FTS5", *LEFT_OUT), scores, strict=True))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SITES, default=list(SITES))
    parser.add_argument("--queries", type=int, default=1000, help="how many entries to sample on each site")
    arguments = parser.parse_args()
    print_heading(f"MRR@10 for {arguments.queries:,} index entries on each site.")
    sites = {site: measure(site, arguments.queries) for site in arguments.only}
    rows = [
        {"Ranking": name, **{site: f"{scores[name]:.3f}" for site, scores in sites.items()}}
        for name in ("SQLite FTS5", *LEFT_OUT)
    ]
    cuts = {site: 1 - (1 - each["Crawladmin"]) / (1 - each["SQLite FTS5"]) for site, each in sites.items()}
    print_table(
        [*rows, {"Ranking": "Cut in FTS5's shortfall", **{site: f"{cut:.0%}" for site, cut in cuts.items()}}]
    )


if __name__ == "__main__":
    main()
