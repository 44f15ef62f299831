from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED, BytewiseTextField
from crawladmin.crawls.models.frontier import Queue
from fetcher.outcomes import Outcome

# The results of a fetch that are not outcomes by themselves.
PAGE = "page"
LISTING = "listing"  # a sitemap or feed


class Via(models.IntegerChoices):
    """The best way in which a URL is known. A higher one replaces a lower."""

    UNLINKED = 0, "no followed page links to it"
    FRAME = 1, "a frame"
    LISTED = 2, "a sitemap"
    LINK = 3, "a link"
    SEED = 4, "a seed"


class Url(models.Model):
    """Every URL that a crawl has seen. Only the frontier writes these rows.

    The last fetch, the rules' verdicts and the next fetch are separate facts, and the outcome follows from
    them. So a rule can be undone, or a page fetched again, with nothing overwritten.
    """

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = BytewiseTextField()
    host = models.TextField()
    outcome = models.TextField(default="")

    # How it was found.
    depth = models.IntegerField(default=0)
    parent = models.ForeignKey("self", null=True, related_name="+", **UNCHECKED)
    via = models.SmallIntegerField(choices=Via, default=Via.LINK.value)
    expect_sitemap = models.BooleanField(default=False)  # if it is a plain list of URLs, that is a sitemap
    suspect = models.BooleanField(default=False)  # only pages that repeat others link to it
    credit = models.FloatField(default=0)  # its importance (OPIC cash), from the pages that link to it

    # The last fetch.
    result = models.TextField(default="")  # PAGE, LISTING, an outcome, or empty before the first
    result_reason = models.TextField(default="")  # each reason is in the form of `fetcher.reasons`
    status = models.SmallIntegerField(default=0)
    fetched_at = models.FloatField(null=True)
    redirect_to = models.TextField(default="")
    redirect_permanent = models.BooleanField(default=False)
    conditions = models.TextField(default="")  # the headers that ask whether the stored page has changed
    repeats = models.BooleanField(default=False)  # the page adds nothing to others of its site

    # What the rules say of the URL, and of the page.
    verdict = models.TextField(default="")
    verdict_reason = models.TextField(default="")
    page_verdict = models.TextField(default="")
    page_reason = models.TextField(default="")
    directives = models.SmallIntegerField(default=0)
    duplicate_of = models.ForeignKey("self", null=True, related_name="+", **UNCHECKED)
    rank = models.BigIntegerField(null=True)  # among duplicates, lowest first; null unless fit to index
    needs_reevaluation = models.BooleanField(default=False)  # to be judged again, and its links followed

    # Why it is not for the public: sums of `fetcher.rules.restrictions.Restriction`.
    restriction = models.SmallIntegerField(default=0, db_default=0)  # follows from the rest, and its page
    answer_restriction = models.SmallIntegerField(default=0, db_default=0)  # of its own redirect
    link_restriction = models.SmallIntegerField(default=0, db_default=0)  # of the most public way to it
    redirect_restriction = models.SmallIntegerField(default=0, db_default=0)  # of all redirects to it so far

    # The next fetch.
    due_at = models.FloatField(null=True)  # 0 for as soon as possible; null when no fetch is wanted
    queue = models.ForeignKey(Queue, null=True, **UNCHECKED)
    priority = models.FloatField(default=0)  # lowest first
    attempts = models.SmallIntegerField(default=0)  # failed ones in a row
    redirect_chain = models.TextField(default="")  # JSON: the redirects that led here, and their cookies

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "url"], name="url_spelling")]
        indexes = [
            models.Index(fields=["crawl", "outcome", "id"], name="url_outcome"),
            models.Index(fields=["crawl", "host", "outcome", "id"], name="url_host"),
            models.Index(
                fields=["queue", "due_at", "priority", "id"],
                name="url_queue",
                condition=models.Q(queue__isnull=False),
            ),
            models.Index(
                fields=["duplicate_of"], name="url_duplicate", condition=models.Q(duplicate_of__isnull=False)
            ),
            models.Index(
                fields=["crawl", "id"], name="url_unsettled", condition=models.Q(needs_reevaluation=True)
            ),
            models.Index(fields=["crawl"], name="url_failing", condition=models.Q(attempts__gt=0)),
        ]

    def __str__(self) -> str:
        return self.url

    @property
    def is_stored(self) -> bool:
        return self.result in (PAGE, LISTING)

    def derive_outcome(self) -> str:
        if self.verdict:
            return self.verdict
        if self.is_stored:
            return self.page_verdict or (Outcome.DUPLICATE if self.duplicate_of_id else Outcome.INDEXED).value
        return self.result if self.due_at is None else Outcome.QUEUED.value
