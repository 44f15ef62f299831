"""What all crawls share: the installation's settings, its long jobs and the sites that visitors submit."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.db import sql


class Installation(models.Model):
    """The table has at most one row."""

    contact = models.TextField(default="")
    requests_per_address = models.FloatField(default=20.0)  # a second, for hosts that share a public address
    default_crawl = models.ForeignKey(Crawl, models.SET_NULL, null=True, related_name="+")
    takes_suggestions = models.BooleanField(default=False)
    version = models.IntegerField(default=0)  # raised by each change that crawls must notice

    @classmethod
    def get(cls) -> Installation:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @staticmethod
    def current_version() -> int:
        """Plain SQL, since every poll and every transaction of a shift asks."""
        return next((version for (version,) in sql.rows("SELECT version FROM crawls_installation")), 0)


class BlockedSite(models.Model):
    """A line of the blocklist, which no crawl can override."""

    line = models.IntegerField()
    text = models.TextField()


class Job(models.Model):
    """Long work on one crawl, done in short steps on the jobs queue."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        FAILED = "failed"

    LONGEST_RETRY_SECONDS = 3600

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="jobs")
    kind = models.TextField()
    state = models.TextField(choices=State, default=State.OPEN)
    arguments = models.JSONField(default=dict)
    result = models.JSONField(default=dict)  # while open, whatever the job needs to resume
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    stalls = models.IntegerField(default=0)  # runs in a row that ended before finishing a step
    failures = models.IntegerField(default=0)  # runs in a row that failed
    error = models.TextField(default="")  # of the last of those
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state"], name="job_state")]

    @property
    def retry_seconds(self) -> float:
        """How long it waits after a failure."""
        return min(2.0 ** min(self.failures, 20), self.LONGEST_RETRY_SECONDS)

    @property
    def retry_at(self) -> float | None:
        if self.state != self.State.FAILED or self.ended_at is None:
            return None
        return self.ended_at.timestamp() + self.retry_seconds


class Submission(models.Model):
    """A site that a visitor asks to have crawled. It is deleted once an operator accepts or dismisses it."""

    url = models.TextField(unique=True)
    note = models.TextField(default="")
    times = models.IntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)
