"""A crawl's settings, compiled for judging. Each process keeps them until the next revision."""

import hashlib
from functools import cached_property

from crawladmin.crawls.models import BlockedSite, Crawl, Installation
from crawladmin.crawls.settings.fields import parse_networks, parse_seeds
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from fetcher.download import Access, AddressGuard
from fetcher.identity import user_agent
from fetcher.outcomes import Outcome
from fetcher.rules.access import SiteAccess
from fetcher.rules.judge import UrlRules
from fetcher.rules.lines import text_of
from fetcher.rules.scope import Scope
from fetcher.rules.site_rule import SiteRule, parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.rules.words import WordFilter

_CACHED_CRAWLS = 32


class CrawlRules:
    def __init__(self, settings: CrawlSettings) -> None:
        self.settings = settings
        self.seeds = dict.fromkeys(parse_seeds(settings.seeds))
        disallowed = parse_site_rules(settings.disallowed, quotas=True)
        networks = tuple(parse_networks(settings.private_networks))
        self.urls = UrlRules(
            blocked=_site_list(blocklist_text()),
            disallowed=SiteList(rule for rule in disallowed if rule.quota is None),
            scope=Scope(settings.scope, self.seeds, _site_list(settings.allowed)),
            guard=AddressGuard(networks),
            not_traps=_site_list(settings.not_traps),
            formats=settings.file_types,
            skip_query_urls=settings.skip_query_urls,
            max_depth=settings.max_depth,
            max_pages=settings.max_pages,
            max_pages_per_host=settings.max_pages_per_host,
        )
        # Of several lines with one pattern, the strictest comes last and stays.
        by_size = sorted((rule for rule in disallowed if rule.quota), key=lambda rule: -(rule.quota or 0))
        self.quotas: dict[str, SiteRule] = {rule.pattern: rule for rule in by_size}
        self._quota_sites = SiteList(self.quotas.values())
        self.not_mirrors = _site_list(settings.not_mirrors)
        self.word_filter = settings.word_filter if settings.use_word_filter else ""
        self.site_access = SiteAccess(settings.site_access)
        contact = settings.contact or Installation.get().contact
        self.access = Access(user_agent(contact), networks, settings.proxy, settings.ca_file)

    @cached_property
    def words(self) -> WordFilter:
        return WordFilter(self.word_filter)

    @cached_property
    def dropping_rules(self) -> set[str]:
        return {rule.quoted for rule in self.words.rules if rule.outcome is Outcome.FILTERED}

    def quota_key(self, url: str) -> str:
        """Returns the patterns of the URL's quotas, as `Queue.quotas` stores them."""
        if not self.quotas:
            return ""
        return "\n".join(sorted({rule.pattern for rule in self._quota_sites.all_matches(url)}))


_compiled: dict[int, tuple[object, CrawlRules]] = {}


def rules_of(crawl: Crawl) -> CrawlRules:
    """Returns the crawl's cached rules. Compiling can be slow, so call this before a transaction too."""
    version = (crawl.created_at, crawl.revision, Installation.current_version())
    cached = _compiled.pop(crawl.pk, None)
    if cached is None or cached[0] != version:
        cached = version, CrawlRules(settings_of(crawl))
    _compiled[crawl.pk] = cached
    if len(_compiled) > _CACHED_CRAWLS:
        _compiled.pop(next(iter(_compiled)), None)
    return cached[1]


def blocklist_text() -> str:
    return text_of(dict(BlockedSite.objects.values_list("line", "text")))


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest() if text else ""


def _site_list(text: str) -> SiteList:
    return SiteList(parse_site_rules(text))
