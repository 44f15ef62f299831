"""The operator's say on a result: hidden, or with another title or description."""

from django.db import transaction

from crawladmin.crawls import sql
from crawladmin.crawls.models import IndexChange, Url
from crawladmin.search.models import Correction
from crawladmin.search.schema import key_of


def correct(url: Url, *, hidden: bool, title: str, description: str) -> None:
    """It shows at once. The new words can be searched for as soon as the indexer has seen them."""
    values = {"hidden": hidden, "title": title, "description": description}
    with transaction.atomic():
        if any(values.values()):
            Correction.objects.update_or_create(crawl_id=url.crawl_id, url=url.url, defaults=values)
        else:
            Correction.objects.filter(crawl_id=url.crawl_id, url=url.url).delete()
        IndexChange.objects.create(crawl_id=url.crawl_id, url=url)


def hidden_keys(crawl_id: int) -> list[int]:
    found = sql.rows("SELECT url FROM search_correction WHERE crawl_id = %s AND hidden", crawl_id)
    return [key_of(url) for (url,) in found]
