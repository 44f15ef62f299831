"""Running totals and stored reports, so that no screen reads a big table."""

from django.db import models
from django.db.models import Sum

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED
from crawladmin.db import sql
from fetcher.outcomes import Outcome


class Tally(models.Model):
    """One number for one host of a crawl, or for the whole crawl. Its name is an outcome or one of these."""

    WHOLE_CRAWL = ""
    PAGES = "pages"  # documents fetched, whatever their outcome; sitemaps and feeds aside
    REQUESTS = "requests"  # robots.txt included
    STORED_BYTES = "stored_bytes"
    WIRE_BYTES = "wire_bytes"
    RESTRICTION_CHANGES = "restriction_changes"  # how often a fetched URL became more or less private

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    host = models.TextField()
    name = models.TextField()
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "host", "name"], name="tally_key")]
        indexes = [models.Index(fields=["crawl", "name", "count"], name="tally_top")]

    @classmethod
    def of(cls, crawl_id: int, host: str = WHOLE_CRAWL) -> dict[str, int]:
        statement = "SELECT name, count FROM crawls_tally WHERE crawl_id = %s AND host = %s"  # in every batch
        return dict(sql.rows(statement, crawl_id, host))

    @classmethod
    def known_urls(cls, crawl_id: int) -> int:
        tally = cls.of(crawl_id)
        return sum(tally.get(outcome, 0) for outcome in Outcome)

    @classmethod
    def bytes_in_all_crawls(cls) -> int:
        """Estimates the size of the database's rows: the stored pages, and 1 kB for each URL."""
        totals = dict(cls.objects.filter(host=cls.WHOLE_CRAWL).values_list("name").annotate(Sum("count")))
        return totals.get(cls.STORED_BYTES, 0) + 1000 * sum(totals.get(outcome, 0) for outcome in Outcome)


class Sample(models.Model):
    """A crawl's totals at one time, for the chart. There is none for a time when nothing changed."""

    SECONDS = 2

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    at = models.BigIntegerField()
    pages = models.BigIntegerField()
    indexed = models.BigIntegerField()
    queued = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "at"], name="sample_time")]

    @classmethod
    def record(cls, crawl_id: int, now: float, totals: dict[str, int]) -> None:
        """Stores the totals as the sample of this moment. Plain SQL, since every batch does."""
        counts = {str(name): totals.get(name, 0) for name in (Tally.PAGES, Outcome.INDEXED, Outcome.QUEUED)}
        table, replacing = sql.table(cls), ", ".join(f"{name} = excluded.{name}" for name in counts)
        sample = table.new(crawl_id=crawl_id, at=int(now - now % cls.SECONDS), **counts)
        table.insert([sample], f"ON CONFLICT (crawl_id, at) DO UPDATE SET {replacing}")


class Report(models.Model):
    """The result of a pass over a crawl."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="reports")
    other = models.ForeignKey(Crawl, models.CASCADE, null=True, related_name="+")  # set for a comparison
    stamp = models.JSONField()  # the crawls' revisions and tallies when the pass began
    begun_at = models.FloatField()
    ended_at = models.FloatField(null=True)  # null until all of its tables are written
    summary = models.JSONField(default=dict)


class ReportChunk(models.Model):
    """A run of rows of one of a report's tables."""

    ROWS = 250

    report = models.ForeignKey(Report, models.CASCADE, related_name="chunks", db_index=False)
    table = models.TextField()
    number = models.IntegerField()
    names = models.TextField()  # those of the rows in lower case, to find some without reading all
    rows = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "table", "number"], name="report_chunk")]
