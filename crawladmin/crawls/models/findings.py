"""What a crawl learns about repetition: duplicates, mirrors and traps."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED
from crawladmin.crawls.models.url import Url


class FingerprintKey(models.Model):
    """One key of a page's fingerprint (an exact hash or a MinHash band), to find duplicates by index."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    key = models.BigIntegerField()  # mixed with the crawl's id
    rank = models.BigIntegerField()
    url = models.ForeignKey(Url, related_name="+", **UNCHECKED)

    class Meta:
        indexes = [models.Index(fields=["key", "rank"], name="likeness_key")]


class Mirror(models.Model):
    """An origin that serves pages of another under the same paths. Confirmed, it is no longer crawled."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="mirrors")
    copy = models.TextField()  # as in "https://example.org"
    original = models.TextField()
    matches = models.IntegerField(default=0)
    confirmed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "copy", "original"], name="mirror_pair")]


class Trap(models.Model):
    """A pattern of URLs that keeps leading to pages with nothing new, or whose spelling is endless."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="traps")
    pattern = models.TextField()  # a site rule
    kind = models.TextField()  # a stored reason
    example = models.TextField()
    evidence = models.IntegerField(default=0)
    confirmed = models.BooleanField(default=False)  # suspect URLs of this pattern are refused
    refused = models.BigIntegerField(default=0)  # how many URLs are refused now

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "pattern"], name="trap_pattern")]
