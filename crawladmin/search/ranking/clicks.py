"""Click popularity, after Direct Hit: results that several people chose for a query rise a little."""

import math
from collections import defaultdict

from django.utils.crypto import salted_hmac

from crawladmin.db import clock, sql
from crawladmin.search.index.schema import key_of
from crawladmin.search.models import Click
from crawladmin.search.query.syntax import ParsedQuery

MIN_VISITORS = 3
HALF_LIFE_DAYS = 30
KEPT_DAYS = 180
_CROWDS = 1024
_DEEPEST_POSITION = 10


def digest_of(query: ParsedQuery) -> int:
    """The same for queries that differ only in case, accents, punctuation or the order of their words."""
    return _keyed_hash(" ".join(sorted(set(query.words))))


def record(crawl_id: int, query_digest: int, url: str, position: int, visitor: str) -> None:
    """A visitor always falls into the same crowd for one result, and a crowd counts once."""
    crowd = _keyed_hash(f"{visitor} {query_digest} {url}") % _CROWDS
    position, today = min(position, _DEEPEST_POSITION), _today()
    click = Click(
        crawl_id=crawl_id, query=query_digest, url_key=key_of(url), crowd=crowd, position=position, day=today
    )
    Click.objects.bulk_create([click], ignore_conflicts=True)
    stale = "SELECT id FROM search_click WHERE day < %s LIMIT 100"
    sql.run(f"DELETE FROM search_click WHERE id IN ({stale})", today - KEPT_DAYS)


def votes_for(crawl_id: int, query: ParsedQuery) -> dict[int, float]:
    """By URL key. Fewer people look at a low result, so choosing one says more."""
    statement = (
        "SELECT url_key, position, day FROM search_click WHERE crawl_id = %s AND query = %s AND day >= %s"
    )
    worths, today = defaultdict(list), _today()
    for key, position, day in sql.rows(statement, crawl_id, digest_of(query), today - KEPT_DAYS):
        worths[key].append(
            math.sqrt(position / _DEEPEST_POSITION) * 0.5 ** (max(today - day, 0) / HALF_LIFE_DAYS)
        )
    return {key: sum(each) for key, each in worths.items() if len(each) >= MIN_VISITORS and query.words}


def _keyed_hash(text: str) -> int:
    return int.from_bytes(salted_hmac("search clicks", text, algorithm="sha256").digest()[:7])


def _today() -> int:
    return int(clock.now() // 86_400)
