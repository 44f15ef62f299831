"""Sorts a batch's answers into those that are their URLs' own, and those that may be a host's trouble."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger, links
from crawladmin.crawls.ledger.origins import expire_robots
from crawladmin.crawls.models import HeldRemoval, Url
from crawladmin.crawls.recording.errand import Errand, Visit
from crawladmin.crawls.trouble.health import Health, health_of, save_all
from crawladmin.crawls.trouble.probes import folder_of, has_good_page
from crawladmin.crawls.trouble.stakes import as_notice, edited_key, has_new_links, stake_of
from fetcher import pace, page_answer, urls
from fetcher.conditions import NOT_MODIFIED
from fetcher.documents.document import Redirect
from fetcher.domains import site_of
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.reading.reading import Reading
from fetcher.trail import Trail
from fetcher.trouble.evidence import Answer, Stake, Undo
from fetcher.trouble.page_keys import NOTICE_FORMATS
from fetcher.trouble.signatures import Kind, Signature, signature_of

Meaning = Reading | Redirect | Verdict
_OWN_CONTENT = (Stake.FAMILIAR, Stake.EDITED)
_IN_DOUBT = "not stored, since it may not be this URL’s own answer"


class Weighing:
    """Call `sort()` before the batch is recorded, and `finish()` after."""

    def __init__(self, ledger: Ledger, visits: list[Visit]) -> None:
        self._ledger = ledger
        self._visits = sorted(visits, key=lambda visit: visit.download.errand.ended_at)
        errands = [visit.download.errand for visit in self._visits]
        self._healths = health_of(ledger, {errand.origin_id for errand in errands})
        self._latest = {errand.origin_id: errand for errand in errands}
        self._urls = {url.pk: url for url in ledger.book.by_ids([errand.url_id or 0 for errand in errands])}
        ledger.book.load_pages(self._urls.values())
        self._last_url_id = sql.rows("SELECT MAX(id) FROM crawls_url")[0][0]

    def sort(self) -> tuple[list[Visit], list[Visit]]:
        """The visits to record, and those that are only logged."""
        own, deferred = [], []
        for visit in self._visits:
            errand, answer = visit.download.errand, visit.download.answer
            health, url = self._healths[errand.origin_id], self._urls[errand.url_id or 0]
            meaning = page_answer.interpret(errand.url, answer, visit.reading)
            weigh = self._weigh_probe if errand.is_probe else self._weigh
            if weigh(health, url, errand, answer, meaning):
                own.append(visit)
            elif errand.url == url.url:
                errand.not_stored_because = _IN_DOUBT if answer.status < 400 else ""
                deferred.append(visit)
        return own, deferred

    def finish(self) -> None:
        save_all(self._healths.values())

    def _weigh(
        self, health: Health, url: Url, errand: Errand, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        signature = signature_of(url.url, errand.trail, answer, meaning)
        if signature is None or self._is_detour(health, url, signature, meaning):
            return True
        if (stake := stake_of(self._ledger, url, answer, meaning)) is None:
            return True
        signature = self._recognise(health, url, signature, stake, meaning)
        if stake is Stake.HIGH and url.is_stored and not pace.is_transient(answer):
            errand.checked_key = signature.key
            if HeldRemoval.objects.filter(url=url, answer_key=signature.key).exists():
                return True  # it was checked when its removal was first held
        if stake is Stake.NONE and signature.kind is Kind.REFUSED and self._is_last_chance(health, errand):
            stake = Stake.HIGH
        weighed = self._answer(url, errand, signature, stake, meaning)
        if answer.status == NOT_MODIFIED and health.evidence.in_doubt:
            weighed = weighed._replace(is_weak=True)
        elif errand.trail and not Trail.load(errand.trail).has_been_to(url.url):
            # A redirect led here, and so it may be where an outage sends every URL.
            is_weak = signature.kind in (Kind.REDIRECT, Kind.MOVED) or stake is Stake.FAMILIAR
            weighed = weighed._replace(is_weak=is_weak, may_be_placeholder=True)
        is_own = health.evidence.weigh(weighed, lambda seen: has_good_page(health, seen.key))
        target = meaning.target if isinstance(meaning, Redirect) and not is_own else ""
        if target and site_of(urls.split(target).host) != site_of(url.host):
            # robots.txt tells whether the site means to turn the crawler away.
            expire_robots(self._ledger, errand.origin_id)
        return is_own

    def _weigh_probe(
        self, health: Health, url: Url, errand: Errand, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        evidence = health.evidence
        evidence.hop = []
        signature = signature_of(errand.url, errand.trail, answer, meaning) or Signature(
            Kind.REFUSED, "too large", "a body that is too large"
        )
        is_detour = self._is_detour(health, url, signature, meaning)
        if errand.url != url.url:
            if isinstance(meaning, Reading) and evidence.is_lone_redirect:
                self._weigh_redirect_target(health, url, errand, answer, signature, meaning)
                if not evidence.in_doubt:
                    return False
        elif not (is_detour and self._follow(health, url, errand, answer, meaning)):
            # A known detour by way of another host cannot be followed from here.
            stake = Stake.FAMILIAR if is_detour else self._stake_of_probe(health, url, answer, meaning)
            signature = self._recognise(health, url, signature, stake, meaning)
            if stake in _OWN_CONTENT and errand.trail:
                evidence.note_cookie_check(url.pk)
            is_own = evidence.weigh(self._answer(url, errand, signature, stake, meaning), lambda _: True)
            if not evidence.in_doubt:
                return is_own and not is_detour
            evidence.label = signature.label
        # Following every probe's redirect would double the requests, and it seldom leads back.
        origin = health.origin
        follows = errand.trail or not origin.failures or origin.backed_off or self._is_worth_following(health)
        if not (evidence.hop or (follows and self._follow(health, url, errand, answer, meaning))):
            self._conclude(health, signature if signature.kind is Kind.DOWN else None, answer)
        return False

    def _weigh_redirect_target(
        self,
        health: Health,
        url: Url,
        errand: Errand,
        answer: Response | Failure,
        page: Signature,
        reading: Reading,
    ) -> None:
        """It may be the stored page at a new address, or a page that no other URL leads to."""
        stake = self._stake_of_probe(health, url, answer, reading) if url.is_stored else Stake.HIGH
        weighed = self._answer(url, errand, page, stake, reading)._replace(url_id=-url.pk, undo=Undo.NOTHING)
        health.evidence.weigh(weighed, lambda _: True)

    def _is_worth_following(self, health: Health) -> bool:
        """A redirect of the front page alone may lead to a rebuilt site."""
        return health.evidence.is_lone_redirect and not health.evidence.recent[-1].folder

    def _recognise(
        self, health: Health, url: Url, signature: Signature, stake: Stake, meaning: Meaning
    ) -> Signature:
        """Gives a page the key of the notice that it nearly equals."""
        evidence, replaces_page = health.evidence, stake is Stake.HIGH and url.is_stored
        if not isinstance(meaning, Reading) or meaning.format not in NOTICE_FORMATS or stake in _OWN_CONTENT:
            return signature
        if not (replaces_page or (evidence.in_doubt and evidence.notice)):
            return signature
        key = evidence.key_of(url.pk, as_notice(self._ledger, url, meaning), replaces_page=replaces_page)
        return signature if key == signature.key else signature._replace(key=key, outline="")

    def _stake_of_probe(
        self, health: Health, url: Url, answer: Response | Failure, meaning: Meaning
    ) -> Stake:
        if url.is_stored:
            return stake_of(self._ledger, url, answer, meaning) or Stake.NONE
        # A host's first page cannot be compared with anything.
        is_first = isinstance(meaning, Reading) and not url.result and not has_good_page(health)
        return Stake.FAMILIAR if is_first else Stake.NONE

    def _conclude(self, health: Health, down: Signature | None, answer: Response | Failure) -> None:
        if down is None and health.evidence.is_promising:
            return
        retry_after = answer.retry_after() if isinstance(answer, Response) and answer.status >= 400 else None
        wait = min(retry_after or 0, pace.MAX_RETRY_AFTER)
        health.fail(down.label if down else health.evidence.label, is_down=bool(down), least_wait=wait)
        # With no page known to be good, the probes are new URLs, and the site's rules may not be known yet.
        if not health.origin.robots_digest and not has_good_page(health):
            expire_robots(self._ledger, health.origin.pk)

    def _follow(
        self, health: Health, url: Url, errand: Errand, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        """Sends the probe on along a temporary redirect within its origin, which may only want a cookie."""
        if not (isinstance(meaning, Redirect) and isinstance(answer, Response)) or meaning.permanent:
            return False
        trail, parts = Trail.load(errand.trail).after(errand.url, answer), urls.split(meaning.target)
        if parts.origin != health.origin.root or trail.dead_end(meaning.target):
            return False
        health.evidence.hop = [url.pk, meaning.target, trail.dump()]
        return True

    def _is_detour(self, health: Health, url: Url, signature: Signature, meaning: Meaning) -> bool:
        """Whether it is a redirect of a kind that leads back to the page."""
        if signature.kind is not Kind.REDIRECT or not isinstance(meaning, Redirect):
            return False
        if meaning.target == url.url or signature.key == health.evidence.cookie_check:
            return True
        target = self._ledger.book.find(links.storable(meaning.target)) if url.is_stored else None
        return target is not None and target.redirect_to == url.url and not target.redirect_permanent

    def _is_last_chance(self, health: Health, errand: Errand) -> bool:
        """Whether no other answer will come, to show that the host still works."""
        if self._latest[errand.origin_id] is not errand:
            return False
        statement = "SELECT SUM(size) FROM crawls_queue WHERE origin_id = %s"
        queued = sql.rows(statement, errand.origin_id)[0][0] or 0
        answered = sum(visit.download.errand.origin_id == errand.origin_id for visit in self._visits)
        return queued <= answered and has_good_page(health)

    def _answer(
        self, url: Url, errand: Errand, signature: Signature, stake: Stake, meaning: Meaning
    ) -> Answer:
        undo = Undo.NOTHING if url.result else Undo.WITHDRAW
        if url.result and (signature.kind is Kind.DOWN or stake is Stake.EDITED):
            undo = Undo.ASK_AGAIN
        return Answer(
            url.pk,
            folder_of(url.url),
            signature,
            stake,
            errand.ended_at,
            undo,
            errand.is_probe,
            is_weak=_stays_within(url, meaning),
            may_be_placeholder=stake is Stake.HIGH
            and isinstance(meaning, Reading)
            and not has_new_links(self._ledger, url, meaning),
            is_revisit=url.is_stored and url.due_at is not None,
            last_url_id=self._last_url_id,
            edited_key=edited_key(url, meaning)
            if stake is Stake.EDITED and isinstance(meaning, Reading)
            else "",
        )


def _stays_within(url: Url, meaning: Meaning) -> bool:
    """Whether it is a temporary redirect within the URL's origin."""
    is_temporary = isinstance(meaning, Redirect) and not meaning.permanent
    return (
        isinstance(meaning, Redirect)
        and is_temporary
        and urls.split(meaning.target).origin == urls.split(url.url).origin
    )
