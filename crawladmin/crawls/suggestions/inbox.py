"""Keeping, judging and accepting suggestions. Until one is accepted it is neither fetched nor resolved."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from crawladmin.crawls.importing.adding import with_seeds
from crawladmin.crawls.models import Crawl, Suggestion
from crawladmin.crawls.rules import CrawlRules, rules_of
from crawladmin.crawls.settings.revisions import save_settings
from crawladmin.crawls.settings.validation import with_line
from crawladmin.crawls.tuning.explain import Explanation, explain
from fetcher import urls

MAX_WAITING = 2000
MAX_NOTE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Prospect:
    """What a crawl's rules would say if the suggestion were one of its seeds."""

    suggestion: Suggestion
    explanation: Explanation
    widens_scope: bool


def suggest(url: str, note: str) -> bool:
    """`url` is normalised. Gives False if there is no room for it."""
    with transaction.atomic():
        if Suggestion.objects.filter(url=url).update(times=F("times") + 1):
            return True
        if Suggestion.objects.count() >= MAX_WAITING:
            return False
        Suggestion.objects.get_or_create(url=url, defaults={"note": note})
        return True


def prospects(crawl: Crawl, suggestions: Sequence[Suggestion]) -> list[Prospect]:
    if not suggestions:
        return []
    rules = rules_of(crawl)
    proposed = CrawlRules(with_line(rules.settings, "seeds", "\n".join(_new_urls(rules, suggestions))))
    return [
        Prospect(
            each,
            explain(crawl, each.url, proposed),
            not rules.urls.scope.grant(each.url, urls.split(each.url)),
        )
        for each in suggestions
    ]


def accept(crawl: Crawl, suggestions: Sequence[Suggestion], author: str) -> None:
    """Adds them to the seeds, as one revision. Raises StaleRevision or InvalidSettings."""
    rules = rules_of(crawl)
    save_settings(crawl, with_seeds(rules.settings, _new_urls(rules, suggestions)), author, crawl.revision)
    Suggestion.objects.filter(pk__in=[each.pk for each in suggestions]).delete()


def _new_urls(rules: CrawlRules, suggestions: Sequence[Suggestion]) -> list[str]:
    return [each.url for each in suggestions if each.url not in rules.seeds]
