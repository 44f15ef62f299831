"""Checks each answer of a batch, before it is stored, for signs that its whole origin is out of order.

A suspect answer is deferred: it is only logged, and its URL stays queued while the origin is probed.
`fetcher.trouble.evidence` has the circuit breaker's rules. This module feeds it what the database knows.
"""

from django.db.models import Sum

from crawladmin.crawling.trouble.health import health_of, save_all
from crawladmin.crawling.trouble.probes import folder_of, has_good_page
from crawladmin.crawling.trouble.stakes import as_notice, edited_key, has_new_links, stake_of
from crawladmin.crawls.models import HeldRemoval, Queue
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, storable
from crawladmin.frontier.fetch_task import Fetch
from fetcher import urls
from fetcher.compare.page_keys import NOTICE_FORMATS
from fetcher.documents.document import Redirect
from fetcher.domains import site_of
from fetcher.download import Response
from fetcher.parse.parsed_page import ParsedPage
from fetcher.responses import page_answer
from fetcher.responses.headers import NOT_MODIFIED
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.scheduling import politeness
from fetcher.trouble.evidence import NewAnswer, Stake, Undo
from fetcher.trouble.signatures import Kind, Signature, signature_of

_TOO_LARGE = Signature(Kind.REFUSED, "too large", "a body that is too large")
_OWN_CONTENT = (Stake.FAMILIAR, Stake.EDITED)
_IN_DOUBT = "not stored, since it may not be this URL’s own answer"


class TroubleCheck:
    """Call `split()` before the batch is recorded, and `save()` after."""

    def __init__(self, frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
        self.frontier = frontier
        self._fetches = sorted(fetches, key=lambda fetch: fetch.download.task.ended_at)
        self.tasks = [fetch.download.task for fetch in self._fetches]
        self.healths = health_of(frontier, {task.origin_id for task in self.tasks})
        self.urls = {url.pk: url for url in frontier.by_ids([task.url_id or 0 for task in self.tasks])}
        frontier.load_pages(self.urls.values())
        # Plain SQL, since a batch may be one page.
        self.last_url_id = sql.rows("SELECT MAX(id) FROM crawls_url")[0][0]

    def split(self) -> tuple[list[Fetch], list[Fetch]]:
        """Returns the fetches to store, and the deferred ones."""
        accepted, deferred = [], []
        for fetch in self._fetches:
            check, task = _AnswerCheck(self, fetch), fetch.download.task
            if check.accepts_probe() if task.is_probe else check.accepts():
                accepted.append(fetch)
            elif task.url == check.url.url:
                task.not_stored_because = _IN_DOUBT if check.answer.status < 400 else ""
                deferred.append(fetch)
        return accepted, deferred

    def save(self) -> None:
        save_all(self.healths.values())


class _AnswerCheck:
    """Adds one answer to its origin's evidence, and tells whether to store it."""

    def __init__(self, batch: TroubleCheck, fetch: Fetch) -> None:
        self.batch, self.frontier = batch, batch.frontier
        self.task, self.answer = fetch.download.task, fetch.download.answer
        self.url, self.health = batch.urls[self.task.url_id or 0], batch.healths[self.task.origin_id]
        self.evidence = self.health.evidence
        self.meaning = page_answer.interpret(self.task.url, self.answer, fetch.parsed)

    def accepts(self) -> bool:
        url, task, answer, meaning = self.url, self.task, self.answer, self.meaning
        signature = signature_of(url.url, task.redirect_chain, answer, meaning)
        if signature is None or self._is_detour(signature):
            return True
        if (stake := stake_of(self.frontier, url, answer, meaning)) is None:
            return True
        signature = self._match_notice(signature, stake)
        if stake is Stake.HIGH and url.is_stored and not politeness.is_transient(answer):
            task.checked_key = signature.key
            if HeldRemoval.objects.filter(url=url, answer_key=signature.key).exists():
                return True  # it was checked when its removal was first held
        if stake is Stake.NONE and signature.kind is Kind.REFUSED and self._is_last_chance():
            stake = Stake.HIGH
        new = self._new_answer(signature, stake)
        if answer.status == NOT_MODIFIED and self.evidence.in_doubt:
            new = new._replace(is_weak=True)
        elif task.redirect_chain and not RedirectChain.load(task.redirect_chain).has_been_to(url.url):
            # A redirect led here, and so it may be where an outage sends every URL.
            is_weak = signature.kind in (Kind.REDIRECT, Kind.MOVED) or stake is Stake.FAMILIAR
            new = new._replace(is_weak=is_weak, may_be_placeholder=True)
        if self.evidence.weigh(new, lambda seen: has_good_page(self.health, seen.key)):
            return True
        if isinstance(meaning, Redirect) and site_of(urls.split(meaning.target).host) != site_of(url.host):
            # robots.txt tells whether the site means to turn the crawler away.
            self.frontier.expire_robots(task.origin_id)
        return False

    def accepts_probe(self) -> bool:
        """A probe ends the doubt, fails, or goes on along a redirect. Only in the first case is it stored."""
        url, task, evidence = self.url, self.task, self.evidence
        evidence.hop = []
        signature = signature_of(task.url, task.redirect_chain, self.answer, self.meaning) or _TOO_LARGE
        is_detour = self._is_detour(signature)
        if task.url != url.url:
            if isinstance(self.meaning, ParsedPage) and evidence.is_lone_redirect:
                # This may be the stored page at a new address, or a page that no other URL leads to.
                new = self._new_answer(signature, self._stake_of_probe() if url.is_stored else Stake.HIGH)
                evidence.weigh(new._replace(url_id=-url.pk, undo=Undo.NOTHING), lambda _: True)
                if not evidence.in_doubt:
                    return False
        elif not (is_detour and self._follow_redirect()):
            # A known detour by way of another host cannot be followed from here.
            stake = Stake.FAMILIAR if is_detour else self._stake_of_probe()
            signature = self._match_notice(signature, stake)
            if stake in _OWN_CONTENT and task.redirect_chain:
                evidence.note_cookie_check(url.pk)
            is_accepted = evidence.weigh(self._new_answer(signature, stake), lambda _: True)
            if not evidence.in_doubt:
                return is_accepted and not is_detour
            evidence.label = signature.label
        if not (evidence.hop or (self._is_worth_following() and self._follow_redirect())):
            self._end_probe(signature)
        return False

    def _is_worth_following(self) -> bool:
        """Following every probe's redirect would double the requests, and it seldom leads back."""
        if self.task.redirect_chain or not self.health.origin.failures or self.health.origin.backed_off:
            return True
        # A redirect of the front page alone may lead to a rebuilt site.
        return self.evidence.is_lone_redirect and not self.evidence.recent[-1].folder

    def _match_notice(self, signature: Signature, stake: Stake) -> Signature:
        """Gives a page the key of the outage notice that it nearly equals, if there is one."""
        url, page, evidence = self.url, self.meaning, self.evidence
        if not isinstance(page, ParsedPage) or page.format not in NOTICE_FORMATS or stake in _OWN_CONTENT:
            return signature
        replaces_page = stake is Stake.HIGH and url.is_stored
        if not (replaces_page or (evidence.in_doubt and evidence.notice)):
            return signature
        key = evidence.key_of(url.pk, as_notice(self.frontier, url, page), replaces_page=replaces_page)
        return signature if key == signature.key else signature._replace(key=key, outline="")

    def _stake_of_probe(self) -> Stake:
        if self.url.is_stored:
            return stake_of(self.frontier, self.url, self.answer, self.meaning) or Stake.NONE
        # A host's first page cannot be compared with anything.
        is_new_page = isinstance(self.meaning, ParsedPage) and not self.url.result
        return Stake.FAMILIAR if is_new_page and not has_good_page(self.health) else Stake.NONE

    def _end_probe(self, signature: Signature) -> None:
        """Counts the probe as failed, unless one more answer may yet prove that the origin works."""
        health, answer, is_down = self.health, self.answer, signature.kind is Kind.DOWN
        if not is_down and self.evidence.is_promising:
            return
        retry_after = answer.retry_after() if isinstance(answer, Response) and answer.status >= 400 else None
        wait = min(retry_after or 0, politeness.MAX_RETRY_AFTER)
        health.fail(signature.label if is_down else self.evidence.label, is_down=is_down, least_wait=wait)
        # With no page known to be good, the probes are new URLs, and the site's rules may not be known yet.
        if not health.origin.robots_digest and not has_good_page(health):
            self.frontier.expire_robots(health.origin.pk)

    def _follow_redirect(self) -> bool:
        """Sends the probe on along a temporary redirect within its origin, which may only want a cookie."""
        target = self._temporary_target_in(self.health.origin.root)
        if not (target and isinstance(self.answer, Response)):
            return False
        chain = RedirectChain.load(self.task.redirect_chain).after(self.task.url, self.answer)
        if chain.dead_end(target):
            return False
        self.evidence.hop = [self.url.pk, target, chain.dump()]
        return True

    def _temporary_target_in(self, root: str) -> str:
        """Returns the target, if the answer is a temporary redirect to this origin."""
        meaning = self.meaning
        target = meaning.target if isinstance(meaning, Redirect) and not meaning.permanent else ""
        return target if target and urls.split(target).origin == root else ""

    def _is_detour(self, signature: Signature) -> bool:
        """Whether it is a redirect that is known to lead back to the page, such as a cookie check."""
        url, redirect = self.url, self.meaning
        if signature.kind is not Kind.REDIRECT or not isinstance(redirect, Redirect):
            return False
        if redirect.target == url.url or signature.key == self.evidence.cookie_check:
            return True
        target = self.frontier.find(storable(redirect.target)) if url.is_stored else None
        return target is not None and target.redirect_to == url.url and not target.redirect_permanent

    def _is_last_chance(self) -> bool:
        """Whether no other answer will come that could show whether the origin still works."""
        answered = [task for task in self.batch.tasks if task.origin_id == self.task.origin_id]
        if answered[-1] is not self.task:
            return False
        queued = Queue.objects.filter(origin=self.task.origin_id).aggregate(urls=Sum("size", default=0))
        return queued["urls"] <= len(answered) and has_good_page(self.health)

    def _new_answer(self, signature: Signature, stake: Stake) -> NewAnswer:
        frontier, url = self.frontier, self.url
        page = self.meaning if isinstance(self.meaning, ParsedPage) else None
        undo = Undo.NOTHING if url.result else Undo.WITHDRAW
        if url.result and (signature.kind is Kind.DOWN or stake is Stake.EDITED):
            undo = Undo.ASK_AGAIN
        return NewAnswer(
            url.pk,
            folder_of(url.url),
            signature,
            stake,
            self.task.ended_at,
            undo,
            self.task.is_probe,
            is_weak=bool(self._temporary_target_in(urls.split(url.url).origin)),
            may_be_placeholder=bool(page and stake is Stake.HIGH and not has_new_links(frontier, url, page)),
            is_revisit=url.is_stored and url.due_at is not None,
            last_url_id=self.batch.last_url_id,
            edited_key=edited_key(url, page) if page and stake is Stake.EDITED else "",
        )
