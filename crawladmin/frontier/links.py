"""From pages to the URLs that they lead to."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from crawladmin.crawls.models import LISTING, Page, Url, Via
from crawladmin.frontier.row_cache import RowCache
from fetcher import urls
from fetcher.documents.document import LinkKind
from fetcher.outcomes import Directive, Outcome
from fetcher.rules.restrictions import LINK_RESTRICTIONS, passed_on

Depths = list[dict[str, int]]  # by the restriction of the linking page, and then by URL
MAX_KNOWN = 300_000
_LINK, _FRAME, _FEED = LinkKind.LINK.value, LinkKind.FRAME.value, LinkKind.FEED.value
_LISTED, _NOFOLLOW = LinkKind.LISTED.value, LinkKind.NOFOLLOW.value
ONLY_FRAMES = _FRAME
_VIA = {_LINK: Via.LINK.value, _FRAME: Via.FRAME.value, _LISTED: Via.LISTED.value, _FEED: Via.LINK.value}


@dataclass(slots=True)
class DiscoveredLink:
    """One way to a URL. Of several, the URL takes the best of each part."""

    depth: int
    parent_id: int | None
    via: int
    suspect: bool = False
    expect_sitemap: bool = False
    credit: float = 0.0
    link_restriction: int | None = None  # None says nothing of who can find the URL
    redirect_restriction: int = 0


class KnownLinks:
    """The depth of URLs that an ordinary link can tell nothing new of, unless it is a shorter way.

    Most links lead to known URLs, and this drops them before they reach the database. Pages of each
    restriction have their own depths, since a public link is news of a URL that only private ones led to.
    """

    def __init__(self) -> None:
        self._by_crawl: dict[int, tuple[object, Depths]] = {}

    def of(self, crawl_id: int, version: object) -> Depths:
        if crawl_id not in self._by_crawl or self._by_crawl[crawl_id][0] != version:
            self._by_crawl[crawl_id] = version, no_depths()
        if sum(len(each) for _, depths in self._by_crawl.values() for each in depths) > MAX_KNOWN:
            for key, (owner, depths) in self._by_crawl.items():
                halves = [dict(islice(each.items(), len(each) // 2, None)) for each in depths]
                self._by_crawl[key] = owner, halves
        return self._by_crawl[crawl_id][1]


def no_depths() -> Depths:
    return [{} for _ in LINK_RESTRICTIONS]


KNOWN = KnownLinks()


def followed_kinds(url: Url, page: Page) -> str:
    """The kinds of link that are followed from a stored page."""
    if url.verdict:
        return ""
    if url.page_verdict == Outcome.FILTERED:
        # A frameset has no words of its own, so it cannot be judged until its frames are in.
        return ONLY_FRAMES if page.is_empty else ""
    return ONLY_FRAMES if url.directives & Directive.NOFOLLOW.value else _LINK + _FRAME + _LISTED + _FEED


def page_links(
    url: Url,
    own_restriction: int,
    targets: list[str],
    kinds: str,
    followed: str,
    known: Depths,
    credit: float,
) -> Iterator[tuple[str, DiscoveredLink]]:
    of_links = passed_on(url.restriction, own_restriction)
    depth, depths = url.depth + 1, known[of_links]
    share = credit / max(1, len(kinds) - kinds.count(_NOFOLLOW))
    for target, kind in zip(targets, kinds, strict=True):
        if depths.get(target, depth + 1) > depth and kind in followed:
            is_listed = kind == _LISTED or (kind == _FEED and url.result == LISTING)
            via = Via.LISTED.value if is_listed else _VIA[kind]
            link_credit = 0.0 if is_listed else share
            # A page's link to itself is no way to find it.
            restriction = url.link_restriction if target == url.url else of_links
            yield (
                target,
                DiscoveredLink(depth, url.pk, via, url.repeats, kind == _FEED, link_credit, restriction),
            )


def redirect_link(source: Url, credit: float) -> DiscoveredLink:
    """A redirect's target inherits its source's depth and restriction."""
    via = min(source.via, Via.LINK.value) or Via.LINK.value
    link = DiscoveredLink(source.depth, source.pk, via, source.suspect, source.expect_sitemap, credit)
    link.link_restriction = source.link_restriction | source.restriction
    link.redirect_restriction = source.restriction
    return link


def mirror_link(copy: Url) -> DiscoveredLink:
    """The original is found as its copy was."""
    link = DiscoveredLink(copy.depth, copy.parent_id, copy.via, credit=copy.credit)
    link.link_restriction, link.redirect_restriction = copy.link_restriction, copy.redirect_restriction
    return link


def storable(url: str) -> str:
    """A URL too long to fetch is kept cut short, and still too long, so that it has its outcome."""
    if len(url) <= urls.MAX_URL_LENGTH:
        return url
    return f"{url[: urls.MAX_URL_LENGTH]}…{hashlib.blake2b(url.encode(), digest_size=6).hexdigest()}"


def merge_link(book: RowCache, url: Url | None, text: str, link: DiscoveredLink) -> tuple[Url, bool]:
    """Gives the URL, and whether its standing changed."""
    if url is None:
        return book.create(
            text,
            depth=link.depth,
            parent_id=link.parent_id,
            via=link.via,
            suspect=link.suspect,
            expect_sitemap=link.expect_sitemap,
            credit=link.credit,
            link_restriction=link.link_restriction or 0,
            redirect_restriction=link.redirect_restriction,
        ), True
    before = url.depth, url.via, url.suspect, url.link_restriction, url.redirect_restriction
    if link.depth < url.depth or url.via == Via.UNLINKED:
        url.depth, url.parent_id = link.depth, link.parent_id
    url.via = max(url.via, link.via)
    url.suspect = url.suspect and link.suspect
    if link.link_restriction is not None:
        url.link_restriction = min(url.link_restriction, link.link_restriction)
    url.redirect_restriction |= link.redirect_restriction
    if not url.result:
        url.expect_sitemap = url.expect_sitemap or link.expect_sitemap
    return url, before != (url.depth, url.via, url.suspect, url.link_restriction, url.redirect_restriction)
