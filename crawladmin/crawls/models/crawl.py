"""What the operator asked for, and who changed it when."""

from django.db import models

from crawladmin.db import sql


class Crawl(models.Model):
    class State(models.TextChoices):
        NEW = "new"
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped"
        FINISHED = "finished"
        DELETING = "deleting"

    name = models.TextField(unique=True)
    state = models.TextField(choices=State, default=State.NEW)
    state_reason = models.TextField(default="")  # set when the crawl changed state by itself
    state_changed_at = models.DateTimeField(auto_now_add=True)
    waiting_since = models.FloatField(null=True)  # it runs, but all that is left waits on hosts in trouble
    created_at = models.DateTimeField(auto_now_add=True)
    revision = models.IntegerField(default=0)
    options = models.JSONField(default=dict)  # the settings that are not lists of lines; may hold secrets
    # Raised when a trap or mirror is found or links are taken back, so that every process knows.
    findings_version = models.IntegerField(default=0)  # raised to drop cached traps, mirrors and seen links

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible(cls) -> models.QuerySet[Crawl]:
        """A deleted crawl keeps its row until a job has removed all the rest."""
        return cls.objects.exclude(state=cls.State.DELETING)

    @classmethod
    def running(cls) -> models.QuerySet[Crawl]:
        return cls.objects.filter(state=cls.State.RUNNING)

    @staticmethod
    def states() -> dict[int, str]:
        """Returns the state of each visible crawl. Plain SQL, since several processes poll it."""
        return dict(sql.rows("SELECT id, state FROM crawls_crawl WHERE state <> 'deleting'"))

    @property
    def stays_fresh(self) -> bool:
        return bool(self.options.get("stay_fresh"))


class Revision(models.Model):
    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="revisions")
    number = models.IntegerField()
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    difference = models.JSONField(default=list)  # from the one before, so that the history reads no long list
    settings = models.JSONField()  # every option, with secrets masked

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "number"], name="revision_number")]


class SettingLine(models.Model):
    """One line of a list. It keeps its row for as long as its text is unchanged."""

    crawl = models.ForeignKey(Crawl, models.CASCADE)
    line = models.IntegerField()
    text = models.TextField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text


class Seed(SettingLine):
    pass


class AllowedSite(SettingLine):
    pass


class DisallowedSite(SettingLine):
    pass


class Quota(SettingLine):
    pattern = models.TextField()


class WordRule(SettingLine):
    """A rule of the word filter, or the header of a block of them."""


class Comment(SettingLine):
    option = models.TextField()  # the list that it stands in


class Draft(models.Model):
    """A change of settings under preview. It stays on the server: it may hold secrets or long lists."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="drafts")
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    based_on = models.IntegerField()  # the revision's number
    came_from = models.TextField(default="")  # the path of the screen that proposed it
    job_id = models.BigIntegerField(null=True)  # of its exact preview, which a later one deletes
    summary = models.JSONField(default=dict)  # the estimate, and then the exact answer
    difference = models.JSONField(default=list)
    changes = models.JSONField()  # the options that differ from that revision's; may hold secrets
