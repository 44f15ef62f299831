"""Detects crawler traps from stored pages, by gathering the evidence that `fetcher.rules.traps` describes."""

import zlib

from crawladmin.crawls.models import Trap, Url
from crawladmin.db import sql
from crawladmin.frontier.evaluator import Evaluator
from fetcher import urls
from fetcher.compare.similarity import Fingerprint
from fetcher.domains import site_of
from fetcher.parse import packing
from fetcher.parse.parsed_page import ParsedPage
from fetcher.rules import traps

_TRAPS = sql.table(Trap)


def skeleton_key(url: Url, fingerprint: Fingerprint) -> int:
    """Equal for pages of one site that differ only in their numbers and dates."""
    return fingerprint.skeleton ^ (zlib.crc32(site_of(url.host).encode()) << 16)


class TrapDetector:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._traps: dict[str, Trap] = {}
        self._confirmed_at: set[str] = set()

    def observe(self, url: Url, parsed: ParsedPage) -> None:
        """Call after a page's first fetch, before its links are followed."""
        fingerprint = packing.unpack_fingerprint(parsed.fingerprint)
        parent = self._evaluator.rows.by_id(url.parent_id) if url.suspect or "?" in url.url else None
        came_from = parent.url if parent else ""
        is_facet = traps.offers_facets(url.url, came_from, parsed.targets, url.suspect)
        repeated = self._repeated_page(url, fingerprint) if fingerprint else None
        has_duplicate = self._has_duplicate(url)
        is_blank = fingerprint is None and not self._evaluator.rows.page(url).has_frames
        url.repeats = is_facet or is_blank or has_duplicate or repeated is not None
        if not url.suspect:
            return
        if url.repeats:
            is_copy = has_duplicate or bool(
                repeated and fingerprint and self._exact_key(repeated) == fingerprint.exact
            )
            page = packing.unpack_content(parsed.content, parsed.format, parsed.title)
            sign = traps.sign_of(url.url, came_from, page, is_copy=is_copy, is_facet=is_facet)
            self._add_evidence(url, sign)
            if sign.may_be_real and came_from:
                self._clear_index_page(came_from, url.url)
        else:
            for each in filter(None, (url.url, came_from)):
                self._clear_evidence(each)

    def write(self) -> None:
        known = [trap for trap in self._traps.values() if trap.pk]
        _TRAPS.update(known, ("evidence", "confirmed", "kind", "example"))
        _TRAPS.insert([trap for trap in self._traps.values() if not trap.pk and trap.evidence])
        for origin in self._confirmed_at:
            self._evaluator.confirm_finding(origin)

    def _repeated_page(self, url: Url, fingerprint: Fingerprint) -> Url | None:
        """Returns the earlier page of the site that this one repeats. If none does, indexes this one."""
        key = skeleton_key(url, fingerprint)
        earlier = self._evaluator.fingerprints.first(key, 1)
        if not earlier:
            self._evaluator.fingerprints.add(key, (0, url.pk))
            return None
        repeated = self._evaluator.rows.by_ids([earlier[0][1]])[0]
        # The same path elsewhere is a matter for mirrors. On home pages it is the sign of endless subdomains.
        is_twin = urls.split(repeated.url).target == urls.split(url.url).target != "/"
        return None if is_twin or repeated is url else repeated

    def _has_duplicate(self, url: Url) -> bool:
        """Near duplicates, such as one page with ever new session tokens, need not share a skeleton."""
        origin = urls.split(url.url).origin
        pairs = (pair for pair in self._evaluator.duplicates.joined if pair[0] is url or pair[1] is url)
        return any(all(urls.split(each.url).origin == origin for each in pair) for pair in pairs)

    def _exact_key(self, url: Url) -> int | None:
        packed = self._evaluator.rows.page(url).fingerprint if url.is_stored else b""
        fingerprint = packing.unpack_fingerprint(bytes(packed))
        return fingerprint.exact if fingerprint else None

    def _add_evidence(self, url: Url, sign: traps.Sign) -> None:
        parts = urls.split(url.url)
        for pattern, weight in {
            traps.site_pattern_of(parts): sign.site_weight,
            traps.pattern_of(parts): sign.weight,
        }.items():
            trap = self._trap(pattern)
            if not trap.confirmed:
                trap.evidence += weight
                trap.kind, trap.example = sign.kind.stored, url.url
                if trap.evidence >= traps.EVIDENCE_NEEDED:
                    trap.confirmed = True
                    self._confirmed_at.add(parts.origin)

    def _clear_evidence(self, url: str) -> None:
        parts = urls.split(url)
        for pattern in (traps.site_pattern_of(parts), traps.pattern_of(parts)):
            self._trap(pattern).evidence = 0

    def _clear_index_page(self, index_page: str, item: str) -> None:
        """Clears a page that lists real items. The site's evidence stays, so an endless list still ends."""
        parts = urls.split(index_page)
        pattern = traps.pattern_of(parts)
        if pattern not in (traps.pattern_of(urls.split(item)), traps.site_pattern_of(parts)):
            self._trap(pattern).evidence = 0

    def _trap(self, pattern: str) -> Trap:
        if pattern not in self._traps:
            crawl_id = self._evaluator.crawl.pk
            found = _TRAPS.select("crawl_id = %s AND pattern = %s", crawl_id, pattern)
            self._traps[pattern] = found[0] if found else _TRAPS.new(crawl_id=crawl_id, pattern=pattern)
        return self._traps[pattern]
