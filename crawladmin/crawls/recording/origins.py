"""What robots.txt said, or why it could not be read.

While it cannot be read no page is requested, so a dead host costs a few attempts however many URLs it has.
"""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.links import Offer
from crawladmin.crawls.ledger.origins import update_origin
from crawladmin.crawls.ledger.queues import schedule_robots, wake_queues
from crawladmin.crawls.ledger.writing import unsettle_origins
from crawladmin.crawls.models import Origin, Via
from crawladmin.crawls.recording.errand import Errand
from crawladmin.crawls.rules import digest
from crawladmin.crawls.trouble.health import ROBOTS_ID, Health, health_of, save_all
from crawladmin.crawls.trouble.probes import has_good_page
from fetcher import robots_answer, urls
from fetcher.download import Failure, Response
from fetcher.pace import DAY
from fetcher.robots import Robots
from fetcher.robots_answer import Hop, Meaning, Private, Read, TurnedAway, Unavailable
from fetcher.trail import Trail
from fetcher.trouble.evidence import Answer, Stake
from fetcher.trouble.signatures import Kind, Signature

MAX_SITEMAPS = 1000
_NO_FILE = Signature(Kind.REFUSED, "no robots.txt", "robots.txt is no longer served")


def record_robots(ledger: Ledger, errand: Errand, answer: Response | Failure) -> None:
    origin = ledger.knowledge.origin_by_id(errand.origin_id)
    meaning = robots_answer.interpret(origin.host, errand.url, origin.robots_hops, answer, ledger.rules.urls)
    trail = Trail.load(errand.trail).after(errand.url, answer) if isinstance(answer, Response) else Trail()
    if isinstance(answer, Response) and meaning == Read(is_file=False):
        meaning = robots_answer.past_cookie_check(origin.root, errand.url, answer, trail) or meaning
    if isinstance(meaning, Hop):
        update_origin(
            ledger,
            origin,
            robots_url=meaning.url,
            robots_hops=origin.robots_hops + 1,
            robots_trail=trail.dump(),
        )
        schedule_robots(origin.pk, ledger.now, urls.split(meaning.url).host)
    else:
        record_meaning(ledger, origin, meaning)


def record_meaning(ledger: Ledger, origin: Origin, meaning: Meaning) -> None:
    """For the answer at the end of any redirects."""
    update_origin(ledger, origin, robots_url="", robots_hops=0, robots_trail="", robots_expires_at=0)
    schedule_robots(origin.pk, ledger.now + DAY, origin.host)
    if isinstance(meaning, Read) and not (origin.in_doubt or origin.failures or origin.robots_digest):
        record_rules(ledger, origin, meaning.text)
        return
    health = health_of(ledger, [origin.pk])[origin.pk]
    if _is_deferred(health, meaning):
        update_origin(ledger, health.origin, robots_expires_at=ledger.now + DAY)
        schedule_robots(origin.pk, ledger.now)
    else:
        _record(health, meaning)
    health.evidence.repeats.pop(ROBOTS_ID, None)
    save_all([health])


def _is_deferred(health: Health, meaning: Meaning) -> bool:
    """An outage's notice may stand in place of robots.txt. The old rules hold until a page has been tried."""
    origin = health.origin
    loses_rules = (
        isinstance(meaning, Read)
        and "user-agent" not in meaning.text.lower()
        and origin.robots_digest not in ("", digest(meaning.text))
    )
    is_sent_away = isinstance(meaning, TurnedAway) and not (meaning.is_deliberate or origin.turned_away)
    if not (loses_rules or (is_sent_away and origin.robots_read_at is not None)):
        return False
    answer = Answer(ROBOTS_ID, "", _NO_FILE, Stake.HIGH, health.ledger.now)
    return not health.evidence.weigh(answer, lambda _: True)


def _record(health: Health, meaning: Meaning) -> None:
    ledger, origin = health.ledger, health.origin
    match meaning:
        case Unavailable(reason):
            health.fail(reason, is_down=True)
        case TurnedAway(reason):
            _refuse(health, reason, turned_away=reason, private_address="")
        case Private(address):
            _refuse(health, f"it resolves to {address}", turned_away="", private_address=address)
        case Read(text):
            record_rules(ledger, origin, text)
            if origin.in_doubt:
                schedule_robots(origin.pk, ledger.now)
            elif origin.failures:
                health.evidence.recent = []
                health.recover()


def _refuse(health: Health, why: str, **values: str) -> None:
    """Its new URLs are refused. For pages that are stored already, that is trouble like any other."""
    if has_good_page(health):
        health.fail(why, is_down=True, least_wait=DAY)
    else:
        health.recover()
    retry_at = health.ledger.now + DAY if values["turned_away"] else health.origin.retry_at
    update_origin(health.ledger, health.origin, retry_at=retry_at, **values)
    unsettle_origins(health.origin.crawl_id, "id = %s", health.origin.pk)


def record_rules(ledger: Ledger, origin: Origin, text: str) -> None:
    robots = Robots(text)
    # With a Crawl-delay of a day, reading robots.txt daily would use up every request.
    expires_at = ledger.now + max(DAY, 2.5 * robots.crawl_delay)
    was_read = origin.robots_read_at is not None
    if origin.turned_away or origin.private_address or (was_read and origin.robots_digest != digest(text)):
        unsettle_origins(ledger.crawl.pk, "id = %s", origin.pk)
    update_origin(
        ledger,
        origin,
        robots_text=text,
        robots_digest=digest(text),
        robots_read_at=ledger.now,
        robots_expires_at=expires_at,
        turned_away="",
        private_address="",
        retry_at=0,
    )
    if sitemaps := robots.sitemaps(f"{origin.root}/robots.txt")[:MAX_SITEMAPS]:
        offer = Offer(_entry_depth(origin), None, Via.LISTED.value, expect_sitemap=True)
        for sitemap in sitemaps:
            ledger.offer(sitemap, offer)
    wake_queues(ledger.now, "origin_id", origin.pk)
    schedule_robots(origin.pk, expires_at)


def _entry_depth(origin: Origin) -> int:
    """The depth of a sitemap that robots.txt names: one link on from where the crawl came into the origin."""
    statement = (
        "SELECT depth FROM crawls_url WHERE crawl_id = %s AND url >= %s AND url < %s ORDER BY url LIMIT 100"
    )
    depths = sql.rows(statement, origin.crawl_id, *origin.url_range)
    return int(min(depth for (depth,) in depths)) + 1
