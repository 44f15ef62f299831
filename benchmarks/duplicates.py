"""Measures both errors of duplicate detection on Debian's Python and Django documentation.

Needs the packages python3.11-doc and python-django-doc. Run: python -m benchmarks.duplicates
"""

import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from fetcher.compare.similarity import Fingerprint, are_near, fingerprint, may_be_near
from fetcher.documents.document import Document
from fetcher.documents.formats import FORMATS
from fetcher.documents.read import read_document

SITES = {
    "Python": Path("/usr/share/doc/python3.11/html"),
    "Django": Path("/usr/share/doc/python-django-doc/html"),
}
ADVERTISEMENTS = (
    "Fresh coffee beans delivered to your door every week",
    "Try our cloud hosting free for thirty days",
    "Learn Spanish in ten minutes a day",
    "Winter tyres fitted while you wait, book a slot",
)
TYPICAL_BYTES = range(28_000, 42_000)

# Each gives the two versions of one line.
Plant = Callable[[random.Random], list[str]]


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    source: str
    document: Document
    marks: Fingerprint | None


def twice(line: Callable[[random.Random], str]) -> Plant:
    return lambda rng: [line(rng), line(rng)]


def moment(rng: random.Random, form: str) -> str:
    return time.strftime(form, time.gmtime(rng.randrange(1_600_000_000, 1_800_000_000)))


def two_paragraphs(rng: random.Random) -> list[str]:
    return [" ".join(f"word{rng.randrange(5000)}" for _ in range(25)) for _ in range(2)]


NEAR_COPIES: dict[str, Plant] = {
    "labelled timestamp": twice(lambda rng: moment(rng, "Page generated on %a, %d %b %Y at %H:%M:%S")),
    "bare timestamp": twice(lambda rng: moment(rng, "%Y-%m-%d %H:%M")),
    "visitor counter": twice(lambda rng: f"You are visitor number {rng.randrange(10**6):,}"),
    "session echo": twice(lambda rng: f"Your session: {rng.randbytes(16).hex()}"),
    "labelled advertisement": lambda rng: [f"Sponsored: {line}" for line in rng.sample(ADVERTISEMENTS, 2)],
    "bare advertisement": lambda rng: rng.sample(ADVERTISEMENTS, 2),
}
DISTINCT_TWINS: dict[str, Plant] = {
    "another price": lambda rng: [f"Price: {price}.99" for price in rng.sample(range(500), 2)],
    "another name": lambda rng: [f"This page covers the {name} model" for name in ("Alder", "Birch")],
    "another paragraph": two_paragraphs,
}


def read(url: str, source: str) -> Page:
    document = read_document(url, "text/html; charset=utf-8", source.encode(), FORMATS)
    return Page(url, source, document, fingerprint(url, document))


def are_duplicates(a: Page, b: Page) -> bool:
    """The whole chain of checks, as a crawl applies it."""
    if a.marks is None or b.marks is None:
        return False
    if a.marks.exact == b.marks.exact:
        return True
    candidates = set(a.marks.bands) & set(b.marks.bands) and may_be_near(a.marks.sketch, b.marks.sketch)
    return bool(candidates) and are_near(a.document, b.document)


def planted(pages: list[Page], plant: Plant) -> Iterator[bool]:
    """Whether two copies of each page, with one line put after a random paragraph, count as duplicates."""
    rng = random.Random(1)
    for page in pages:
        main = page.source.find("<h1")
        places = [match.end() for match in re.finditer("</p>|</h1>", page.source) if match.end() > main]
        place = rng.choice(places[: max(1, len(places) // 2)])
        a, b = (
            read(f"{page.url}?copy={number}", f"{page.source[:place]}<div>{line}</div>{page.source[place:]}")
            for number, line in enumerate(plant(rng))
        )
        # A line that lands in a menu changes nothing that is compared.
        if a.document.text != b.document.text:
            yield are_duplicates(a, b)


def report_real_pages(pages: list[Page]) -> None:
    pairs = [(a, b) for a, b in combinations(pages, 2) if are_duplicates(a, b)]
    hidden = {b.url for a, b in pairs if a.document.text != b.document.text}
    buckets = Counter(band for page in pages if page.marks for band in page.marks.bands)
    skeletons = defaultdict(list)
    for page in pages:
        if page.marks:
            skeletons[page.marks.skeleton].append(page.url)
    print(f"  distinct pages hidden: {len(hidden)} of {len(pages)}", *sorted(hidden))
    print(f"  most pages in one band: {max(buckets.values())}")
    print(f"  most pages with one skeleton: {max(map(len, skeletons.values()))}")


def report_speed(pages: list[Page]) -> None:
    typical = [(page.url, page.source.encode()) for page in pages if len(page.source) in TYPICAL_BYTES]
    start = time.process_time()
    documents = [(url, read_document(url, "text/html", body, FORMATS)) for url, body in typical]
    middle = time.process_time()
    for url, document in documents:
        fingerprint(url, document)
    reading, marking = (1000 * span / len(typical) for span in (middle - start, time.process_time() - middle))
    print(f"  CPU a page, {len(typical)} near 35 KB: read {reading:.2f} ms, fingerprint {marking:.2f} ms")


def main() -> None:
    for name, folder in SITES.items():
        if not folder.is_dir():
            sys.exit(f"{folder} is missing: install python3.11-doc and python-django-doc")
        files = sorted(folder.rglob("*.html"))
        pages = [
            read(f"http://docs.test/{file.relative_to(folder)}", file.read_text("utf-8")) for file in files
        ]
        print(name)
        report_real_pages(pages)
        report_speed(pages)
        sample = random.Random(1).sample([page for page in pages if "</h1>" in page.source], 100)
        for kind, plant in NEAR_COPIES.items():
            found = list(planted(sample, plant))
            print(f"  near copies missed, {kind}: {found.count(False)} of {len(found)}")
        for kind, plant in DISTINCT_TWINS.items():
            found = list(planted(sample, plant))
            print(f"  distinct twins hidden, {kind}: {found.count(True)} of {len(found)}")


if __name__ == "__main__":
    main()
