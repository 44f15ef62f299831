"""The long jobs on a finished crawl, each asked for under `start` as an operator would."""

import shutil
import time
from collections.abc import Callable, Iterator

from benchmarks.harness.operator import CRAWL, Operator
from benchmarks.harness.processes import Running
from benchmarks.harness.product import Product
from benchmarks.harness.report import Failed, megabytes, say
from benchmarks.harness.screens import Screens
from benchmarks.scale.bystander import Bystander
from benchmarks.webs.web import SECTIONS, Web


class LongJobs:
    def __init__(self, product: Product, running: Running, web: Web, log_in: Callable[[], Screens]) -> None:
        self._product, self._running, self._web = product, running, web
        self._screens, self._others_screens = log_in(), log_in()
        self._operator = Operator(product, running, self._screens)
        self._preview = ""

    def rows(self) -> Iterator[dict[str, str]]:
        product, web = self._product, self._web
        yield self._time("Link analysis", self._analyse_links)
        yield self._time("Export the pages", product.export)
        product.expect_exported(web)
        yield self._time("Export the URLs", lambda: product.export("--urls"))
        yield self._time("Rebuild the index", self._rebuild)
        product.expect_searchable(web)
        yield self._time("Preview a rule that drops an eighth of the pages", self._preview_rule)
        yield self._time("Apply it", lambda: self._operator.save(self._preview))
        self._operator.expect_indexed(sum(f"/{SECTIONS[1]}/" not in url for url in web.urls()))
        yield self._time("Delete the crawl", self._delete)
        if left := product.rows("SELECT url FROM crawls_url LIMIT 1"):
            raise Failed(f"The deleted crawl left {left[0][0]}.")

    def _time(self, label: str, work: Callable[[], object]) -> dict[str, str]:
        self._operator.wait_until_idle()
        started = time.perf_counter()
        with Bystander(self._product, self._running, self._others_screens) as others:
            work()
            seconds = time.perf_counter() - started
        say(f"{time.strftime('%X')} {label}: {seconds:,.1f} s")
        return {
            "Job": label,
            "Seconds": f"{seconds:,.1f}",
            "Largest process of `start`, MB": megabytes(others.largest_process),
            "Slowest screen, ms": f"{1000 * others.longest_screen:,.0f}",
            "Longest wait to write, ms": f"{1000 * others.longest_write:,.0f}",
        }

    def _analyse_links(self) -> None:
        self._product.execute("from crawladmin.crawls import jobs; jobs.request(crawl.pk, 'links')")
        self._operator.wait_for("links")

    def _rebuild(self) -> None:
        shutil.rmtree(self._product.search_folder / "pages")
        code = "from crawladmin.search.catch_up import catch_up; catch_up(crawl.pk)"
        # The indexer has the lock by then, so this only waits for it.
        self._running.wait_until((self._product.search_folder / "pages").exists)
        self._product.execute(code)

    def _preview_rule(self) -> None:
        self._preview = self._operator.preview("disallowed", f"*:{self._web.port}/{SECTIONS[1]}/")
        self._operator.wait_for("preview")

    def _delete(self) -> None:
        self._screens.post(f"{CRAWL}/delete/", {})
        self._operator.wait_for("delete")
