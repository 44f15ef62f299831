"""Which crawl public search serves. Only an administrator's choice, or deleting that crawl, changes it."""

from django.db import transaction

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl
from crawladmin.search.models import PublicSearch


def publish(crawl: Crawl) -> None:
    PublicSearch.objects.update_or_create(pk=1, defaults={"crawl": crawl, "enabled": True})


def turn_off() -> None:
    PublicSearch.objects.update(enabled=False)


@transaction.atomic
def delete_crawl(crawl: Crawl) -> str:
    """Returns a warning if that turned public search off."""
    was_public = PublicSearch.served_crawl_id() == crawl.pk
    PublicSearch.objects.filter(crawl=crawl).update(crawl=None, enabled=False, includes_authenticated=False)
    control.delete(crawl)
    return f"Public search served {crawl.name}, and is now off." if was_public else ""
