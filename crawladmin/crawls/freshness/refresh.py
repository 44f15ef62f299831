"""Revisiting everything at the operator's word."""

from django.db import transaction

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl


def refresh_now(crawl: Crawl) -> None:
    """Starts the crawl, and a job that queues every fetched URL again. Raises `control.Refused`."""
    with transaction.atomic():
        control.start(crawl)
        jobs.request(crawl.pk, "refresh")
