from django.db.models import QuerySet
from django.http import Http404

from crawladmin.crawls.models import Crawl


def visible_crawls() -> QuerySet[Crawl]:
    return Crawl.objects.exclude(state=Crawl.State.DELETING)


def crawl_or_404(crawl_id: int) -> Crawl:
    if crawl := visible_crawls().filter(pk=crawl_id).first():
        return crawl
    raise Http404("There is no such crawl. It may have been deleted.")
