"""Times Crawladmin on webs and settings that it was not tuned to, each beside the 100-host web."""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

from benchmarks.harness.processes import Running, Usage
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import Failed, megabytes, print_heading, print_table, say
from benchmarks.harness.servers import Server
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.stored import serve_stored
from benchmarks.webs.web import Web
from benchmarks.webs.words import vocabulary

NO_PAUSE: dict[str, object] = {"delay_seconds": 0}
BASELINE = "baseline"
WAITING = ("idle", "quota")
QUOTA = 5
_SETTLING_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Shape:
    label: str
    web: Web
    serve: Callable[[Web], AbstractContextManager[Server]] = serve_stored
    options: dict[str, object] = field(default_factory=NO_PAUSE.copy)
    seeds_every_page: bool = False


@dataclass(frozen=True, slots=True)
class Timing:
    shape: Shape
    usage: Usage
    first_page_seconds: float
    last_page_seconds: float
    server_cpu_seconds: float

    @property
    def fetch_rate(self) -> float:
        return self.shape.web.live_pages / self.last_page_seconds

    @property
    def rate(self) -> float:
        return self.shape.web.live_pages / self.usage.seconds


def shapes_at(size: float) -> dict[str, Shape]:
    def scaled(count: int) -> int:
        return max(2, round(count * size))

    usual, small = Web(100, scaled(100)), Web(100, scaled(1000))
    hosts, rules, word_rules = scaled(2000), scaled(100_000), scaled(1000)
    slowly = partial(serve_stored, delay=0.2)
    return {
        BASELINE: Shape("100 hosts", usual),
        "slow": Shape(f"{hosts:,} hosts that answer in 200 ms, default pause", Web(hosts, 10), slowly, {}),
        "broken": Shape("The same, a tenth hanging or dead", Web(hosts, 10, -(-hosts // 10)), slowly, {}),
        "one-host": Shape("One host", Web(1, scaled(10_000))),
        "large": Shape("500 KB pages", Web(100, scaled(20)), partial(serve_stored, page_bytes=500_000)),
        "site-rules": Shape(f"{rules:,} site rules", usual, options=NO_PAUSE | site_rules(usual, rules)),
        "word-rules": Shape(f"{word_rules:,} word rules", usual, options=NO_PAUSE | word_filter(word_rules)),
        "small": Shape("Small pages, from 100 seeds", small, serve_computed),
        "seeds": Shape("Small pages, each one a seed", small, serve_computed, seeds_every_page=True),
    }


def site_rules(web: Web, count: int) -> dict[str, object]:
    """Half name the crawled hosts, so each link meets some. None refuses a page."""
    forms = (
        "domain:site{n}.test",
        "http://www.site{n}.test/docs/",
        "{root}news/old-{n}/",
        "{root}*/draft-{n}.pdf$",
    )
    roots = web.seeds()
    lines = [forms[n % 4].format(n=n, root=roots[n // 4 % len(roots)]) for n in range(count)]
    return {"allowed": "\n".join(lines[: count // 2]), "disallowed": "\n".join(lines[count // 2 :])}


def word_filter(count: int) -> dict[str, object]:
    """Of words that the pages use. Many fire, with an action that leaves the page indexed."""
    forms = ("{0}", '"{0}"#2,{1}', "{0}#0.002,-{1}", '"{0} {1}"')
    words = vocabulary()[100::7]
    lines = (f"{forms[n % 4].format(*words[2 * n : 2 * n + 2])}:NOARCHIVE" for n in range(count))
    return {"word_filter": "\n".join(lines)}


def time_shape(shape: Shape) -> Timing:
    say(shape.label)
    web = shape.web
    with shape.serve(web) as server, fresh_product() as product:
        product.configure(sorted(web.urls()) if shape.seeds_every_page else web.seeds(), **shape.options)
        server.reset()
        with product.launch("crawl", product.crawl_file) as running:
            usage = _stop_after_live_hosts(product, running, web) if web.broken_hosts else running.wait()
        times = web.expect_fetched(server, "Crawladmin")
        product.expect_indexed(web)
        first, last = (at - running.started_at for at in (times[0], times[-1]))
        say(
            f"First page after {first:.1f} s, last after {last:.1f} s, searchable after {usage.seconds:.1f} s"
        )
        return Timing(shape, usage, first, last, server.cpu_seconds())


def _stop_after_live_hosts(product: Product, running: Running, web: Web) -> Usage:
    """The rest of the crawl would only wait for the broken hosts to time out, again and again."""
    running.wait_until(lambda: product.tally().get("pages", 0) >= web.live_pages)
    crawling = running.stop()
    indexing = product.crawl("--max-seconds", 0)
    return Usage(
        crawling.seconds + indexing.seconds,
        crawling.cpu_seconds + indexing.cpu_seconds,
        max(crawling.peak_bytes, indexing.peak_bytes),
    )


def row(timing: Timing, baseline: Timing) -> dict[str, str]:
    web = timing.shape.web
    return {
        "Web": timing.shape.label,
        "Pages": f"{web.live_pages:,}",
        "First page, s": f"{timing.first_page_seconds:.1f}",
        "Pages/s to the last fetch": beside(timing.fetch_rate, baseline.fetch_rate),
        "Pages/s to searchable": "" if web.broken_hosts else beside(timing.rate, baseline.rate),
        "CPU ms a page": f"{1000 * timing.usage.cpu_seconds / web.live_pages:.2f}",
        "Server's CPU ms a page": f"{1000 * timing.server_cpu_seconds / web.live_pages:.2f}",
        "Peak MB": megabytes(timing.usage.peak_bytes),
    }


def beside(rate: float, baseline: float) -> str:
    return f"{rate:,.0f} ({rate / baseline:.0%})"


def waiting_row(label: str, running: Running, seconds: float) -> dict[str, str]:
    say(label)
    time.sleep(_SETTLING_SECONDS)
    before = running.cpu_seconds()
    time.sleep(seconds)
    share = (running.cpu_seconds() - before) / seconds
    return {"Waiting": label, f"Share of a core over {seconds:.0f} s": f"{share:.1%}"}


def idle_row(seconds: float) -> dict[str, str]:
    with fresh_product() as product, product.started() as (running, _):
        return waiting_row("`start`, with no crawl", running, seconds)


def quota_rows(seconds: float) -> list[dict[str, str]]:
    web = Web(1, 1000)
    with serve_computed(web) as server, fresh_product() as product:
        product.configure(web.seeds(), disallowed=[f"{web.url(0, 0)}#{QUOTA}"], **NO_PAUSE)
        with product.launch("crawl", product.crawl_file) as running:
            running.wait_until(lambda: product.tally().get("pages", 0) >= QUOTA)
            rows = [waiting_row("`crawl`, on a spent quota", running, seconds)]
            running.stop()
        product.resume()
        with product.started() as (running, _):
            rows.append(waiting_row("`start`, with that crawl running", running, seconds))
        if (requests := len(server.requests())) != QUOTA:
            raise Failed(f"A quota of {QUOTA} let {requests} requests through.")
    return rows


def main() -> None:
    names = [*shapes_at(1), *WAITING]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1.0, help="the share of the full size, such as 0.1")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    shapes = shapes_at(options.size)
    print_heading("Rates count from the command's start. In brackets: the share of the first row's rate.")
    if chosen := [name for name in options.only if name in shapes]:
        timings = [time_shape(shapes[name]) for name in dict.fromkeys([BASELINE, *chosen])]
        print_table([row(timing, timings[0]) for timing in timings])
    seconds = max(5, 30 * options.size)
    rows = [idle_row(seconds)] if "idle" in options.only else []
    print_table(rows + (quota_rows(seconds) if "quota" in options.only else []))


if __name__ == "__main__":
    main()
