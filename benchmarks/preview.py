"""Times the estimate, the exact preview and the applying of a rule, through the screens."""

import json
import re
import time
from argparse import ArgumentParser

from benchmarks.harness.processes import Running
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import Failed, print_heading, print_table, say
from benchmarks.harness.screens import Screens, create_administrator
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.stored import serve_stored
from benchmarks.webs.web import COMMON_WORD, SECTIONS, Web
from benchmarks.webs.words import vocabulary

_CRAWL = "/crawls/1"
_TICK_SECONDS = 0.1
_SIZES = {"35 KB": serve_stored, "small": serve_computed}


class Operator:
    def __init__(self, product: Product, running: Running, screens: Screens) -> None:
        self._product, self._running, self._screens = product, running, screens

    def time_rule(self, label: str, option: str, rule: str, saved: dict[str, object]) -> dict[str, str]:
        """Previews the rule, saves it, checks the index, and then undoes it."""
        ((revision,),) = self._product.rows("SELECT revision FROM crawls_crawl")
        before, started = self._product.tally()["indexed"], time.perf_counter()
        form = saved | {option: rule, "based_on": revision, "preview": ""}
        preview = self._screens.post(f"{_CRAWL}/options/", form)
        self._screens.get(preview)
        estimated = time.perf_counter()
        ((estimate,),) = self._product.rows("SELECT summary FROM crawls_draft")
        self._wait_for("preview")
        counted = time.perf_counter()
        leaving = int(
            re.findall(r'leave_index_count">([\d,]+)', self._screens.get(preview))[0].replace(",", "")
        )
        if not leaving:
            raise Failed(f"{label} takes out no page.")
        applied, searchable = self._save(preview)
        self._expect_indexed(before - leaving)
        self._save(self._screens.post(f"{_CRAWL}/history/{revision}/restore/", {}))
        self._expect_indexed(before)
        say(f"{label}: previewed in {counted - started:.1f} s")
        return {
            "Rule": label,
            "Estimated pages": f"{json.loads(estimate)['leave_index']['count']:,}",
            "Pages that left": f"{leaving:,}",
            "Estimate, s": f"{estimated - started:.2f}",
            "Exact preview, s": f"{counted - started:.1f}",
            "Apply, s": f"{applied:.1f}",
            "Until search shows it, s": f"{searchable:.1f}",
        }

    def _save(self, preview: str) -> tuple[float, float]:
        started = time.perf_counter()
        self._screens.post(f"{preview}save/", {})
        self._wait_for("apply")
        applied = time.perf_counter() - started
        self._wait_while("SELECT 1 FROM crawls_indexchange LIMIT 1")
        return applied, time.perf_counter() - started

    def _wait_for(self, kind: str) -> None:
        self._wait_while(f"SELECT 1 FROM crawls_job WHERE kind = '{kind}' AND state = 'open'")
        if errors := self._product.rows("SELECT error FROM crawls_job WHERE state = 'failed'"):
            raise Failed(f"A job failed: {errors[0][0]}")

    def _wait_while(self, query: str) -> None:
        self._running.wait_until(lambda: not self._product.rows(query), _TICK_SECONDS)

    def _expect_indexed(self, count: int) -> None:
        self._wait_while("SELECT 1 FROM crawls_job WHERE state = 'open'")
        if (total := self._product.search([COMMON_WORD])[0]["total"]) != count:
            raise Failed(f"Search finds {total:,} pages, where the preview promised {count:,}.")


def saved_form(product: Product) -> dict[str, object]:
    ((settings,),) = product.rows("SELECT settings FROM crawls_revision ORDER BY number DESC LIMIT 1")
    return dict(json.loads(settings))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="rounded down to whole hundreds")
    parser.add_argument("--small", action="store_true", help="pages of 120 words, with ten known URLs each")
    options = parser.parse_args()
    web, size = (
        Web(hosts=100, pages_per_host=max(2, options.pages // 100)),
        "small" if options.small else "35 KB",
    )
    word = vocabulary()[100 if options.small else 1500]
    rules = {
        "A word rule": ("word_filter", f"{word}:NOPROCESS"),
        "A site rule": ("disallowed", f"*:{web.port}/{SECTIONS[1]}/"),
    }
    print_heading(f"{web.live_pages:,} stored pages ({size}) on {web.hosts} hosts.")
    with _SIZES[size](web) as server, fresh_product() as product:
        product.configure(web.seeds(), delay_seconds=0)
        say(f"Crawled in {product.crawl().seconds:.0f} s")
        password, saved = create_administrator(product), saved_form(product)
        with product.started() as (running, root):
            operator = Operator(product, running, Screens(root, password, {}))
            print_table([operator.time_rule(label, *rule, saved) for label, rule in rules.items()])
        web.expect_fetched(server, "Crawladmin, with the previews and saves")


if __name__ == "__main__":
    main()
