"""How long queries take on a generated web, snippets, facets and topics included."""

import json
import random
import re
from argparse import ArgumentParser
from statistics import median, quantiles

from benchmarks.harness.product import fresh_product
from benchmarks.harness.report import print_heading, print_table
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.stored import serve_stored
from benchmarks.webs.web import COMMON_WORD, Web
from benchmarks.webs.words import vocabulary

_HOSTS = 100
_TIME = """
import json, time
from crawladmin.search.service import search
def timed(query):
    wall, cpu = time.perf_counter(), time.process_time()
    search([crawl.pk], query)
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)
timed("warm")
print("TIMES", json.dumps({{kind: list(map(timed, queries)) for kind, queries in {queries!r}.items()}}))
"""


def queries_by_kind(count: int) -> dict[str, list[str]]:
    chance, words = random.Random(0), vocabulary()

    def word() -> str:
        """As often among the ten commonest as among the next ninety, and so on."""
        return words[int(20_000 ** chance.random()) - 1]

    return {
        "One word": [word() for _ in range(count)],
        "Two words": [f"{word()} {word()}" for _ in range(count)],
        "Three words": [f"{word()} {word()} {word()}" for _ in range(count)],
        "A phrase": [f'"{word()} {word()}"' for _ in range(count)],
        "A word on every page, less another": [f"{COMMON_WORD} -{word()}" for _ in range(count)],
    }


def row_of(kind: str, times: list[list[float]]) -> dict[str, str]:
    wall, cpu = zip(*times, strict=True)
    return {
        "Query": kind,
        "Median ms": f"{median(wall):.0f}",
        "95th percentile": f"{quantiles(wall, n=20)[-1]:.0f}",
        "The same in CPU time": f"{quantiles(cpu, n=20)[-1]:.0f}",
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=100, help="of each kind")
    parser.add_argument("--large", action="store_true", help="35 KB pages with 100 links, not small ones")
    arguments = parser.parse_args()
    web = Web(_HOSTS, arguments.pages // _HOSTS)
    print_heading(f"{web.live_pages:,} pages, and one query at a time.")
    with fresh_product() as product:
        product.configure(web.seeds(), delay_seconds=0)
        with (serve_stored if arguments.large else serve_computed)(web):
            product.crawl()
        code = _TIME.format(queries=queries_by_kind(arguments.queries))
        (times,) = re.findall(r"^TIMES (.*)", product.execute(f"exec({code!r}, {{'crawl': crawl}})"), re.M)
    by_kind = json.loads(times)
    by_kind["All of these"] = [each for kind in by_kind.values() for each in kind]
    print_table([row_of(kind, each) for kind, each in by_kind.items()])


if __name__ == "__main__":
    main()
