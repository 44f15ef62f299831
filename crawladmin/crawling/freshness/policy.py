"""A URL's revisit policy: what kind of URL it is, and the operator's pins and boosts that apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from crawladmin.crawls.models import LISTING, PAGE, Tally, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings import boosts
from crawladmin.crawls.settings.fields import parse_boosts
from crawladmin.frontier import FrontierTransaction
from fetcher.outcomes import Outcome
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.scheduling.revisits import Layer

_UNINDEXED_FACTOR = 0.25  # such a page counts only for its links, and for what it may become


class UrlKind(Enum):
    """Only a PAGE competes for the layers' budgets. Each other value tells the operator why it does not."""

    PAGE = ""
    LISTED_FEED = "It is a feed among the seeds."
    FOUND_FEED = "It is a feed that the crawl found, polled more often when it brings new items."
    SITEMAP = "It is a sitemap."
    TARGET = "It is the target of a temporary redirect, and is fetched only when its source is."
    REFUSED = "The rules refuse it, so it is passed over when its turn comes."
    DORMANT = "It gave no page, so it is looked at rarely."


@dataclass(frozen=True, slots=True)
class RevisitPolicy:
    kind: UrlKind
    pin: str = ""  # the layer that a line of the settings puts it in
    pin_line: str = ""
    boosts: tuple[str, ...] = ()
    factor: float = 1.0  # from importance to score


def tally_name(layer: str) -> str:
    return f"layer_{layer}"


def policies_of(frontier: FrontierTransaction, found: Sequence[Url]) -> list[RevisitPolicy]:
    pins, boosted = _compiled(frontier.rules)
    frontier.load_pages(url for url in found if boosted or url.result == LISTING)
    frontier.by_ids({url.parent_id for url in found if url.parent_id})
    news_hosts = _news_hosts(frontier, found) if boosts.NEWS in boosted else set()
    policies = []
    for url in found:
        if (kind := _kind_of(frontier, url)) is not UrlKind.PAGE:
            policies.append(RevisitPolicy(kind))
            continue
        matches = [(rule, layer) for layer, sites in pins.items() for rule in sites.all_matches(url.url)]
        rule, pin = max(matches, key=lambda match: match[0].precision, default=(None, ""))
        own = tuple(sorted(boosted & _categories(frontier, url, news_hosts))) if boosted else ()
        is_unindexed = url.is_stored and url.derive_outcome() != Outcome.INDEXED
        factor = boosts.FACTOR ** len(own) * (_UNINDEXED_FACTOR if is_unindexed else 1)
        policies.append(RevisitPolicy(kind, str(pin), rule.text if rule else "", own, factor))
    return policies


def is_temporary_redirect(url: Url) -> bool:
    return url.result == Outcome.REDIRECT and not url.redirect_permanent


def source_of(frontier: FrontierTransaction, url: Url) -> Url | None:
    """Returns the temporary redirect through which the URL is revisited, if there is one."""
    parent = frontier.by_id(url.parent_id)
    is_source = (
        parent and is_temporary_redirect(parent) and parent.redirect_to == url.url and not parent.verdict
    )
    return parent if is_source else None


def _kind_of(frontier: FrontierTransaction, url: Url) -> UrlKind:
    if url.verdict:
        return UrlKind.REFUSED
    if source_of(frontier, url):
        return UrlKind.TARGET
    if not is_temporary_redirect(url):
        return _kind_of_content(frontier, url, url)
    target = frontier.find(url.redirect_to)
    is_listing = target and target.result == LISTING and target.parent_id == url.pk
    return _kind_of_content(frontier, url, target) if target and is_listing else UrlKind.PAGE


def _kind_of_content(frontier: FrontierTransaction, url: Url, content: Url) -> UrlKind:
    if content.result != LISTING:
        return UrlKind.PAGE if content.result == PAGE else UrlKind.DORMANT
    if frontier.page(content).format == "sitemap":
        return UrlKind.SITEMAP
    return UrlKind.LISTED_FEED if url.depth == 0 else UrlKind.FOUND_FEED


def _categories(frontier: FrontierTransaction, url: Url, news_hosts: set[str]) -> set[str]:
    categories = {boosts.NEWS} if url.host in news_hosts else set()
    if url.is_stored:
        page = frontier.page(url)
        categories |= {f"type:{page.format}", f"language:{page.language}"}
    return categories


def _news_hosts(frontier: FrontierTransaction, found: Sequence[Url]) -> set[str]:
    """Returns the hosts of these URLs that serve a feed."""
    with_feeds = Tally.objects.filter(crawl=frontier.crawl, name=tally_name(Layer.FEEDS), count__gt=0)
    return set(with_feeds.filter(host__in={url.host for url in found}).values_list("host", flat=True))


@lru_cache(maxsize=8)
def _compiled(rules: CrawlRules) -> tuple[dict[Layer, SiteList], set[str]]:
    settings = rules.settings
    texts = {
        Layer.REALTIME: settings.realtime_sites,
        Layer.DAILY: settings.daily_sites,
        Layer.BASE: settings.base_sites,
    }
    pins = {layer: SiteList(parse_site_rules(text)) for layer, text in texts.items() if text}
    return pins, set(parse_boosts(settings.favoured))
