"""What the operator's settings, and a URL's last fetch, say of how it is revisited."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from crawladmin.crawls.models import LISTING, PAGE, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings import boosts
from crawladmin.crawls.settings.fields import parse_boosts
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from fetcher.outcomes import Outcome
from fetcher.rules.sites import SiteList, parse_site_rules
from fetcher.scheduling.revisits import Layer

_UNINDEXED_FACTOR = 0.25  # such a page counts only for its links, and for what it may become


class Role(Enum):
    """Each value says why a URL has no place of its own in the layers."""

    PAGE = ""
    LISTED_FEED = "It is a feed among the seeds."
    FOUND_FEED = "It is a feed that the crawl found, polled more often when it brings new items."
    SITEMAP = "It is a sitemap."
    TARGET = "It is the target of a temporary redirect, and is fetched only when its source is."
    REFUSED = "The rules refuse it, so it is passed over when its turn comes."
    DORMANT = "It gave no page, so it is looked at rarely."


@dataclass(frozen=True, slots=True)
class Standing:
    role: Role
    pin: str = ""  # a layer
    pin_line: str = ""
    boosts: tuple[str, ...] = ()
    factor: float = 1.0  # from importance to score


def tally_name(layer: str) -> str:
    return f"layer_{layer}"


def standings_of(frontier: FrontierTransaction, found: Sequence[Url]) -> list[Standing]:
    pins, favoured = _compiled(frontier.rules)
    frontier.book.load_pages(url for url in found if favoured or url.result == LISTING)
    frontier.book.by_ids({url.parent_id for url in found if url.parent_id})
    news_hosts = _news_hosts(frontier, found) if boosts.NEWS in favoured else set()
    standings = []
    for url in found:
        if (role := _role(frontier, url)) is not Role.PAGE:
            standings.append(Standing(role))
            continue
        matches = [(rule, layer) for layer, sites in pins.items() for rule in sites.all_matches(url.url)]
        rule, pin = max(matches, key=lambda match: match[0].precision, default=(None, ""))
        own = tuple(sorted(favoured & _categories(frontier, url, news_hosts))) if favoured else ()
        is_unindexed = url.is_stored and url.derive_outcome() != Outcome.INDEXED
        factor = boosts.FACTOR ** len(own) * (_UNINDEXED_FACTOR if is_unindexed else 1)
        standings.append(Standing(role, str(pin), rule.text if rule else "", own, factor))
    return standings


def redirects_for_now(url: Url) -> bool:
    return url.result == Outcome.REDIRECT and not url.redirect_permanent


def source_of(frontier: FrontierTransaction, url: Url) -> Url | None:
    """The temporary redirect by way of which the URL is revisited, if there is one."""
    parent = frontier.book.by_id(url.parent_id)
    is_source = parent and redirects_for_now(parent) and parent.redirect_to == url.url and not parent.verdict
    return parent if is_source else None


def _role(frontier: FrontierTransaction, url: Url) -> Role:
    if url.verdict:
        return Role.REFUSED
    if source_of(frontier, url):
        return Role.TARGET
    if not redirects_for_now(url):
        return _role_of_content(frontier, url, url)
    target = frontier.book.find(url.redirect_to)
    is_listing = target and target.result == LISTING and target.parent_id == url.pk
    return _role_of_content(frontier, url, target) if target and is_listing else Role.PAGE


def _role_of_content(frontier: FrontierTransaction, url: Url, content: Url) -> Role:
    if content.result != LISTING:
        return Role.PAGE if content.result == PAGE else Role.DORMANT
    if frontier.book.page(content).format == "sitemap":
        return Role.SITEMAP
    return Role.LISTED_FEED if url.depth == 0 else Role.FOUND_FEED


def _categories(frontier: FrontierTransaction, url: Url, news_hosts: set[str]) -> set[str]:
    categories = {boosts.NEWS} if url.host in news_hosts else set()
    if url.is_stored:
        page = frontier.book.page(url)
        categories |= {f"type:{page.format}", f"language:{page.language}"}
    return categories


def _news_hosts(frontier: FrontierTransaction, found: Sequence[Url]) -> set[str]:
    """Those that serve a feed."""
    statement = (
        "SELECT host FROM crawls_tally WHERE crawl_id = %s AND name = %s AND count > 0 AND host IN ({})"
    )
    rows = sql.rows_in(statement, {url.host for url in found}, frontier.crawl.pk, tally_name(Layer.FEEDS))
    return {host for (host,) in rows}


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
