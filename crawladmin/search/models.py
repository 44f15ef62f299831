"""What people add to a crawl's search. It is keyed on the URL, so it outlasts revisits and rebuilds."""

from django.db import models

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.models.fields import UNCHECKED, BytewiseTextField
from fetcher.rules.restrictions import Restriction, restriction_of


class Correction(models.Model):
    """An empty title or description leaves the page's own."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = BytewiseTextField()
    hidden = models.BooleanField(default=False)
    title = models.TextField(default="")
    description = models.TextField(default="")
    # To recognize the page at another URL: the exact key of its text, and which URLs the crawl had beside it.
    fingerprint = models.BigIntegerField(null=True)
    last_url_id = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "url"], name="correction_url")]


class Successor(models.Model):
    """Another URL of a corrected page, at which the correction applies too."""

    correction = models.ForeignKey(Correction, models.CASCADE, related_name="successors", db_index=False)
    url = models.TextField()
    is_temporary = models.BooleanField(default=False)  # a temporary redirect led to it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["correction", "url"], name="successor_url")]


class Click(models.Model):
    """Someone chose this result for this query. Neither the query nor the visitor can be read back."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    query = models.BigIntegerField()  # a keyed hash
    url_key = models.BigIntegerField()
    crowd = models.SmallIntegerField()  # one of 1,024 buckets that visitors are hashed into
    position = models.SmallIntegerField()
    day = models.IntegerField()  # since 1970

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["crawl", "query", "url_key", "crowd"], name="click_once")
        ]
        indexes = [models.Index(fields=["day"], name="click_day")]


class PublicSearch(models.Model):
    """What visitors without an account may see. The table has at most one row."""

    enabled = models.BooleanField(default=False)
    crawl = models.ForeignKey(Crawl, models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=60, default="Search")
    includes_authenticated = models.BooleanField(default=False)
    includes_private = models.BooleanField(default=False)
    includes_cached = models.BooleanField(default=False)
    requests_per_minute = models.PositiveIntegerField(default=60)

    @classmethod
    def get(cls) -> PublicSearch:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @classmethod
    def served_crawl_id(cls) -> int | None:
        serving = cls.objects.filter(enabled=True, crawl__in=Crawl.visible())
        return serving.values_list("crawl_id", flat=True).first()

    @property
    def withheld(self) -> Restriction:
        return Restriction(restriction_of(not self.includes_authenticated, not self.includes_private))
