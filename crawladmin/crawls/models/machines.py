"""The processes that work on this database, on whichever machine."""

from django.db import models

from crawladmin.db import clock


class Supervisor(models.Model):
    """A running `start`, `worker` or `crawl` command, and the fetch workers that it keeps."""

    ALIVE_SECONDS = 15

    machine = models.TextField()
    pid = models.IntegerField()
    workers = models.IntegerField()
    only_crawl_id = models.BigIntegerField(null=True)
    keeps_index = models.BooleanField(default=True)
    started_at = models.FloatField()
    seen_at = models.FloatField()
    requests = models.BigIntegerField(default=0)
    failures = models.BigIntegerField(default=0)  # requests with no answer, or a server error
    rate = models.FloatField(default=0)  # requests a second, lately
    clock_ahead = models.FloatField(default=0)  # of the database's, in seconds
    is_stalled = models.BooleanField(default=False)  # some of its workers are frozen, or keep dying

    @classmethod
    def living(cls) -> models.QuerySet[Supervisor]:
        # A heartbeat from the future is one from before the clock was set back.
        now = clock.now()
        return cls.objects.filter(seen_at__range=(now - cls.ALIVE_SECONDS, now + cls.ALIVE_SECONDS))

    @classmethod
    def serving(cls) -> models.QuerySet[Supervisor]:
        """Returns the running `start` command's row, if there is one."""
        return cls.living().filter(keeps_index=True, only_crawl_id=None)

    @property
    def command(self) -> str:
        return "crawl" if self.only_crawl_id else "start" if self.keeps_index else "worker"


class LatestTime(models.Model):
    """The latest that the clock has shown, to tell when it is set back. The table has at most one row."""

    at = models.FloatField()


class WorkerWarning(models.Model):
    """A warning or an error that some process logged. Only the latest are kept."""

    KEPT = 500

    machine = models.TextField()
    at = models.FloatField()
    level = models.TextField()
    message = models.TextField()


class IndexOwner(models.Model):
    """The data folder that has the search index. The table has at most one row, and none on SQLite."""

    token = models.TextField()
    machine = models.TextField()
    folder = models.TextField()
    secret_digest = models.TextField()

    def __str__(self) -> str:
        return f"{self.folder} on {self.machine}"
