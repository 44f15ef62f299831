"""The stored results of passes over a crawl, so that screens only read them."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl


class Report(models.Model):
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
