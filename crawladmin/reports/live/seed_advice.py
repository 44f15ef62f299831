"""Advice that is cheap enough to poll: on its settings, and on what fetching showed of its seeds."""

from collections.abc import Iterator
from itertools import islice
from weakref import WeakKeyDictionary

from crawladmin.crawls.models import Crawl, Origin, Url
from crawladmin.crawls.rules import CrawlRules, rules_of
from crawladmin.reports.live.lists import urls_by_text
from crawladmin.tuning.advice import MAX_ADVICE, Advice, advice_on, fix_for, resolve_seeds
from fetcher import urls
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import load_reason

SEEDS_WATCHED = 200
_HOPS_FOLLOWED = 5
_LEARNED_BY_FETCHING = (Outcome.PRIVATE, Outcome.ROBOTS, Outcome.GONE, Outcome.FAILED)
_DEAD_ENDS = (*_LEARNED_BY_FETCHING, Outcome.OUT_OF_SCOPE, Outcome.DISALLOWED)
# Judging every seed takes a while, so it is done once for each revision.
_on_settings: WeakKeyDictionary[CrawlRules, list[Advice]] = WeakKeyDictionary()


def check_seeds(crawl: Crawl) -> None:
    """Call after a save. It looks up the seeds' names, which may take a second."""
    rules = rules_of(crawl)
    _on_settings[rules] = advice_on(rules, resolve_seeds(rules))


def current_advice(crawl: Crawl) -> list[Advice]:
    """Returns the advice on a crawl's settings and seeds, with each fix offered once."""
    rules = rules_of(crawl)
    if rules not in _on_settings:
        _on_settings[rules] = advice_on(rules)
    distinct: dict[object, Advice] = {}
    for advice in (*_on_settings[rules], *islice(_from_fetching(crawl.pk, rules), MAX_ADVICE)):
        distinct.setdefault(advice.fix or advice.message, advice)
    return list(distinct.values())


def _from_fetching(crawl_id: int, rules: CrawlRules) -> Iterator[Advice]:
    leads = {seed: seed for seed in islice(rules.seeds, SEEDS_WATCHED)}
    for hop in range(_HOPS_FOLLOWED + 1):
        found = urls_by_text(crawl_id, list(leads))
        ends = [(seed, found[text]) for text, seed in leads.items() if text in found]
        for seed, url in ends:
            if url.outcome in (_DEAD_ENDS if hop else _LEARNED_BY_FETCHING):
                yield from _on_dead_end(seed, url, rules)
        leads = {url.redirect_to: seed for seed, url in ends if url.outcome == Outcome.REDIRECT}


def _on_dead_end(seed: str, url: Url, rules: CrawlRules) -> Iterator[Advice]:
    verdict = Verdict(Outcome(url.outcome), load_reason(url.verdict_reason or url.result_reason))
    address = ""
    if verdict.outcome is Outcome.PRIVATE:
        origin = Origin.objects.filter(crawl_id=url.crawl_id, root=urls.split(url.url).origin)
        address = origin.values_list("private_address", flat=True).first() or ""
        if not (rules.urls.guard.refusal(address) if address else rules.urls.guard.host_refusal(url.host)):
            return  # already fixed, and about to be judged again
    leads_to = "" if url.url == seed else f" redirects to {url.url}, which"
    fate = "is refused" if url.verdict else "could not be fetched"
    message = f"The seed {seed}{leads_to} {fate}: {verdict.reason}."
    yield Advice("seeds", message, fix_for(url.url, verdict, rules, address))
