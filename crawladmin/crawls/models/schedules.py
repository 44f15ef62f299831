"""Scheduled actions and notifications."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl


class ScheduledAction(models.Model):
    """When a crawl's schedule next starts or refreshes it, and how that went last time."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="scheduled_actions")
    action = models.TextField()
    due_at = models.FloatField(null=True)
    kept_at = models.FloatField(null=True)  # when it last came due
    skipped_because = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "action"], name="appointment_action")]


class Recipients(models.Model):
    """Where notifications go. The table has at most one row."""

    webhook = models.TextField(default="")  # a secret
    private_networks = models.TextField(default="")  # that the webhook may be on
    email_to = models.TextField(default="")
    email_from = models.TextField(default="")
    mail_server = models.TextField(default="")  # a URL, which may hold a password
    know_disk_is_full = models.BooleanField(default=False)

    @classmethod
    def get(cls) -> Recipients:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @property
    def channels(self) -> list[Notification.Channel]:
        addresses = {Notification.Channel.WEBHOOK: self.webhook, Notification.Channel.EMAIL: self.email_to}
        return [channel for channel, address in addresses.items() if address]


class Notification(models.Model):
    """One event, to be sent through one channel."""

    class Channel(models.TextChoices):
        WEBHOOK = "webhook"
        EMAIL = "e-mail"

    key = models.TextField()  # the same whoever notices the event, so that it is sent once
    channel = models.TextField(choices=Channel)
    message = models.JSONField()
    created_at = models.FloatField()
    due_at = models.FloatField(null=True)  # null once it is sent or given up
    attempts = models.IntegerField(default=0)
    failure = models.TextField(default="")  # of the last attempt
    reached = models.JSONField(default=list)  # the e-mail addresses that have it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "channel"], name="notification_once")]
        indexes = [models.Index(fields=["due_at"], name="notification_due")]
