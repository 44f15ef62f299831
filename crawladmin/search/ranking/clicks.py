"""Click popularity, after Direct Hit: results that several people chose for a query rise a little."""

import math
from collections import defaultdict

from django.utils.crypto import salted_hmac

from crawladmin.db import clock
from crawladmin.search.index.schema import key_of
from crawladmin.search.models import Click
from crawladmin.search.query.syntax import ParsedQuery

MIN_VISITORS = 3
HALF_LIFE_DAYS = 30
KEPT_DAYS = 180
_CROWDS = 1024
_DEEPEST_POSITION = 10


def digest_of(query: ParsedQuery) -> int:
    """Hashes the query, ignoring case, accents, punctuation and the order of its words."""
    return _keyed_hash(" ".join(sorted(set(query.words))))


def record(crawl_id: int, query_digest: int, url: str, position: int, visitor: str) -> None:
    """Visitors are hashed into buckets (`crowd`) for anonymity, and a bucket counts once for a result."""
    crowd = _keyed_hash(f"{visitor} {query_digest} {url}") % _CROWDS
    position, today = min(position, _DEEPEST_POSITION), _today()
    click = Click(
        crawl_id=crawl_id, query=query_digest, url_key=key_of(url), crowd=crowd, position=position, day=today
    )
    Click.objects.bulk_create([click], ignore_conflicts=True)
    Click.objects.filter(pk__in=Click.objects.filter(day__lt=today - KEPT_DAYS)[:100]).delete()


def votes_for(crawl_id: int, query: ParsedQuery) -> dict[int, float]:
    """Returns votes by URL key. They decay with age, and a low result counts more, for position bias."""
    weights, today = defaultdict(list), _today()
    clicks = Click.objects.filter(crawl_id=crawl_id, query=digest_of(query), day__gte=today - KEPT_DAYS)
    for key, position, day in clicks.values_list("url_key", "position", "day"):
        decay = 0.5 ** (max(today - day, 0) / HALF_LIFE_DAYS)
        weights[key].append(math.sqrt(position / _DEEPEST_POSITION) * decay)
    return {key: sum(each) for key, each in weights.items() if len(each) >= MIN_VISITORS and query.words}


def _keyed_hash(text: str) -> int:
    return int.from_bytes(salted_hmac("search clicks", text, algorithm="sha256").digest()[:7])


def _today() -> int:
    return int(clock.now() // 86_400)
