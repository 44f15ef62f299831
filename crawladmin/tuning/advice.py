"""Settings that are valid but probably not what was meant, each with its fix."""

import socket
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from itertools import islice
from threading import Thread
from typing import Any

from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.validation import with_line
from fetcher import urls
from fetcher.domains import is_address
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import Code
from fetcher.rules.judge import Knowledge, UrlFacts, judge_url
from fetcher.rules.site_rule import SiteRule

MAX_ADVICE = 20
_NAMES_RESOLVED = 20
_RESOLVE_SECONDS = 1.0
_UNLISTED = f", and is not listed under {OPTIONS['private_networks'].label}"


@dataclass(frozen=True, slots=True)
class Fix:
    """Adds a line to a list, or removes one."""

    label: str
    option: str
    line: str
    removes: bool = False

    def applied_to(self, settings: CrawlSettings) -> CrawlSettings:
        if not self.removes:
            return with_line(settings, self.option, self.line)
        lines = getattr(settings, self.option).split("\n")
        changes: dict[str, Any] = {
            self.option: "\n".join(line for line in lines if line != self.line).rstrip()
        }
        return replace(settings, **changes)


@dataclass(frozen=True, slots=True)
class Advice:
    option: str  # where to show it
    message: str
    fix: Fix | None = None


def advice_on(rules: CrawlRules, addresses: dict[str, str] | None = None) -> list[Advice]:
    """`addresses` gives what some of the seeds' hosts resolve to."""
    return [
        *islice(_refused_seeds(rules, addresses or {}), MAX_ADVICE),
        *islice(_idle_quotas(rules), MAX_ADVICE),
        *islice(_exposed_logins(rules), 1),
        *islice(_withheld_secrets(rules), 1),
    ]


def resolve_seeds(rules: CrawlRules) -> dict[str, str]:
    """The addresses of the first few seeds' hosts, as far as they come within a second."""
    if rules.settings.proxy:
        return {}
    hosts = dict.fromkeys(urls.split(seed).host for seed in islice(rules.seeds, _NAMES_RESOLVED))
    lookups: dict[str, Future[str]] = {host: Future() for host in hosts if not is_address(host)}
    for host, lookup in lookups.items():
        Thread(target=_resolve, args=(host, lookup), daemon=True).start()
    wait(lookups.values(), _RESOLVE_SECONDS)
    return {host: lookup.result() for host, lookup in lookups.items() if lookup.done() and lookup.result()}


def fix_for(url: str, verdict: Verdict, rules: CrawlRules, address: str = "") -> Fix | None:
    """The change that lets a refused URL in, where one line does it."""
    parts = urls.split(url)
    if verdict.outcome is Outcome.OUT_OF_SCOPE and not rules.urls.scope.grant(url, parts):
        return Fix(f"Allow {parts.host}", "allowed", f"{parts.origin}/")
    if verdict.outcome is Outcome.DISALLOWED and not rules.urls.blocked.first_match(url):
        rule = rules.urls.disallowed.first_match(url)
        return Fix(f"Remove {rule.text}", "disallowed", rule.text, removes=True) if rule else None
    if verdict.outcome is Outcome.PRIVATE:
        network = address or (parts.host.strip("[]") if is_address(parts.host) else "127.0.0.1")
        return Fix(f"Allow the private address {network}", "private_networks", network)
    if verdict.reason.code is Code.TRAP:
        _, pattern = verdict.reason.values
        return Fix("Not a trap", "not_traps", str(pattern))
    if verdict.outcome is Outcome.DUPLICATE:
        return Fix(f"{parts.host} is not a mirror", "not_mirrors", f"{parts.origin}/")
    return None


def _refused_seeds(rules: CrawlRules, addresses: dict[str, str]) -> Iterator[Advice]:
    for seed in rules.seeds:
        parts = urls.split(seed)
        verdict = judge_url(UrlFacts(seed, parts, is_seed=True), rules.urls, Knowledge())
        address = "" if verdict else addresses.get(parts.host, "")
        if address and rules.urls.guard.refusal(address):
            verdict = Verdict(Outcome.PRIVATE, Code.PRIVATE_HOST(address))
        if verdict:
            hint = _UNLISTED if verdict.outcome is Outcome.PRIVATE else ""
            message = f"The seed {seed} will not be fetched: {verdict.reason}{hint}."
            yield Advice("seeds", message, fix_for(seed, verdict, rules, address))


def _idle_quotas(rules: CrawlRules) -> Iterator[Advice]:
    for quota in rules.quotas.values():
        if refusing := rules.urls.disallowed.covering(quota):
            message = f"The quota {quota.text} can never apply: {refusing.text} refuses all of its URLs."
            yield Advice(
                "disallowed", message, Fix(f"Remove {refusing.text}", "disallowed", refusing.text, True)
            )
        elif not rules.urls.scope.overlaps(quota):
            message = (
                f"The quota {quota.text} can never apply: its URLs are out of scope, and a quota grants none."
            )
            yield Advice("disallowed", message, Fix(f"Allow {_site_of(quota)}", "allowed", _site_of(quota)))


def _exposed_logins(rules: CrawlRules) -> Iterator[Advice]:
    """Warns of a login sent over http. A seed with no scheme means http, so it is easily done."""
    for seed in rules.seeds if rules.settings.site_access else ():
        if seed.startswith("http:") and "Authorization" in rules.site_access.grant_for(seed).headers:
            yield Advice(
                "site_access",
                f"The login for {seed} travels unencrypted. If the site has https, "
                f"start the seed and its rule under {OPTIONS['site_access'].label} with https://.",
            )


def _withheld_secrets(rules: CrawlRules) -> Iterator[Advice]:
    for seed in rules.seeds if rules.settings.site_access else ():
        if block := rules.site_access.withheld_for_port(seed):
            port = urls.split(seed).origin.rpartition(":")[2]
            yield Advice(
                "site_access",
                f"The login and headers under [{block.text}] go only to ports 80 and 443, so not to {seed}. "
                f"To send them there, write :{port} after the host name.",
            )


def _site_of(quota: SiteRule) -> str:
    return quota.text.partition("#")[0].strip()


def _resolve(host: str, lookup: Future[str]) -> None:
    try:
        lookup.set_result(str(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0][4][0]))
    except OSError, UnicodeError:
        lookup.set_result("")
