"""Crawls Debian's Python and Django documentation whole, and compares the HTML pages with `wget -r`."""

import random
import re
from argparse import ArgumentParser
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import lxml.html

from benchmarks.harness.processes import Usage, scratch_folder
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import Failed, print_heading, print_table, say
from benchmarks.harness.servers import Server, address_of, free_port, nginx
from benchmarks.peers.runs import wget

SITES = {
    "python3.11-doc": Path("/usr/share/doc/python3.11/html"),
    "python-django-doc": Path("/usr/share/doc/python-django-doc/html"),
}
# Decisions not to fetch, which wget does not make. A failure or a URL left queued explains nothing.
REFUSALS = ("robots", "trap", "limit", "out_of_scope", "disallowed")
HYPERLINKS = ("a", "area", "frame", "iframe", "meta")
_RAREST_WORDS = 3
_RESULTS_READ = 100
_SAMPLE = 200


@dataclass(frozen=True, slots=True)
class Comparison:
    site: str
    ours: set[str]
    theirs: set[str]
    known: dict[str, dict[str, Any]]  # our exported row for each URL
    pointers: dict[str, set[str]]  # for each URL that only wget fetched, the elements that name it
    searched: int
    usage: Usage
    wget_usage: Usage

    def differences(self) -> dict[str, str | None]:
        """The explanation of each, if there is one."""
        return {url: self._explain(url) for url in sorted(self.ours ^ self.theirs)}

    def _explain(self, url: str) -> str | None:
        row = self.known.get(url)
        if row and url in self.theirs and row["outcome"] in REFUSALS:
            return f"only wget fetched it. {row['outcome']}: {row['reason']}"
        if not row and (tags := self.pointers.get(url)) and tags.isdisjoint(HYPERLINKS):
            elements = " and ".join(f"`<{tag}>`" for tag in sorted(tags))
            return f"only wget fetched it. Not a known URL: no hyperlink leads to it, only {elements}"
        return None


def compare(site: str) -> Comparison:
    say(site)
    address, port = address_of(0), free_port()
    seed = f"http://{address}:{port}/index.html"
    with scratch_folder() as files, fresh_product() as product:
        files.chmod(0o755)
        (files / address).symlink_to(SITES[site])
        product.configure([seed], delay_seconds=0)
        with nginx(files, [address], port) as server:
            wget_usage = wget(seed)
            theirs = html_pages(server)
            server.reset()
            usage = product.crawl()
            ours = html_pages(server)
        product.export("--urls")
        known = {row["url"]: row for row in product.exported_rows()}
        pointers = pointers_to(theirs - ours, theirs, SITES[site])
        return Comparison(site, ours, theirs, known, pointers, search_for_pages(product), usage, wget_usage)


def pointers_to(targets: set[str], pages: set[str], folder: Path) -> dict[str, set[str]]:
    """Read from the files with lxml, so that our own parser is not its own witness."""
    tags = defaultdict(set)
    for page in pages if targets else ():
        file = folder / unquote(urlsplit(page).path).lstrip("/")
        tree = lxml.html.parse(file / "index.html" if file.is_dir() else file)
        for element, _, href, _ in tree.getroot().iterlinks():
            if (target := urljoin(page, href.partition("#")[0])) in targets and target != page:
                tags[target].add(element.tag)
    return tags


def html_pages(server: Server) -> set[str]:
    return {each.url for each in server.requests() if (each.status, each.content_type) == (200, "text/html")}


def search_for_pages(product: Product) -> int:
    """Asks for a sample of the indexed pages, each by its rarest words."""
    product.export()
    words = {
        row["url"]: {word for word in row["text"].lower().split() if re.fullmatch("[a-z]{4,20}", word)}
        for row in product.exported_rows()
    }
    pages_with = Counter(word for own in words.values() for word in own)
    sample = random.Random(0).sample(sorted(words), min(_SAMPLE, len(words)))
    rarest = {url: sorted(words[url], key=lambda word: (pages_with[word], word)) for url in sample}
    product.expect_found({url: " ".join(own[:_RAREST_WORDS]) for url, own in rarest.items()}, _RESULTS_READ)
    return len(sample)


def summary_row(each: Comparison) -> dict[str, str]:
    rate, wget_rate = len(each.ours) / each.usage.seconds, len(each.theirs) / each.wget_usage.seconds
    return {
        "Site": each.site,
        "HTML pages": f"{len(each.ours):,}",
        "wget's": f"{len(each.theirs):,}",
        "Differences": f"{len(each.differences()):,}",
        "Indexed": f"{sum(each.known[url]['outcome'] == 'indexed' for url in each.ours):,}",
        "Sought and found": f"{each.searched:,}",
        "Pages/s to searchable": f"{rate:,.0f}",
        "Over wget's download rate": f"{rate / wget_rate:.2f}×",
        "CPU ms a page": f"{1000 * each.usage.cpu_seconds / len(each.ours):.1f}",
    }


def detail_rows(each: Comparison) -> list[dict[str, str]]:
    """The differences, and the pages that were fetched but not indexed."""
    groups = defaultdict(list)
    for url, explanation in each.differences().items():
        fetcher = "wget" if url in each.theirs else "Crawladmin"
        groups[explanation or f"UNEXPLAINED: only {fetcher} fetched it"].append(url)
    for row in (each.known[url] for url in sorted(each.ours)):
        if row["outcome"] != "indexed":
            groups[f"not indexed. {row['outcome']}: {row['reason']}"].append(row["url"])
    return [
        {"Site": each.site, "Pages": f"{len(urls):,}", "Why": why, "Such as": urls[0]}
        for why, urls in groups.items()
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SITES, default=list(SITES))
    sites = parser.parse_args().only
    if missing := [site for site in sites if not SITES[site].is_dir()]:
        raise Failed(f"Install {' and '.join(missing)} first.")
    print_heading("Each site alone on one host, with no pause.")
    comparisons = [compare(site) for site in sites]
    print_table([summary_row(each) for each in comparisons])
    print_table([row for each in comparisons for row in detail_rows(each)])
    for each in comparisons:
        if None in each.differences().values():
            raise Failed(f"{each.site} has differences from wget that nothing explains.")
        if not each.ours or any(each.known[url]["outcome"] in ("failed", "queued") for url in each.ours):
            raise Failed(f"{each.site} was not read whole.")


if __name__ == "__main__":
    main()
