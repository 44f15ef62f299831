"""The job behind the yield report and the suggestions: one pass over the URLs, and one over the pages."""

from itertools import chain

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.crawls.rules import rules_of
from crawladmin.reports.analysis.broken_links import BrokenLinks, reasons_unreachable
from crawladmin.reports.analysis.floods import floods
from crawladmin.reports.analysis.host_yield import HostYield
from crawladmin.reports.analysis.lineage import Lineage, Stored
from crawladmin.reports.analysis.outside_hosts import OutsideHosts
from crawladmin.reports.analysis.rule_yield import RuleYield
from crawladmin.reports.analysis.seed_yield import SeedYield
from crawladmin.reports.analysis.spread import Spread
from crawladmin.reports.analysis.staleness import begin_report
from crawladmin.reports.analysis.tables import store
from crawladmin.reports.analysis.trap_rules import TrapRules
from crawladmin.reports.analysis.walk import Progress, walk
from fetcher.parse import packing

_PAGE_WEIGHT = 15  # reading a page's links takes about as long as this many URLs


def survey_crawl(job: Job) -> Steps:
    report = begin_report(job.crawl_id)
    pages = Tally.of(job.crawl_id).get(Tally.PAGES, 0)
    progress = Progress(job, Tally.known_urls(job.crawl_id) + _PAGE_WEIGHT * pages)
    survey = _Survey(job.crawl)
    yield from survey.read_urls(progress)
    yield from survey.read_pages(progress)
    counts = survey.lineage.by_seed()
    seeds, hosts = SeedYield(job.crawl_id, counts, survey.unreachable), HostYield()
    yield from seeds.find_dead()
    yield from hosts.read(job.crawl_id)
    report.summary = survey.spread.summary()
    report.summary |= {
        "fetched_from_no_seed": report.summary["fetched"] - int(counts.fetched.sum()),
        "has_all_broken_links": survey.broken.is_complete,
        "has_all_outside_hosts": survey.outside.is_complete,
    }
    suggestions = survey.outside.table(), floods(hosts.largest.values(), survey.rules), survey.traps.table()
    tables = chain(
        survey.lines.tables(), seeds.tables(), hosts.tables(), [survey.broken.table()], suggestions
    )
    yield from store(report, tables)


class _Survey:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl_id = crawl.pk
        self.rules = rules_of(crawl)
        self.unreachable = reasons_unreachable(crawl.pk)
        self.lineage, self.spread = Lineage(), Spread()
        self.lines = RuleYield(self.rules)
        self.broken = BrokenLinks(self.unreachable)
        self.outside = OutsideHosts(self.rules)
        self.traps = TrapRules(crawl.pk, self.rules)

    def read_urls(self, progress: Progress) -> Steps:
        for found in walk(self._crawl_id):
            for part in (self.lineage, self.spread, self.lines, self.broken, self.traps):
                part.add_urls(found)
            progress.add(len(found))
            yield
        yield from self.broken.add_redirects(self._crawl_id)

    def read_pages(self, progress: Progress) -> Steps:
        for pages in self.lineage.stored_by_host():
            for page in pages:
                self._read_page(page)
            progress.add(_PAGE_WEIGHT * len(pages))
            yield

    def _read_page(self, page: Stored) -> None:
        self.spread.add_page(page)
        self.lines.add_page(page)
        is_source = self.outside.is_source(page)
        if is_source or self.broken:
            links = packing.unpack_links(bytes(page.links))
            self.broken.add_page(page.id, links.targets)
            if is_source:
                self.outside.add_page(page, links)
