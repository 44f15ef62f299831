"""What robots.txt said, or why it could not be read.

robots.txt is also the probe for a host in doubt. While it cannot be read no page is requested, so a dead
host costs a few attempts however many URLs it has.
"""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.links import Offer
from crawladmin.crawls.ledger.queues import schedule_robots, wake_queues
from crawladmin.crawls.ledger.writing import unsettle_origins
from crawladmin.crawls.models import Origin, Via
from crawladmin.crawls.recording.errand import Errand
from crawladmin.crawls.rules import digest
from fetcher import pace, robots_answer, urls
from fetcher.download import Failure, Response
from fetcher.robots import Robots
from fetcher.robots_answer import Hop, Meaning, Private, Read, TurnedAway, Unavailable

DAY = 86_400
MAX_SITEMAPS = 1000


def record_robots(ledger: Ledger, errand: Errand, answer: Response | Failure) -> None:
    origin = ledger.knowledge.origin_by_id(errand.origin_id)
    meaning = robots_answer.interpret(origin.host, errand.url, origin.robots_hops, answer, ledger.rules.urls)
    record_meaning(ledger, origin, meaning)


def record_meaning(ledger: Ledger, origin: Origin, meaning: Meaning) -> None:
    now = ledger.now
    if isinstance(meaning, Hop):
        _update(ledger, origin, robots_url=meaning.url, robots_hops=origin.robots_hops + 1)
        schedule_robots(origin.pk, now, urls.split(meaning.url).host)
        return
    _update(
        ledger, origin, robots_url="", robots_hops=0, robots_expires_at=0, retry_at=0, failures=0, failure=""
    )
    ask_again_at = now + DAY
    match meaning:
        case Unavailable(reason):
            ask_again_at = now + pace.origin_retry_in(origin.failures + 1)
            _update(ledger, origin, failures=origin.failures + 1, failure=reason, retry_at=ask_again_at)
        case TurnedAway(reason):
            _update(ledger, origin, turned_away=reason, private_address="", retry_at=ask_again_at)
            unsettle_origins(ledger.crawl.pk, "id = %s", origin.pk)
        case Private(address):
            _update(ledger, origin, turned_away="", private_address=address)
            unsettle_origins(ledger.crawl.pk, "id = %s", origin.pk)
        case Read(text):
            ask_again_at = _record_rules(ledger, origin, text)
    schedule_robots(origin.pk, ask_again_at, origin.host)


def doubt_origin(ledger: Ledger, origin_id: int) -> None:
    _update(ledger, ledger.knowledge.origin_by_id(origin_id), robots_expires_at=0)
    wake_queues(ledger.now, "origin_id", origin_id)


def _record_rules(ledger: Ledger, origin: Origin, text: str) -> float:
    """Gives the time at which they expire."""
    robots = Robots(text)
    # With a Crawl-delay of a day, reading robots.txt daily would use up every request.
    expires_at = ledger.now + max(DAY, 2.5 * robots.crawl_delay)
    was_read = origin.robots_read_at is not None
    if origin.turned_away or origin.private_address or (was_read and origin.robots_digest != digest(text)):
        unsettle_origins(ledger.crawl.pk, "id = %s", origin.pk)
    _update(
        ledger,
        origin,
        robots_text=text,
        robots_digest=digest(text),
        robots_read_at=ledger.now,
        robots_expires_at=expires_at,
        turned_away="",
        private_address="",
    )
    if sitemaps := robots.sitemaps(f"{origin.root}/robots.txt")[:MAX_SITEMAPS]:
        offer = Offer(_entry_depth(origin), None, Via.LISTED.value, expect_sitemap=True)
        for sitemap in sitemaps:
            ledger.offer(sitemap, offer)
    wake_queues(ledger.now, "origin_id", origin.pk)
    return expires_at


def _entry_depth(origin: Origin) -> int:
    """The depth of a sitemap that robots.txt names: one link on from where the crawl came into the origin."""
    statement = (
        "SELECT depth FROM crawls_url WHERE crawl_id = %s AND url >= %s AND url < %s ORDER BY url LIMIT 100"
    )
    depths = sql.rows(statement, origin.crawl_id, *origin.url_range)
    return int(min(depth for (depth,) in depths)) + 1


def _update(ledger: Ledger, origin: Origin, **values: object) -> None:
    assignments = ", ".join(f"{column} = %s" for column in values)
    sql.run(f"UPDATE crawls_origin SET {assignments} WHERE id = %s", *values.values(), origin.pk)
    ledger.knowledge.forget_origin(origin.root)
