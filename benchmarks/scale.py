"""Crawls a million small pages on SQLite under `start`, then times the long jobs on what it stored."""

import shutil
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness.processes import Usage
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import Failed, megabytes, print_heading, print_table, say
from benchmarks.harness.screens import Screen, Screens, create_administrator, paths_of
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.web import COMMON_WORD, SECTIONS, Web
from benchmarks.webs.words import vocabulary
from fetcher.outcomes import Outcome

_TICK_SECONDS = 0.5


def screens_of(web: Web) -> list[Screen]:
    """What is timed while the crawl runs. The crawl, and its first URL, have the id 1."""
    host, words = web.addresses()[-1], vocabulary()
    return [
        Screen("Crawls", "crawls", ()),
        Screen("Dashboard", "dashboard"),
        Screen("Options", "options"),
        Screen("URLs", "urls"),
        Screen("URLs, far down the list", "urls", query={"after": 5 * web.live_pages}),
        Screen("URLs of one host and outcome", "urls", query={"host": host, "outcome": "indexed"}),
        Screen("URLs by prefix", "urls", query={"prefix": f"{web.seeds()[-1]}{SECTIONS[0]}/"}),
        Screen("URLs by text", "urls", query={"text": words[100]}),
        Screen("One URL", "url", (1, 1)),
        Screen("Hosts", "hosts"),
        Screen("Queues", "queues"),
        Screen("Search, a word on every page", "crawl-search", query={"q": COMMON_WORD}),
        Screen("Search, two common words", "crawl-search", query={"q": f"{words[60]} {words[300]}"}),
        Screen("API: crawls", "api:list_crawls", ()),
        Screen("API: status", "api:read_status"),
        Screen("API: settings", "api:read_settings"),
        Screen("API: URLs, far down the list", "api:list_urls", query={"after": web.seeds()[-1]}),
        Screen("API: pages of one host", "api:list_pages", query={"host": host}),
        Screen("API: one page", "api:read_page", (1, 1)),
        Screen("API: hosts", "api:list_hosts"),
        Screen("API: explain", "api:explain_url", query={"url": web.seeds()[-1]}),
        Screen("API: search, two common words", "api:search_crawl", query={"q": f"{words[60]} {words[300]}"}),
    ]


class WorkerMemory:
    """For each tenth of the crawl, the peak of each fetch worker and of the process that parses for it."""

    def __init__(self) -> None:
        self._peaks: list[dict[int, tuple[int, int]]] = [{} for _ in range(10)]

    def sample(self, product: Product, tenth: int) -> None:
        for (pid,) in product.rows("SELECT pid FROM crawls_shift WHERE pid IS NOT NULL"):
            with suppress(psutil.NoSuchProcess):
                worker = psutil.Process(pid)
                own, readers = self._peaks[tenth].get(pid, (0, 0))
                self._peaks[tenth][pid] = (
                    max(own, worker.memory_info().rss),
                    max(readers, sum(reader.memory_info().rss for reader in worker.children())),
                )

    def describe(self, tenth: int) -> str:
        peaks = sorted(self._peaks[tenth].items())
        return ", ".join(f"{megabytes(own)} + {megabytes(readers)}" for _, (own, readers) in peaks)


def crawl_under_start(product: Product, web: Web, paths: dict[str, str]) -> tuple[Usage, WorkerMemory]:
    password = create_administrator(product)
    product.resume()
    memory = WorkerMemory()
    with product.started() as (running, root):
        screens = Screens(root, password, paths)

        def watch() -> bool:
            pages = product.tally().get("pages", 0)
            memory.sample(product, min(9, 10 * pages // web.live_pages))
            if paths and pages:
                screens.time_next()
            return product.rows("SELECT state FROM crawls_crawl") != [("running",)]

        running.wait_until(watch, _TICK_SECONDS)
        usage = running.stop()
    print_table(screens.rows())
    return usage, memory


def tenth_rows(times: list[float], memory: WorkerMemory) -> list[dict[str, str]]:
    size = len(times) // 10
    rates = [(size - 1) / (times[start + size - 1] - times[start]) for start in range(0, 10 * size, size)]
    return [
        {
            "Up to page": f"{(tenth + 1) * size:,}",
            "Pages/s": f"{rate:,.0f}",
            "Of the first tenth's rate": f"{rate / rates[0]:.0%}",
            "Peak MB of each fetch worker + its parser": memory.describe(tenth),
        }
        for tenth, rate in enumerate(rates)
    ]


def disk_rows(product: Product, pages: int) -> list[dict[str, str]]:
    def size_of(path: Path) -> int:
        return sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))

    paths = [*product.data.glob("*.sqlite3*"), *product.search_folder.iterdir()]
    sizes = {str(path.relative_to(product.data)): size_of(path) for path in sorted(paths)}
    tally = product.tally()
    sizes[f"All, for {sum(tally.get(outcome, 0) for outcome in Outcome):,} known URLs"] = sum(sizes.values())
    return [
        {"On disk": name, "MB": megabytes(size), "Bytes a page": f"{size / pages:,.0f}"}
        for name, size in sizes.items()
        if size >= 10 * pages
    ]


def long_jobs(product: Product, web: Web) -> Iterator[tuple[str, Usage]]:
    """Each is a whole command, on the finished crawl."""
    yield "Finish indexing and ranking", product.crawl()
    yield "Export the pages", product.expect_indexed(web)
    print_table(disk_rows(product, web.live_pages))
    yield "Export the URLs", product.export("--urls")
    yield "`crawl` with nothing to do", product.crawl()
    product.execute("from crawladmin.crawls import jobs; jobs.request(crawl.pk, 'links')")
    yield "Link analysis", product.crawl()
    shutil.rmtree(product.search_folder / "pages")
    yield "Rebuild the index", product.crawl()
    product.expect_searchable(web)
    yield "Apply a rule that drops an eighth of the pages", apply_rule(product, web)


def apply_rule(product: Product, web: Web) -> Usage:
    folders = [f"{seed}{SECTIONS[1]}/" for seed in web.seeds()]
    product.configure(web.seeds(), delay_seconds=0, disallowed=folders)
    usage = product.crawl()
    kept = sum(f"/{SECTIONS[1]}/" not in url for url in web.urls())
    if (total := product.search([COMMON_WORD])[0]["total"]) != kept:
        raise Failed(f"After the new rule, search finds {total:,} pages, not {kept:,}.")
    return usage


def step_row(label: str, usage: Usage, crawling: Usage) -> dict[str, str]:
    say(f"{time.strftime('%X')} {label}: {usage.seconds:,.1f} s")
    return {
        "Step": label,
        "Seconds": f"{usage.seconds:,.1f}",
        "Of the crawl's time": f"{usage.seconds / crawling.seconds:.0%}",
        "CPU seconds": f"{usage.cpu_seconds:,.1f}",
        "Peak MB, all processes": megabytes(usage.peak_bytes),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000, help="rounded down to whole hundreds")
    parser.add_argument("--no-screens", action="store_true", help="leave the web UI alone during the crawl")
    options = parser.parse_args()
    web = Web(hosts=100, pages_per_host=max(10, options.pages // 100))
    print_heading(f"{web.live_pages:,} small pages on {web.hosts} hosts, with no pause.")
    with serve_computed(web) as server, fresh_product() as product:
        product.configure(web.seeds(), delay_seconds=0)
        product.crawl("--max-seconds", 0)
        paths = {} if options.no_screens else paths_of(screens_of(web), product)
        server.reset()
        crawling, memory = crawl_under_start(product, web, paths)
        print_table(tenth_rows(web.expect_fetched(server, "Crawladmin"), memory))
        rows = [step_row(f"Crawl (the server took {server.cpu_seconds():,.1f} s of CPU)", crawling, crawling)]
        try:
            for label, usage in long_jobs(product, web):
                rows.append(step_row(label, usage, crawling))
        finally:
            print_table(rows)
        web.expect_fetched(server, "Crawladmin, after the long jobs")


if __name__ == "__main__":
    main()
