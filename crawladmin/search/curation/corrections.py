"""The operator's corrections: a result is hidden, or gets another title or description."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from django.db import transaction

from crawladmin.crawls.models import Url
from crawladmin.db.concurrency import lock_crawl
from crawladmin.search.curation import successors
from crawladmin.search.models import Correction
from fetcher.documents.document import Document


@dataclass(frozen=True, slots=True)
class Corrected:
    """The combined effect of the corrections that apply to a URL."""

    hidden: bool = False
    title: str = ""
    description: str = ""

    def adding(self, correction: Correction) -> Corrected:
        """Any one correction hides. Of several titles or descriptions, the first stays."""
        return Corrected(
            self.hidden or correction.hidden,
            self.title or correction.title,
            self.description or correction.description,
        )

    def applied_to(self, document: Document) -> Document:
        if not (self.title or self.description):
            return document
        title, description = self.title or document.title, self.description or document.description
        return replace(document, title=title, description=description)


UNCORRECTED = Corrected()


def corrections_in(crawl_ids: Sequence[int]) -> dict[int, dict[str, Corrected]]:
    """Returns them by crawl and URL. Crawls searched together share corrections, each one's own first."""
    aliases = {crawl_id: successors.aliases_in(crawl_id) for crawl_id in crawl_ids}
    found: dict[int, dict[str, Corrected]] = {}
    for crawl_id, own in aliases.items():
        others = [alias for other_id, theirs in aliases.items() if other_id != crawl_id for alias in theirs]
        by_url: dict[str, Corrected] = defaultdict(Corrected)
        for alias in (*own, *others, *successors.trace(crawl_id, others)):
            by_url[alias.url] = by_url[alias.url].adding(alias.correction)
        found[crawl_id] = dict(by_url)
    return found


def correction_of(url: Url) -> Corrected:
    return corrections_in([url.crawl_id])[url.crawl_id].get(url.url, UNCORRECTED)


@transaction.atomic
def correct(url: Url, wanted: Corrected) -> None:
    """Changes the page's correction at all its URLs.

    It shows at once. The new words can be searched for as soon as the indexer has seen them.
    """
    lock_crawl(url.crawl_id)
    aliases = successors.aliases_in(url.crawl_id)
    ids = {alias.correction.pk for alias in aliases if alias.url == url.url}
    if wanted == UNCORRECTED:
        Correction.objects.filter(pk__in=ids).delete()
    elif not Correction.objects.filter(pk__in=ids).update(**asdict(wanted)):
        correction = Correction.objects.create(crawl_id=url.crawl_id, url=url.url, **asdict(wanted))
        successors.follow(url.crawl_id, [successors.Alias(correction, url.url)])
    successors.reindex(url.crawl_id, {url.url, *(each.url for each in aliases if each.correction.pk in ids)})
