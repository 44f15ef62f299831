"""The traps and mirrors that a crawl has found, each with the change that overrules it."""

from dataclasses import dataclass

from django.db.models import Q

from crawladmin.crawls.models import Crawl, Mirror, Trap
from crawladmin.crawls.rules import rules_of
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, number_in, paged
from crawladmin.tuning.advice import Fix
from fetcher import urls
from fetcher.rules.site_rule import SiteRule


@dataclass(frozen=True, slots=True)
class Finding:
    row: Trap | Mirror
    host: str
    fix: Fix  # overrules it; or, if it removes a line, undoes that


def list_traps(crawl: Crawl, after: str = "") -> Paged[Finding]:
    not_traps = rules_of(crawl).urls.not_traps
    traps = crawl.traps.filter(Q(confirmed=True) | Q(refused__gt=0), pk__gt=number_in(after)).order_by("pk")
    findings = []
    for trap in traps[: PAGE_SIZE + 1]:
        rule = not_traps.first_match(trap.example)
        # A line that frees only the example leaves the trap standing.
        overruling = rule if rule and (rule.text == trap.pattern or not trap.refused) else None
        fix = _fix("Not a trap", "not_traps", trap.pattern, overruling)
        findings.append(Finding(trap, urls.split(trap.example).host, fix))
    return paged(findings, lambda finding: finding.row.pk)


def list_mirrors(crawl: Crawl, after: str = "") -> Paged[Finding]:
    mirrors = crawl.mirrors.filter(confirmed=True, pk__gt=number_in(after)).order_by("pk")
    return paged(mirror_findings(crawl, list(mirrors[: PAGE_SIZE + 1])), lambda finding: finding.row.pk)


def mirror_findings(crawl: Crawl, mirrors: list[Mirror]) -> list[Finding]:
    not_mirrors = rules_of(crawl).not_mirrors
    findings = []
    for mirror in mirrors:
        home = f"{mirror.copy}/"
        fix = _fix("Not a mirror", "not_mirrors", home, not_mirrors.first_match(home))
        findings.append(Finding(mirror, urls.split(home).host, fix))
    return findings


def _fix(label: str, option: str, line: str, overruling: SiteRule | None) -> Fix:
    return Fix("Undo", option, overruling.text, removes=True) if overruling else Fix(label, option, line)
