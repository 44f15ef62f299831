"""The job behind the yield report and the suggestions: one pass over the URLs, and one over the pages."""

from itertools import chain

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, Tally
from crawladmin.crawls.rules import rules_of
from crawladmin.reports.analysis.broken_links import BrokenLinks, reasons_unreachable
from crawladmin.reports.analysis.discovery_tree import DiscoveryTree, StoredPage
from crawladmin.reports.analysis.distributions import Distributions
from crawladmin.reports.analysis.host_yield import HostYield, floods
from crawladmin.reports.analysis.outside_hosts import OutsideHosts
from crawladmin.reports.analysis.rule_yield import RuleYield
from crawladmin.reports.analysis.scan import PercentDone, scan_urls
from crawladmin.reports.analysis.seed_yield import SeedYield
from crawladmin.reports.analysis.staleness import begin_report
from crawladmin.reports.analysis.tables import store
from crawladmin.reports.analysis.trap_rules import TrapRules
from fetcher.parse import packing

_PAGE_WEIGHT = 15  # reading a page's links takes about as long as this many URLs


def survey_crawl(job: Job) -> Steps:
    report = begin_report(job.crawl_id)
    pages = Tally.of(job.crawl_id).get(Tally.PAGES, 0)
    progress = PercentDone(job, Tally.known_urls(job.crawl_id) + _PAGE_WEIGHT * pages)
    rules, unreachable = rules_of(job.crawl), reasons_unreachable(job.crawl_id)
    tree, distributions, lines = DiscoveryTree(), Distributions(), RuleYield(rules)
    broken, outside, traps = BrokenLinks(unreachable), OutsideHosts(rules), TrapRules(job.crawl_id, rules)

    for found in scan_urls(job.crawl_id):
        for part in (tree, distributions, lines, broken, traps):
            part.add_urls(found)
        progress.add(len(found))
        yield
    yield from broken.add_redirects(job.crawl_id)

    for batch in tree.stored_by_host():
        for page in batch:
            distributions.add_page(page)
            lines.add_page(page)
            _add_links(page, broken, outside)
        progress.add(_PAGE_WEIGHT * len(batch))
        yield

    counts = tree.by_seed()
    seeds, hosts = SeedYield(job.crawl_id, counts, unreachable), HostYield()
    yield from seeds.find_dead()
    yield from hosts.read(job.crawl_id)
    report.summary = distributions.summary()
    report.summary |= {
        "fetched_from_no_seed": report.summary["fetched"] - int(counts.fetched.sum()),
        "has_all_broken_links": broken.is_complete,
        "has_all_outside_hosts": outside.is_complete,
    }
    others = broken.table(), outside.table(), floods(hosts.largest.values(), rules), traps.table()
    yield from store(report, chain(lines.tables(), seeds.tables(), hosts.tables(), others))


def _add_links(page: StoredPage, broken: BrokenLinks, outside: OutsideHosts) -> None:
    is_source = outside.is_source(page)
    if is_source or broken:
        links = packing.unpack_links(bytes(page.links))
        broken.add_page(page.id, links.targets)
        if is_source:
            outside.add_page(page, links)
