"""Times Crawladmin, from command to searchable index, beside Scrapy and wget2 on one generated web."""

import signal
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from benchmarks.harness.processes import Usage
from benchmarks.harness.product import crawl_file_text, fresh_product
from benchmarks.harness.report import megabytes, print_heading, print_table, say
from benchmarks.harness.servers import Server
from benchmarks.peers import runs
from benchmarks.webs.stored import serve_stored
from benchmarks.webs.web import Web

OURS = "crawladmin"


@dataclass(frozen=True, slots=True)
class Contestant:
    label: str
    crawl: Callable[[Web], Usage]


def crawladmin(web: Web) -> Usage:
    with fresh_product() as product:
        product.configure(web.seeds(), delay_seconds=0)
        usage = product.crawl()
        product.expect_indexed(web)
        return usage


CONTESTANTS = {
    OURS: Contestant("Crawladmin, to a searchable index", crawladmin),
    "scrapy": Contestant("Scrapy, LinkExtractor and broad-crawl settings", partial(runs.scrapy, "plain", 1)),
    "tuned": Contestant("Scrapy, hand-tuned", partial(runs.scrapy, "tuned", 1)),
    "tuned2": Contestant("Scrapy, hand-tuned, two processes", partial(runs.scrapy, "tuned", 2)),
    "wget2": Contestant("wget2, download only", runs.wget2),
}


def race(contestant: Contestant, web: Web, server: Server) -> Usage:
    server.reset()
    usage = contestant.crawl(web)
    web.expect_fetched(server, contestant.label)
    say(f"{contestant.label}: {usage.seconds:.1f} s, and {server.cpu_seconds():.1f} s of nginx's CPU")
    return usage


def row(label: str, usage: Usage, ours: Usage | None, pages: int) -> dict[str, str]:
    return {
        "Crawler": label,
        "Seconds": f"{usage.seconds:.1f}",
        "Pages/s": f"{pages / usage.seconds:,.0f}",
        "Crawladmin's rate over this": f"{usage.seconds / ours.seconds:.2f}×" if ours else "",
        "CPU ms a page": f"{1000 * usage.cpu_seconds / pages:.2f}",
        "Peak MB": megabytes(usage.peak_bytes),
    }


def serve_until_stopped(web: Web) -> None:
    print(crawl_file_text(web.seeds(), delay_seconds=0), flush=True)
    say("Serving until Ctrl-C.")
    with suppress(KeyboardInterrupt):
        signal.pause()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000, help="rounded down to whole hundreds")
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    parser.add_argument("--prose", action="store_true", help="pages of 2,600 words, not 1,000")
    parser.add_argument("--serve", action="store_true", help="print the crawl file, and keep the web up")
    options = parser.parse_args()
    web = Web(hosts=100, pages_per_host=max(1, options.pages // 100))
    with serve_stored(web, is_prose=options.prose) as server:
        if options.serve:
            serve_until_stopped(web)
            return
        print_heading(f"{web.live_pages:,} pages of 35 KB on {web.hosts} hosts, with no pause.")
        usages = {name: race(CONTESTANTS[name], web, server) for name in options.only}
    ours = usages.get(OURS)
    print_table([row(CONTESTANTS[name].label, usage, ours, web.live_pages) for name, usage in usages.items()])


if __name__ == "__main__":
    main()
