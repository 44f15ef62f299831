import zlib

from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import control
from crawladmin.crawls.models import Change, ChangeLogEntry, RevisitSchedule
from tests.support.web import Reply, html, prose


class Keeper:
    """Does for the `crawler` fixture what a supervisor and an operator do for a crawl that stays fresh."""

    def __init__(self, crawler, web):
        self.crawler, self.web = crawler, web

    def after(self, seconds):
        """Runs what is due so much later, and gives the requests that it made."""
        self.crawler.skip(seconds)
        return self._run(lambda crawl: (control.start(crawl), request_due_jobs(crawl)))

    def refresh(self):
        return self._run(refresh_now)

    def tagged(self, url, text="", links=()):
        """Adds a page that has an ETag and honours it."""
        body = html(f"{text} {prose(url)}", links, url)
        tag = f'"{zlib.crc32(body.encode())}"'
        same, whole = Reply(status=304), Reply(body, headers={"ETag": tag})
        self.web[url] = lambda request: same if request.headers.get("If-None-Match") == tag else whole
        return url

    def schedule(self, url):
        return RevisitSchedule.objects.get(url__url=url)

    def changes(self):
        return dict(Change.objects.values_list("url__url", "kind"))

    def reindexed(self):
        return set(ChangeLogEntry.objects.values_list("url__url", flat=True))

    def _run(self, begin):
        self.web.log.clear()
        ChangeLogEntry.objects.all().delete()
        self.crawler.crawl.refresh_from_db()
        begin(self.crawler.crawl)
        self.crawler.run()
        return self.web.requested()
