"""Gathering the evidence that `fetcher.rules.traps` describes."""

import zlib

from crawladmin.crawls.models import Trap, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.flush import announce_finding
from fetcher import urls
from fetcher.compare.similarity import Fingerprint
from fetcher.domains import site_of
from fetcher.parse import packing
from fetcher.parse.parsed_page import ParsedPage
from fetcher.rules import traps

_TRAPS = sql.table(Trap)


class TrapDetector:
    def __init__(self, frontier: FrontierTransaction) -> None:
        self._frontier = frontier
        self._traps: dict[str, Trap] = {}
        self._confirmed_at: set[str] = set()

    @staticmethod
    def skeleton_key(url: Url, fingerprint: Fingerprint) -> int:
        return fingerprint.skeleton ^ (zlib.crc32(site_of(url.host).encode()) << 16)

    def observe(self, url: Url, parsed: ParsedPage) -> None:
        """Call after a page's first fetch, before its links are followed."""
        fingerprint = packing.unpack_fingerprint(parsed.fingerprint)
        parent = self._frontier.book.by_id(url.parent_id) if url.suspect or "?" in url.url else None
        came_from = parent.url if parent else ""
        is_facet = traps.offers_facets(url.url, came_from, parsed.targets, url.suspect)
        model = self._model_of(url, fingerprint) if fingerprint else None
        has_double = self._has_double(url)
        is_blank = fingerprint is None and not self._frontier.book.page(url).has_frames
        url.repeats = is_facet or is_blank or has_double or model is not None
        if not url.suspect:
            return
        if url.repeats:
            is_copy = has_double or bool(
                model and fingerprint and self._exact_key(model) == fingerprint.exact
            )
            page = packing.unpack_content(parsed.content, parsed.format, parsed.title)
            sign = traps.sign_of(url.url, came_from, page, is_copy=is_copy, is_facet=is_facet)
            self._accuse(url, sign)
            if sign.may_be_real and came_from:
                self._acquit_listing(came_from, url.url)
        else:
            for each in filter(None, (url.url, came_from)):
                self._acquit(each)

    def write(self) -> None:
        known = [trap for trap in self._traps.values() if trap.pk]
        _TRAPS.update(known, ("evidence", "confirmed", "kind", "example"))
        _TRAPS.insert([trap for trap in self._traps.values() if not trap.pk and trap.evidence])
        for origin in self._confirmed_at:
            announce_finding(self._frontier, origin)

    def _model_of(self, url: Url, fingerprint: Fingerprint) -> Url | None:
        """The earlier page of the site that this one repeats."""
        key = self.skeleton_key(url, fingerprint)
        earlier = self._frontier.fingerprints.first(key, 1)
        if not earlier:
            self._frontier.fingerprints.add(key, (0, url.pk))
            return None
        model = self._frontier.book.by_ids([earlier[0][1]])[0]
        # The same path elsewhere is a matter for mirrors. On home pages it is the sign of endless subdomains.
        is_twin = urls.split(model.url).target == urls.split(url.url).target != "/"
        return None if is_twin or model is url else model

    def _has_double(self, url: Url) -> bool:
        """Near duplicates, such as one page with ever new session tokens, need not share a skeleton."""
        origin = urls.split(url.url).origin
        pairs = (pair for pair in self._frontier.duplicates.joined if pair[0] is url or pair[1] is url)
        return any(all(urls.split(each.url).origin == origin for each in pair) for pair in pairs)

    def _exact_key(self, url: Url) -> int | None:
        packed = self._frontier.book.page(url).fingerprint if url.is_stored else b""
        fingerprint = packing.unpack_fingerprint(bytes(packed))
        return fingerprint.exact if fingerprint else None

    def _accuse(self, url: Url, sign: traps.Sign) -> None:
        parts = urls.split(url.url)
        for pattern, weight in {
            traps.site_pattern_of(parts): sign.site_weight,
            traps.pattern_of(parts): sign.weight,
        }.items():
            trap = self._trap(pattern)
            if not trap.confirmed:
                trap.evidence += weight
                trap.kind, trap.example = sign.kind, url.url
                if trap.evidence >= traps.EVIDENCE_NEEDED:
                    trap.confirmed = True
                    self._confirmed_at.add(parts.origin)

    def _acquit(self, url: str) -> None:
        parts = urls.split(url)
        for pattern in (traps.site_pattern_of(parts), traps.pattern_of(parts)):
            self._trap(pattern).evidence = 0

    def _acquit_listing(self, listing: str, item: str) -> None:
        """The site's own count stands, so that an endless listing of numbered items still ends."""
        parts = urls.split(listing)
        pattern = traps.pattern_of(parts)
        if pattern not in (traps.pattern_of(urls.split(item)), traps.site_pattern_of(parts)):
            self._trap(pattern).evidence = 0

    def _trap(self, pattern: str) -> Trap:
        if pattern not in self._traps:
            crawl_id = self._frontier.crawl.pk
            found = _TRAPS.select("crawl_id = %s AND pattern = %s", crawl_id, pattern)
            self._traps[pattern] = found[0] if found else _TRAPS.new(crawl_id=crawl_id, pattern=pattern)
        return self._traps[pattern]
