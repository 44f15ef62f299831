"""Records the answer to a request for robots.txt: its rules, a redirect, or why it could not be read.

While it cannot be read no page is requested, so a dead host costs a few attempts however many URLs it has.
"""

from crawladmin.crawling.trouble.health import ROBOTS_ID, Health, health_of, save_all
from crawladmin.crawling.trouble.probes import has_good_page
from crawladmin.crawls.models import Origin, Url, Via
from crawladmin.crawls.rules import digest
from crawladmin.frontier import DiscoveredLink, FrontierTransaction
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.queues import reevaluate_origins, schedule_robots, wake_queues
from fetcher import urls
from fetcher.download import Failure, Response
from fetcher.responses import robots_answer
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.responses.robots_answer import Hop, Meaning, Private, Read, TurnedAway, Unavailable
from fetcher.rules.robots import Robots
from fetcher.scheduling.politeness import DAY
from fetcher.trouble.evidence import NewAnswer, Stake
from fetcher.trouble.signatures import Kind, Signature

MAX_SITEMAPS = 1000
_NO_FILE = Signature(Kind.REFUSED, "no robots.txt", "robots.txt is no longer served")


def record_robots(frontier: FrontierTransaction, task: FetchTask, answer: Response | Failure) -> None:
    origin = frontier.origin_by_id(task.origin_id)
    meaning = robots_answer.interpret(origin.host, task.url, origin.robots_hops, answer, frontier.rules.urls)
    chain = RedirectChain()
    if isinstance(answer, Response):
        chain = RedirectChain.load(task.redirect_chain).after(task.url, answer)
        if meaning == Read(is_file=False):
            meaning = robots_answer.past_cookie_check(origin.root, task.url, answer, chain) or meaning
    if isinstance(meaning, Hop):
        hops = origin.robots_hops + 1
        frontier.update_origin(origin, robots_url=meaning.url, robots_hops=hops, robots_chain=chain.dump())
        schedule_robots(origin.pk, frontier.now, urls.split(meaning.url).host)
    else:
        record_final_answer(frontier, origin, meaning)


def record_final_answer(frontier: FrontierTransaction, origin: Origin, meaning: Meaning) -> None:
    """Records what robots.txt came to after any redirects: its rules, a refusal or an outage."""
    frontier.update_origin(origin, robots_url="", robots_hops=0, robots_chain="", robots_expires_at=0)
    schedule_robots(origin.pk, frontier.now + DAY, origin.host)
    if isinstance(meaning, Read) and not (origin.in_doubt or origin.failures or origin.robots_digest):
        record_rules(frontier, origin, meaning.text)
        return
    health = health_of(frontier, [origin.pk])[origin.pk]
    if _is_deferred(health, meaning):
        frontier.update_origin(health.origin, robots_expires_at=frontier.now + DAY)
        schedule_robots(origin.pk, frontier.now)
    else:
        _record(health, meaning)
    health.evidence.repeats.pop(ROBOTS_ID, None)
    save_all([health])


def _is_deferred(health: Health, meaning: Meaning) -> bool:
    """Whether the answer may be an outage notice. If so, the old rules hold until a page is probed."""
    origin = health.origin
    loses_rules = (
        isinstance(meaning, Read)
        and "user-agent" not in meaning.text.lower()
        and origin.robots_digest not in ("", digest(meaning.text))
    )
    is_sent_away = isinstance(meaning, TurnedAway) and not (meaning.is_deliberate or origin.turned_away)
    if not (loses_rules or (is_sent_away and origin.robots_read_at is not None)):
        return False
    answer = NewAnswer(ROBOTS_ID, "", _NO_FILE, Stake.HIGH, health.frontier.now)
    return not health.evidence.weigh(answer, lambda _: True)


def _record(health: Health, meaning: Meaning) -> None:
    frontier, origin = health.frontier, health.origin
    match meaning:
        case Unavailable(reason):
            health.fail(reason, is_down=True)
        case TurnedAway(reason):
            _refuse(health, str(reason), turned_away=reason.stored, private_address="")
        case Private(address):
            _refuse(health, f"it resolves to {address}", turned_away="", private_address=address)
        case Read(text):
            record_rules(frontier, origin, text)
            if origin.in_doubt:
                schedule_robots(origin.pk, frontier.now)
            elif origin.failures:
                health.evidence.recent = []
                health.recover()


def _refuse(health: Health, why: str, **values: str) -> None:
    """Refuses the origin's new URLs. Its stored pages get the grace period of any other trouble."""
    if has_good_page(health):
        health.fail(why, is_down=True, least_wait=DAY)
    else:
        health.recover()
    retry_at = health.frontier.now + DAY if values["turned_away"] else health.origin.retry_at
    health.frontier.update_origin(health.origin, retry_at=retry_at, **values)
    reevaluate_origins(health.origin.crawl_id, pk=health.origin.pk)


def record_rules(frontier: FrontierTransaction, origin: Origin, text: str) -> None:
    robots = Robots(text)
    # With a Crawl-delay of a day, reading robots.txt daily would use up every request.
    expires_at = frontier.now + max(DAY, 2.5 * robots.crawl_delay)
    was_read = origin.robots_read_at is not None
    if origin.turned_away or origin.private_address or (was_read and origin.robots_digest != digest(text)):
        reevaluate_origins(frontier.crawl.pk, pk=origin.pk)
    frontier.update_origin(
        origin,
        robots_text=text,
        robots_digest=digest(text),
        robots_read_at=frontier.now,
        robots_expires_at=expires_at,
        turned_away="",
        private_address="",
        retry_at=0,
    )
    if sitemaps := robots.sitemaps(f"{origin.root}/robots.txt")[:MAX_SITEMAPS]:
        link = DiscoveredLink(_entry_depth(origin), None, Via.LISTED.value, expect_sitemap=True)
        for sitemap in sitemaps:
            frontier.discover(sitemap, link)
    wake_queues(frontier.now, "origin_id", origin.pk)
    schedule_robots(origin.pk, expires_at)


def _entry_depth(origin: Origin) -> int:
    """Returns the depth for a sitemap that robots.txt names: one more than the origin's shallowest URL."""
    start, end = origin.url_range
    known = Url.objects.filter(crawl_id=origin.crawl_id, url__gte=start, url__lt=end).order_by("url")
    return min(known.values_list("depth", flat=True)[:100]) + 1
