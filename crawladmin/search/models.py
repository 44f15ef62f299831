"""What people add to a crawl's search. It is keyed on the URL, so it outlasts revisits and rebuilds."""

from django.db import models

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.models.fields import UNCHECKED, BytewiseTextField


class Correction(models.Model):
    """An empty title or description leaves the page's own."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = BytewiseTextField()
    hidden = models.BooleanField(default=False)
    title = models.TextField(default="")
    description = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "url"], name="correction_url")]
        indexes = [models.Index(fields=["crawl"], name="correction_hidden", condition=models.Q(hidden=True))]


class Click(models.Model):
    """Someone chose this result for this query. Neither the query nor the visitor can be read back."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    query = models.BigIntegerField()  # a keyed hash
    url_key = models.BigIntegerField()
    crowd = models.SmallIntegerField()  # each visitor falls into one of 1,024, with millions of others
    position = models.SmallIntegerField()
    day = models.IntegerField()  # since 1970

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["crawl", "query", "url_key", "crowd"], name="click_once")
        ]
        indexes = [models.Index(fields=["day"], name="click_day")]


class PublicSearch(models.Model):
    """What visitors without an account may see of the default index. The table has at most one row."""

    enabled = models.BooleanField(default=False)
    title = models.CharField(max_length=60, default="Search")
    includes_authenticated = models.BooleanField(default=False)
    includes_private = models.BooleanField(default=False)
    includes_cached = models.BooleanField(default=False)
    requests_per_minute = models.PositiveIntegerField(default=60)

    @classmethod
    def get(cls) -> "PublicSearch":
        return cls.objects.filter(pk=1).first() or cls(pk=1)
