"""Sites that visitors submit. Until one is accepted it is neither fetched nor resolved."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from crawladmin.crawls.models import Crawl, Submission
from crawladmin.crawls.rules import CrawlRules, rules_of
from crawladmin.crawls.settings.validation import with_line, with_seeds
from crawladmin.tuning.explain import Explanation, explain
from crawladmin.tuning.revisions import save_settings
from fetcher import urls

MAX_WAITING = 2000
MAX_NOTE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class JudgedSubmission:
    """What a crawl's rules would say if the submission were one of its seeds."""

    submission: Submission
    explanation: Explanation
    widens_scope: bool


def submit(url: str, note: str) -> bool:
    """Stores a normalised URL. Returns False if too many are waiting."""
    with transaction.atomic():
        if Submission.objects.filter(url=url).update(times=F("times") + 1):
            return True
        if Submission.objects.count() >= MAX_WAITING:
            return False
        Submission.objects.get_or_create(url=url, defaults={"note": note})
        return True


def judge(crawl: Crawl, submissions: Sequence[Submission]) -> list[JudgedSubmission]:
    if not submissions:
        return []
    rules = rules_of(crawl)
    proposed = CrawlRules(with_line(rules.settings, "seeds", "\n".join(_new_urls(rules, submissions))))
    in_scope = {each for each in submissions if rules.urls.scope.grant(each.url, urls.split(each.url))}
    return [
        JudgedSubmission(each, explain(crawl, each.url, proposed), each not in in_scope)
        for each in submissions
    ]


def accept(crawl: Crawl, submissions: Sequence[Submission], author: str) -> None:
    """Adds them to the seeds, as one revision. Raises StaleRevision or InvalidSettings."""
    rules = rules_of(crawl)
    save_settings(crawl, with_seeds(rules.settings, _new_urls(rules, submissions)), author, crawl.revision)
    Submission.objects.filter(pk__in=[each.pk for each in submissions]).delete()


def _new_urls(rules: CrawlRules, submissions: Sequence[Submission]) -> list[str]:
    return [each.url for each in submissions if each.url not in rules.seeds]
