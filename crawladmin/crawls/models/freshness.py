"""What keeps a crawl fresh: when each URL is revisited, what changed, and which removals are held."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED
from crawladmin.crawls.models.url import Url
from fetcher.scheduling.politeness import GRACE_SECONDS


class Freshness(models.Model):
    """One for each crawl that stays fresh or has revisited a page."""

    crawl = models.OneToOneField(Crawl, models.CASCADE, primary_key=True, related_name="+")
    lists_new_pages = models.BooleanField(default=False)  # from the first revisit on
    # The last refresh: when it began, how many URLs it has checked, and what it came to once it ended.
    refreshed_at = models.FloatField(null=True)
    is_refreshing = models.BooleanField(default=False)
    refresh_checked = models.BigIntegerField(default=0)
    refresh_report = models.JSONField(default=dict)
    # From the last placing of its URLs in layers.
    revision = models.IntegerField(default=0)
    placed_at = models.FloatField(null=True)
    rest = models.FloatField(default=0)  # seconds until the next
    prices = models.JSONField(default=list)
    budgets = models.JSONField(default=dict)  # fetches a day, for the layers that have one
    allowances = models.JSONField(default=dict)  # for each of those, what was left of it and when

    @classmethod
    def of(cls, crawl_id: int) -> Freshness:
        return cls.objects.filter(pk=crawl_id).first() or cls(pk=crawl_id)

    @classmethod
    def set(cls, crawl_id: int, **values: object) -> None:
        cls.objects.update_or_create(pk=crawl_id, defaults=values)


class RevisitSchedule(models.Model):
    """A fetched URL of a crawl that stays fresh. It waits here, and enters a queue only once it is due."""

    url = models.OneToOneField(Url, primary_key=True, related_name="+", **UNCHECKED)
    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    layer = models.TextField(default="")
    slot = models.FloatField()
    interval = models.FloatField(default=0)
    checked_at = models.FloatField()  # the last attempt
    next_at = models.FloatField(null=True)  # null while the URL is queued
    importance = models.FloatField()  # 1 for the average page
    score = models.FloatField(default=0)  # the importance, after boosts
    visits = models.IntegerField(default=0)  # revisits that could tell whether it had changed
    changes = models.IntegerField(default=0)
    belief = models.BinaryField()  # a probability distribution over its rate of change
    lastmod = models.TextField(default="")  # the latest by which a sitemap called for a revisit
    is_announced = models.BooleanField(default=False)  # that revisit is still to come
    false_alarms = models.SmallIntegerField(default=0)  # such revisits in a row that found no change
    is_unread = models.BooleanField(default=False)  # a sitemap whose dates are yet to be compared

    class Meta:
        indexes = [
            models.Index(fields=["crawl", "layer", "next_at"], name="watch_due"),
            models.Index(fields=["crawl", "slot"], name="watch_slot"),
            models.Index(fields=["crawl"], name="watch_unread", condition=models.Q(is_unread=True)),
        ]


class Change(models.Model):
    """The latest change of a page, with the text that it had before."""

    class Kind(models.TextChoices):
        NEW = "new"
        CHANGED = "changed"
        MINOR = "minor"  # only menus, footers, clocks, counters or advertisements, it seems
        GONE = "gone"

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = models.ForeignKey(Url, related_name="+", **UNCHECKED)
    kind = models.TextField(choices=Kind)
    at = models.FloatField()
    old_title = models.TextField(default="")
    old_content = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["url"], name="change_url")]
        indexes = [
            models.Index(fields=["crawl", "id"], name="change_recent"),
            models.Index(fields=["crawl", "kind", "id"], name="change_kind"),
            models.Index(fields=["crawl", "at", "kind"], name="change_time"),
        ]


class RemovalHold(models.Model):
    """Pages of a working host have vanished. They stay in the index until it is known how many did."""

    class State(models.TextChoices):
        PROBING = "probing"
        HELD = "held"
        RELEASED = "released"

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="holds")
    host = models.TextField()
    state = models.TextField(choices=State, default=State.PROBING)
    began_at = models.FloatField()
    review_at = models.FloatField()
    size = models.IntegerField(default=0)  # its HeldRemoval rows
    sample = models.JSONField(default=list)  # ids of the host's pages, in random order
    probed = models.IntegerField(default=0)  # how many of those were asked for

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "host"], name="hold_host")]
        indexes = [models.Index(fields=["crawl", "review_at"], name="hold_review")]

    @property
    def until(self) -> float:
        return self.began_at + GRACE_SECONDS


class HeldRemoval(models.Model):
    """The answer that would have taken a page out of the index."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    hold = models.ForeignKey(RemovalHold, related_name="removals", **UNCHECKED)
    url = models.ForeignKey(Url, related_name="+", **UNCHECKED)
    outcome = models.TextField()
    reason = models.TextField()
    status = models.SmallIntegerField()
    answer_key = models.TextField(default="")  # equal for the URLs that got one and the same answer
    recheck_at = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["url"], name="held_url")]
        indexes = [
            models.Index(fields=["hold", "recheck_at"], name="held_recheck"),
            models.Index(fields=["hold", "id"], name="held_listing"),
            models.Index(fields=["hold", "answer_key"], name="held_answer"),
            models.Index(fields=["crawl"], name="held_crawl"),
        ]
