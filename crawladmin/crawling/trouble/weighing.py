"""Sorts a batch's answers into those that are their URLs' own, and those that may be a host's trouble."""

from crawladmin.crawling.trouble.health import Health, health_of, save_all
from crawladmin.crawling.trouble.probes import folder_of, has_good_page
from crawladmin.crawling.trouble.stakes import as_notice, edited_key, has_new_links, stake_of
from crawladmin.crawls.models import HeldRemoval, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, links
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from crawladmin.frontier.origins import expire_robots
from fetcher import urls
from fetcher.compare.page_keys import NOTICE_FORMATS
from fetcher.documents.document import Redirect
from fetcher.domains import site_of
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.parse.parsed_page import ParsedPage
from fetcher.responses import page_answer
from fetcher.responses.headers import NOT_MODIFIED
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.scheduling import politeness
from fetcher.trouble.evidence import NewAnswer, Stake, Undo
from fetcher.trouble.signatures import Kind, Signature, signature_of

Meaning = ParsedPage | Redirect | Verdict
_OWN_CONTENT = (Stake.FAMILIAR, Stake.EDITED)
_IN_DOUBT = "not stored, since it may not be this URL’s own answer"


class Weighing:
    """Call `sort()` before the batch is recorded, and `finish()` after."""

    def __init__(self, frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
        self._frontier = frontier
        self._fetches = sorted(fetches, key=lambda fetch: fetch.download.task.ended_at)
        tasks = [fetch.download.task for fetch in self._fetches]
        self._healths = health_of(frontier, {task.origin_id for task in tasks})
        self._latest = {task.origin_id: task for task in tasks}
        self._urls = {url.pk: url for url in frontier.book.by_ids([task.url_id or 0 for task in tasks])}
        frontier.book.load_pages(self._urls.values())
        self._last_url_id = sql.rows("SELECT MAX(id) FROM crawls_url")[0][0]

    def sort(self) -> tuple[list[Fetch], list[Fetch]]:
        """The visits to record, and those that are only logged."""
        own, deferred = [], []
        for fetch in self._fetches:
            task, answer = fetch.download.task, fetch.download.answer
            health, url = self._healths[task.origin_id], self._urls[task.url_id or 0]
            meaning = page_answer.interpret(task.url, answer, fetch.parsed)
            weigh = self._weigh_probe if task.is_probe else self._weigh
            if weigh(health, url, task, answer, meaning):
                own.append(fetch)
            elif task.url == url.url:
                task.not_stored_because = _IN_DOUBT if answer.status < 400 else ""
                deferred.append(fetch)
        return own, deferred

    def finish(self) -> None:
        save_all(self._healths.values())

    def _weigh(
        self, health: Health, url: Url, task: FetchTask, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        signature = signature_of(url.url, task.redirect_chain, answer, meaning)
        if signature is None or self._is_detour(health, url, signature, meaning):
            return True
        if (stake := stake_of(self._frontier, url, answer, meaning)) is None:
            return True
        signature = self._recognise(health, url, signature, stake, meaning)
        if stake is Stake.HIGH and url.is_stored and not politeness.is_transient(answer):
            task.checked_key = signature.key
            if HeldRemoval.objects.filter(url=url, answer_key=signature.key).exists():
                return True  # it was checked when its removal was first held
        if stake is Stake.NONE and signature.kind is Kind.REFUSED and self._is_last_chance(health, task):
            stake = Stake.HIGH
        weighed = self._answer(url, task, signature, stake, meaning)
        if answer.status == NOT_MODIFIED and health.evidence.in_doubt:
            weighed = weighed._replace(is_weak=True)
        elif task.redirect_chain and not RedirectChain.load(task.redirect_chain).has_been_to(url.url):
            # A redirect led here, and so it may be where an outage sends every URL.
            is_weak = signature.kind in (Kind.REDIRECT, Kind.MOVED) or stake is Stake.FAMILIAR
            weighed = weighed._replace(is_weak=is_weak, may_be_placeholder=True)
        is_own = health.evidence.weigh(weighed, lambda seen: has_good_page(health, seen.key))
        target = meaning.target if isinstance(meaning, Redirect) and not is_own else ""
        if target and site_of(urls.split(target).host) != site_of(url.host):
            # robots.txt tells whether the site means to turn the crawler away.
            expire_robots(self._frontier, task.origin_id)
        return is_own

    def _weigh_probe(
        self, health: Health, url: Url, task: FetchTask, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        evidence = health.evidence
        evidence.hop = []
        signature = signature_of(task.url, task.redirect_chain, answer, meaning) or Signature(
            Kind.REFUSED, "too large", "a body that is too large"
        )
        is_detour = self._is_detour(health, url, signature, meaning)
        if task.url != url.url:
            if isinstance(meaning, ParsedPage) and evidence.is_lone_redirect:
                self._weigh_redirect_target(health, url, task, answer, signature, meaning)
                if not evidence.in_doubt:
                    return False
        elif not (is_detour and self._follow(health, url, task, answer, meaning)):
            # A known detour by way of another host cannot be followed from here.
            stake = Stake.FAMILIAR if is_detour else self._stake_of_probe(health, url, answer, meaning)
            signature = self._recognise(health, url, signature, stake, meaning)
            if stake in _OWN_CONTENT and task.redirect_chain:
                evidence.note_cookie_check(url.pk)
            is_own = evidence.weigh(self._answer(url, task, signature, stake, meaning), lambda _: True)
            if not evidence.in_doubt:
                return is_own and not is_detour
            evidence.label = signature.label
        # Following every probe's redirect would double the requests, and it seldom leads back.
        origin = health.origin
        follows = (
            task.redirect_chain
            or not origin.failures
            or origin.backed_off
            or self._is_worth_following(health)
        )
        if not (evidence.hop or (follows and self._follow(health, url, task, answer, meaning))):
            self._conclude(health, signature if signature.kind is Kind.DOWN else None, answer)
        return False

    def _weigh_redirect_target(
        self,
        health: Health,
        url: Url,
        task: FetchTask,
        answer: Response | Failure,
        page: Signature,
        parsed: ParsedPage,
    ) -> None:
        """It may be the stored page at a new address, or a page that no other URL leads to."""
        stake = self._stake_of_probe(health, url, answer, parsed) if url.is_stored else Stake.HIGH
        weighed = self._answer(url, task, page, stake, parsed)._replace(url_id=-url.pk, undo=Undo.NOTHING)
        health.evidence.weigh(weighed, lambda _: True)

    def _is_worth_following(self, health: Health) -> bool:
        """A redirect of the front page alone may lead to a rebuilt site."""
        return health.evidence.is_lone_redirect and not health.evidence.recent[-1].folder

    def _recognise(
        self, health: Health, url: Url, signature: Signature, stake: Stake, meaning: Meaning
    ) -> Signature:
        """Gives a page the key of the notice that it nearly equals."""
        evidence, replaces_page = health.evidence, stake is Stake.HIGH and url.is_stored
        if (
            not isinstance(meaning, ParsedPage)
            or meaning.format not in NOTICE_FORMATS
            or stake in _OWN_CONTENT
        ):
            return signature
        if not (replaces_page or (evidence.in_doubt and evidence.notice)):
            return signature
        key = evidence.key_of(url.pk, as_notice(self._frontier, url, meaning), replaces_page=replaces_page)
        return signature if key == signature.key else signature._replace(key=key, outline="")

    def _stake_of_probe(
        self, health: Health, url: Url, answer: Response | Failure, meaning: Meaning
    ) -> Stake:
        if url.is_stored:
            return stake_of(self._frontier, url, answer, meaning) or Stake.NONE
        # A host's first page cannot be compared with anything.
        is_first = isinstance(meaning, ParsedPage) and not url.result and not has_good_page(health)
        return Stake.FAMILIAR if is_first else Stake.NONE

    def _conclude(self, health: Health, down: Signature | None, answer: Response | Failure) -> None:
        if down is None and health.evidence.is_promising:
            return
        retry_after = answer.retry_after() if isinstance(answer, Response) and answer.status >= 400 else None
        wait = min(retry_after or 0, politeness.MAX_RETRY_AFTER)
        health.fail(down.label if down else health.evidence.label, is_down=bool(down), least_wait=wait)
        # With no page known to be good, the probes are new URLs, and the site's rules may not be known yet.
        if not health.origin.robots_digest and not has_good_page(health):
            expire_robots(self._frontier, health.origin.pk)

    def _follow(
        self, health: Health, url: Url, task: FetchTask, answer: Response | Failure, meaning: Meaning
    ) -> bool:
        """Sends the probe on along a temporary redirect within its origin, which may only want a cookie."""
        if not (isinstance(meaning, Redirect) and isinstance(answer, Response)) or meaning.permanent:
            return False
        chain, parts = (
            RedirectChain.load(task.redirect_chain).after(task.url, answer),
            urls.split(meaning.target),
        )
        if parts.origin != health.origin.root or chain.dead_end(meaning.target):
            return False
        health.evidence.hop = [url.pk, meaning.target, chain.dump()]
        return True

    def _is_detour(self, health: Health, url: Url, signature: Signature, meaning: Meaning) -> bool:
        """Whether it is a redirect of a kind that leads back to the page."""
        if signature.kind is not Kind.REDIRECT or not isinstance(meaning, Redirect):
            return False
        if meaning.target == url.url or signature.key == health.evidence.cookie_check:
            return True
        target = self._frontier.book.find(links.storable(meaning.target)) if url.is_stored else None
        return target is not None and target.redirect_to == url.url and not target.redirect_permanent

    def _is_last_chance(self, health: Health, task: FetchTask) -> bool:
        """Whether no other answer will come, to show that the host still works."""
        if self._latest[task.origin_id] is not task:
            return False
        statement = "SELECT SUM(size) FROM crawls_queue WHERE origin_id = %s"
        queued = sql.rows(statement, task.origin_id)[0][0] or 0
        answered = sum(fetch.download.task.origin_id == task.origin_id for fetch in self._fetches)
        return queued <= answered and has_good_page(health)

    def _answer(
        self, url: Url, task: FetchTask, signature: Signature, stake: Stake, meaning: Meaning
    ) -> NewAnswer:
        undo = Undo.NOTHING if url.result else Undo.WITHDRAW
        if url.result and (signature.kind is Kind.DOWN or stake is Stake.EDITED):
            undo = Undo.ASK_AGAIN
        return NewAnswer(
            url.pk,
            folder_of(url.url),
            signature,
            stake,
            task.ended_at,
            undo,
            task.is_probe,
            is_weak=_stays_within(url, meaning),
            may_be_placeholder=stake is Stake.HIGH
            and isinstance(meaning, ParsedPage)
            and not has_new_links(self._frontier, url, meaning),
            is_revisit=url.is_stored and url.due_at is not None,
            last_url_id=self._last_url_id,
            edited_key=edited_key(url, meaning)
            if stake is Stake.EDITED and isinstance(meaning, ParsedPage)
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
