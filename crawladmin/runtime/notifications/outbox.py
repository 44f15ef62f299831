"""Sending the notifications that are due, with a few retries."""

import logging

from crawladmin.crawls.models import Notification, Recipients
from crawladmin.db import clock
from crawladmin.runtime.notifications.channels import send

logger = logging.getLogger(__name__)

RETRY_SECONDS = (2, 8, 120, 1800)
_CLAIM_SECONDS = 300  # after this, what a killed supervisor was sending is sent by another


def has_due(within: float = 0) -> bool:
    return Notification.objects.filter(due_at__lte=clock.now() + within).exists()


def send_due() -> None:
    for notification in Notification.objects.filter(due_at__lte=clock.now()).order_by("pk"):
        row, attempts = Notification.objects.filter(pk=notification.pk), notification.attempts
        if row.filter(attempts=attempts).update(attempts=attempts + 1, due_at=clock.now() + _CLAIM_SECONDS):
            channel = notification.channel
            delivery = send(channel, notification.message, Recipients.get(), notification.reached)
            failure = delivery.failure
            is_retried = failure and attempts < len(RETRY_SECONDS)
            due_at = clock.now() + RETRY_SECONDS[attempts] if is_retried else None
            row.update(failure=failure, reached=delivery.reached, due_at=due_at)
            if failure:
                logger.warning("A notification by %s was not delivered: %s", channel, failure)
