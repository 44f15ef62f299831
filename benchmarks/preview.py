"""Times the estimate, the exact preview and the applying of a rule, through the screens."""

import json
import re
import time
from argparse import ArgumentParser
from functools import partial

from benchmarks.harness.operator import CRAWL, Operator
from benchmarks.harness.product import Product, fresh_product
from benchmarks.harness.report import Failed, print_heading, print_table, say
from benchmarks.harness.screens import Screens, create_administrator
from benchmarks.webs.computed import serve_computed
from benchmarks.webs.stored import serve_stored
from benchmarks.webs.web import SECTIONS, Web
from benchmarks.webs.words import vocabulary

_SIZES = {"35 KB": serve_stored, "small": serve_computed}


def time_rule(
    product: Product, operator: Operator, screens: Screens, option: str, rule: str
) -> dict[str, str]:
    """Previews the rule, saves it, checks the index, and then undoes it."""
    ((revision,),) = product.rows("SELECT revision FROM crawls_crawl")
    before, started = product.tally()["indexed"], time.perf_counter()
    preview = operator.preview(option, rule)
    estimated = time.perf_counter()
    ((estimate,),) = product.rows("SELECT summary FROM crawls_draft")
    operator.wait_for("preview")
    counted = time.perf_counter()
    leaving = int(re.findall(r'leave_index_count">([\d,]+)', screens.get(preview))[0].replace(",", ""))
    if not leaving:
        raise Failed(f"{rule} takes out no page.")
    applied, searchable = operator.save(preview)
    operator.expect_indexed(before - leaving)
    operator.save(screens.post(f"{CRAWL}/history/{revision}/restore/", {}))
    operator.expect_indexed(before)
    say(f"{rule}: previewed in {counted - started:.1f} s")
    return {
        "Estimated pages": f"{json.loads(estimate)['leave_index']['count']:,}",
        "Pages that left": f"{leaving:,}",
        "Estimate, s": f"{estimated - started:.2f}",
        "Exact preview, s": f"{counted - started:.1f}",
        "Apply, s": f"{applied:.1f}",
        "Until search shows it, s": f"{searchable:.1f}",
    }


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
        password = create_administrator(product)
        with product.started() as (running, root):
            screens = Screens(root, password, {})
            timed = partial(time_rule, product, Operator(product, running, screens), screens)
            print_table([{"Rule": label} | timed(*rule) for label, rule in rules.items()])
        web.expect_fetched(server, "Crawladmin, with the previews and saves")


if __name__ == "__main__":
    main()
