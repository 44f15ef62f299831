"""Groups exact and near duplicates under one canonical page, by MinHash with locality-sensitive hashing.

Pages that share the key of an LSH band are candidates, and their texts are then compared. The page of lowest
rank in a group is canonical. Ranks do not depend on the order of fetching, so neither does that choice. Of
exact copies only the first in rank is indexed under its bands, which keeps the buckets small.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Page, Url
from crawladmin.db import sql
from crawladmin.frontier.row_cache import RowCache
from fetcher import urls
from fetcher.compare import similarity
from fetcher.compare.similarity import Fingerprint
from fetcher.parse import packing
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

CANDIDATES_PER_BAND = 16
Entry = tuple[int, int]  # a rank and a URL's id
# Above every public rank, since no URL that is fetched is long enough to set the third of these bits.
_PRIVATE_RANKS = 0b111 << 60
# An intranet's public search is likelier to include private addresses than logins.
_PRIVATE_ORDER = (Restriction.PRIVATE_ADDRESS, Restriction.AUTHENTICATED, ~UNRESTRICTED)


def rank_of(url: Url, page: Page, on_seed_host: bool) -> int:
    """Lowest is best: public first, then a seed's host, no other canonical link, a short URL, https."""
    origin, _, target = urls.split(url.url)
    scheme, _, authority = origin.partition("://")
    rank = (not on_seed_host) << 1 | page.names_other_canonical
    rank = rank << 12 | len(authority) + len(target)
    rank = rank << 1 | (scheme != "https")
    # The host's hash leads, so that of two mirrors the same one wins on every path.
    rank = rank << 16 | zlib.crc32(authority.encode()) & 0xFFFF
    rank = rank << 32 | zlib.crc32(url.url.encode())
    if url.restriction:
        return _PRIVATE_RANKS | _PRIVATE_ORDER.index(url.restriction) << 58 | rank >> 5
    return rank


class FingerprintIndex:
    """A crawl's FingerprintKey rows, with this transaction's changes. Plain SQL: each page has many keys."""

    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._salt = crawl_id * 0x9E3779B97F4A7C15 & (2**63 - 1)
        self._added: dict[int, set[Entry]] = defaultdict(set)
        self._removed: dict[int, set[Entry]] = defaultdict(set)
        self._unused: set[int] = set()

    def look_up(self, keys: set[int]) -> None:
        """Finds a batch's unused keys in one query. Nearly all are, and `first()` then needs no query."""
        salted = {key ^ self._salt for key in keys}
        used = sql.rows_in("SELECT DISTINCT key FROM crawls_fingerprintkey WHERE key IN ({})", salted)
        self._unused |= salted - {key for (key,) in used}

    def first(self, key: int, count: int) -> list[Entry]:
        """Returns the entries of lowest rank under the key."""
        key ^= self._salt
        if key in self._unused:
            return sorted(self._added.get(key, ()))[:count]
        removed = self._removed.get(key, set())
        statement = "SELECT rank, url_id FROM crawls_fingerprintkey WHERE key = %s ORDER BY rank LIMIT %s"
        stored = set(sql.rows(statement, key, count + len(removed))) - removed
        return sorted(stored | self._added.get(key, set()))[:count]

    def add(self, key: int, entry: Entry) -> None:
        self._added[key ^ self._salt].add(entry)

    def remove(self, key: int, entry: Entry) -> None:
        self._added[key ^ self._salt].discard(entry)
        self._removed[key ^ self._salt].add(entry)

    def write(self) -> None:
        sql.run_many(
            "DELETE FROM crawls_fingerprintkey WHERE key = %s AND rank = %s AND url_id = %s",
            [(key, *entry) for key, entries in self._removed.items() for entry in entries],
        )
        sql.run_many(
            "INSERT INTO crawls_fingerprintkey (crawl_id, key, rank, url_id) VALUES (%s, %s, %s, %s)",
            [(self._crawl_id, key, *entry) for key, entries in self._added.items() for entry in entries],
        )


def first_with_fingerprints(crawl_id: int, keys: set[int]) -> dict[int, int]:
    """Returns, for each exact fingerprint that some page has, the id of the best such page."""
    index = FingerprintIndex(crawl_id)
    index.look_up(keys)
    return {key: url_id for key in keys for _, url_id in index.first(key, 1)}


class Duplicates:
    """A group's head is its canonical page, and the rest follow it. A leader is the best exact copy."""

    def __init__(
        self, rows: RowCache, fingerprints: FingerprintIndex, reevaluate_later: Callable[[Url], None]
    ) -> None:
        self._rows = rows
        self._fingerprints = fingerprints
        self._reevaluate_later = reevaluate_later
        self._followers: dict[int, set[int]] = defaultdict(set)  # joined in this transaction
        self.joined: list[tuple[Url, Url]] = []  # each duplicate, with the page that it was found to be like

    def enter(self, url: Url, rank: int) -> None:
        """Indexes the page's fingerprint, and merges its group with that of each page like it."""
        url.rank = rank
        if (fingerprint := self._fingerprint(url)) is None:
            return
        entry = (rank, url.pk)
        leaders = self._fingerprints.first(fingerprint.exact, 1)
        self._fingerprints.add(fingerprint.exact, entry)
        if leaders and leaders[0] < entry:
            self._merge(url, self._url(leaders[0]))
            return
        for band in fingerprint.bands:
            for leader in leaders:
                self._fingerprints.remove(band, leader)
        alike = [*map(self._url, leaders), *self._near(url, fingerprint)]
        for band in fingerprint.bands:
            self._fingerprints.add(band, entry)
        for other in alike:
            self._merge(url, other)

    def leave(self, url: Url) -> None:
        """Takes the page out of its group. If it was canonical, the others are grouped again."""
        group = [url]
        if url.duplicate_of_id is None:
            group += self._followers_of(url)
        for member in group:
            self._withdraw(member)
        for follower in group[1:]:
            self._reevaluate_later(follower)

    def _withdraw(self, url: Url) -> None:
        if url.rank is not None and (fingerprint := self._fingerprint(url)):
            entry = (url.rank, url.pk)
            was_leader = self._fingerprints.first(fingerprint.exact, 1) == [entry]
            self._fingerprints.remove(fingerprint.exact, entry)
            if was_leader:
                successors = self._fingerprints.first(fingerprint.exact, 1)
                for band in fingerprint.bands:
                    self._fingerprints.remove(band, entry)
                    for successor in successors:
                        self._fingerprints.add(band, successor)
        url.rank = url.duplicate_of_id = None

    def _near(self, url: Url, fingerprint: Fingerprint) -> list[Url]:
        entries = {
            entry
            for band in fingerprint.bands
            for entry in self._fingerprints.first(band, CANDIDATES_PER_BAND)
        }
        if not entries:
            return []
        candidates = self._rows.by_ids([url_id for _, url_id in sorted(entries)])
        self._rows.load_pages(candidates)
        near: dict[int, Url] = {}  # one for each group is enough
        for other in candidates:
            group, theirs = other.duplicate_of_id or other.pk, self._fingerprint(other)
            if group not in near and theirs and similarity.may_be_near(fingerprint.sketch, theirs.sketch):
                documents = stored_pages.documents_of([url.pk, other.pk], frames=False)
                if similarity.are_near(documents[url.pk], documents[other.pk]):
                    near[group] = other
        return list(near.values())

    def _merge(self, one: Url, other: Url) -> None:
        heads = [self._rows.by_id(url.duplicate_of_id) or url for url in (one, other)]
        winner, loser = sorted(heads, key=lambda url: (url.rank, url.pk))
        if winner is loser:
            return
        for member in (loser, *self._followers_of(loser)):
            member.duplicate_of_id = winner.pk
            self._followers[winner.pk].add(member.pk)
        self.joined.append((loser, winner))

    def _followers_of(self, head: Url) -> list[Url]:
        found = self._rows.select("duplicate_of_id = %s", head.pk) + self._rows.by_ids(
            self._followers[head.pk]
        )
        return list({url.pk: url for url in found if url.duplicate_of_id == head.pk}.values())

    def _fingerprint(self, url: Url) -> Fingerprint | None:
        return packing.unpack_fingerprint(bytes(self._rows.page(url).fingerprint))

    def _url(self, entry: Entry) -> Url:
        return self._rows.by_ids([entry[1]])[0]
