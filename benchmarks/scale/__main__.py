"""Crawls a million small pages on SQLite under `start`, then times the long jobs on what it stored."""

import shutil
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness.operator import Operator
from benchmarks.harness.processes import Running
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import megabytes, print_heading, print_table
from benchmarks.harness.screens import Screens, create_administrator, paths_of
from benchmarks.scale.long_jobs import LongJobs
from benchmarks.scale.screens import screens_of
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.web import Web
from fetcher.outcomes import Outcome

_TICK_SECONDS = 0.5


class WorkerMemory:
    """For each tenth of the crawl, the largest fetch worker, and the largest process that reads for one."""

    def __init__(self) -> None:
        self.workers, self.readers = [0] * 10, [0] * 10

    def sample(self, product: Product, tenth: int) -> None:
        for (pid,) in product.rows("SELECT pid FROM crawls_shift WHERE pid IS NOT NULL"):
            with suppress(psutil.NoSuchProcess):
                worker = psutil.Process(pid)
                self.workers[tenth] = max(self.workers[tenth], worker.memory_info().rss)
                for reader in worker.children():
                    self.readers[tenth] = max(self.readers[tenth], reader.memory_info().rss)


def watch_crawl(product: Product, running: Running, web: Web, screens: Screens | None) -> WorkerMemory:
    memory = WorkerMemory()

    def watch() -> bool:
        pages = product.tally().get("pages", 0)
        memory.sample(product, min(9, 10 * pages // web.live_pages))
        if screens and pages:
            screens.time_next()
        return product.rows("SELECT state FROM crawls_crawl") != [("running",)]

    running.wait_until(watch, _TICK_SECONDS)
    return memory


def tenth_rows(times: list[float], memory: WorkerMemory) -> list[dict[str, str]]:
    size = len(times) // 10
    rates = [(size - 1) / (times[start + size - 1] - times[start]) for start in range(0, 10 * size, size)]
    return [
        {
            "Up to page": f"{(tenth + 1) * size:,}",
            "Pages/s": f"{rate:,.0f}",
            "Of the first tenth's rate": f"{rate / rates[0]:.0%}",
            "Largest fetch worker, MB": megabytes(memory.workers[tenth]),
            "Largest reader, MB": megabytes(memory.readers[tenth]),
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


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000, help="rounded down to whole hundreds")
    parser.add_argument("--no-screens", action="store_true", help="leave the web UI alone during the crawl")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="copy the crawled data folder here")
    options = parser.parse_args()
    web = Web(hosts=100, pages_per_host=max(10, options.pages // 100))
    print_heading(f"{web.live_pages:,} small pages on {web.hosts} hosts, with no pause.")
    with serve_computed(web) as server, fresh_product() as product:
        product.configure(web.seeds(), delay_seconds=0)
        product.crawl("--max-seconds", 0)
        password, paths = create_administrator(product), paths_of(screens_of(web), product)
        product.resume()
        with product.started() as (running, root):
            screens = Screens(root, password, paths)
            memory = watch_crawl(product, running, web, None if options.no_screens else screens)
            print_table(screens.rows())
            print_table(tenth_rows(web.expect_fetched(server, "Crawladmin"), memory))
            Operator(product, running, screens).wait_until_idle()
            print_table(disk_rows(product, web.live_pages))
            if options.keep:
                shutil.copytree(product.data, options.keep)
            print_table(list(LongJobs(product, running, web, lambda: Screens(root, password, {})).rows()))
        web.expect_fetched(server, "Crawladmin, after the long jobs")


if __name__ == "__main__":
    main()
