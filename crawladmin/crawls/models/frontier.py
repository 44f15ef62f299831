"""Shifts, hosts, origins and queues: which worker may send which request, and when."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED


class Shift(models.Model):
    """A lease on some hosts. It is lost only when another process deletes this row, after it expired."""

    supervisor_id = models.BigIntegerField()
    only_crawl_id = models.BigIntegerField(null=True)
    expires_at = models.FloatField()
    pid = models.IntegerField(null=True)  # set by the one task that works this shift
    leaving = models.BooleanField(default=False)  # takes no more work, so a successor may start
    dismissed = models.BooleanField(default=False)  # its supervisor is stopping
    # For each crawl, the URLs taken but not yet stored. They count against its page limit.
    holding = models.JSONField(default=dict)


class Host(models.Model):
    """Shared by all crawls. Only the shift that leases a host may send it a request."""

    name = models.TextField(unique=True)
    shift = models.ForeignKey(Shift, null=True, **UNCHECKED)
    answered_at = models.FloatField(default=0)  # when the last request ended
    next_at = models.FloatField(default=0)  # no request before this
    asked_until = models.FloatField(default=0)  # the part of next_at that the site asked for
    pause = models.FloatField(default=0)  # the last one kept
    crawl_delay = models.FloatField(default=0)
    backoff = models.FloatField(default=0)  # grows with 429 and 503 answers
    address = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["shift"], name="host_shift", condition=models.Q(shift__isnull=False))]


class Origin(models.Model):
    """A scheme, host and port within a crawl. No page is requested unless its robots.txt is fresh."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    root = models.TextField()  # as in "https://example.org:8443"
    host = models.TextField()
    robots_read_at = models.FloatField(null=True)
    robots_expires_at = models.FloatField(default=0)
    robots_digest = models.TextField(default="")  # empty when there are no rules
    robots_url = models.TextField(default="")  # where a redirect of robots.txt points, until it is asked
    robots_hops = models.IntegerField(default=0)
    robots_chain = models.TextField(default="")  # those redirects, and their cookies
    turned_away = models.TextField(default="")  # a stored reason, if the site refuses crawlers
    private_address = models.TextField(default="")  # what the name resolved to, if the guard refused it
    in_doubt = models.BooleanField(default=False)  # only probes are sent, until a page shows that it works
    # Its trouble: how many probes in a row failed, what the last one got, and when the next is due.
    trouble_since = models.FloatField(null=True)
    failures = models.IntegerField(default=0)
    failure = models.TextField(default="")
    retry_at = models.FloatField(default=0)
    backed_off = models.BooleanField(default=False)  # the next probe is too far off to wait for
    gone = models.TextField(default="")  # a stored reason, once the grace period is over
    reevaluate_from = models.TextField(null=True)  # its URLs from this one on are to be judged again
    robots_text = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "root"], name="origin_root")]
        indexes = [
            models.Index(fields=["crawl", "host"], name="origin_host"),
            models.Index(
                fields=["crawl", "failures"], name="origin_failing", condition=models.Q(failures__gt=0)
            ),
            models.Index(
                fields=["crawl"], name="origin_unsettled", condition=models.Q(reevaluate_from__isnull=False)
            ),
        ]

    @property
    def url_range(self) -> tuple[str, str]:
        """The half-open range of text that its URLs sort within."""
        return f"{self.root}/", f"{self.root}0"


class OriginEvidence(models.Model):
    """An origin's latest answers, as `fetcher.trouble.evidence` keeps them. Each batch rewrites this."""

    origin = models.OneToOneField(Origin, primary_key=True, related_name="+", **UNCHECKED)
    state = models.TextField()


class Wait(models.TextChoices):
    NOTHING = ""
    ROBOTS = "robots"
    QUOTA = "quota"
    RETRY = "retry"


class Queue(models.Model):
    """The URLs of one origin that share the same quotas, so that those which must wait are never scanned.

    Each origin also has a queue that stands for its robots.txt and its probes. That one holds no URLs, and
    moves to another host while robots.txt redirects there.
    """

    ROBOTS = "robots.txt"

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    origin = models.ForeignKey(Origin, **UNCHECKED)
    host = models.ForeignKey(Host, **UNCHECKED)
    quotas = models.TextField(default="")  # their patterns, sorted, one on each line; or ROBOTS
    size = models.BigIntegerField(default=0)
    due_at = models.FloatField(null=True)  # null when empty, or until robots.txt is read
    waits_for = models.TextField(choices=Wait, default=Wait.NOTHING.value)
    waits_on = models.TextField(default="")  # the line of the quota that is used up
    stamp = models.IntegerField(default=0)  # raised to make the shift plan this queue afresh

    class Meta:
        constraints = [models.UniqueConstraint(fields=["origin", "quotas"], name="queue_quotas")]
        indexes = [
            models.Index(fields=["crawl", "due_at"], name="queue_due"),
            models.Index(fields=["host"], name="queue_host"),
            models.Index(fields=["crawl", "quotas"], name="queue_filled", condition=models.Q(size__gt=0)),
        ]


class QuotaUse(models.Model):
    """One request under one quota. Written before it is sent; counted until an hour after it ends."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    pattern = models.TextField()
    permit = models.BigIntegerField(default=0)  # the same for all uses of one request
    url = models.TextField(default="")  # empty until the request has ended
    shift = models.ForeignKey(Shift, null=True, **UNCHECKED)  # set until the request has ended
    ended_at = models.FloatField()  # until then, the latest that it could end

    class Meta:
        constraints = [models.UniqueConstraint(fields=["permit", "pattern"], name="quota_use_once")]
        indexes = [
            models.Index(fields=["crawl", "pattern", "ended_at"], name="quota_use_window"),
            models.Index(fields=["shift"], name="quota_use_open", condition=models.Q(shift__isnull=False)),
        ]
