"""Two Scrapy spiders that write each page's text as JSON Lines: spiders.py plain|tuned OUTPUT SEED..."""

import json
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import can_ada
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response, TextResponse
from scrapy.linkextractors import LinkExtractor
from selectolax.lexbor import LexborHTMLParser

# From "Broad Crawls" in Scrapy's documentation.
BROAD_CRAWL: dict[str, Any] = {
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "CONCURRENT_REQUESTS": 100,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_DISK_QUEUE": "scrapy.squeues.PickleFifoDiskQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    # The advice to shorten DOWNLOAD_TIMEOUT is left out: with the CPU saturated it only loses pages.
}
COMMON = {"ROBOTSTXT_OBEY": True, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
_NEEDLESS_DOWNLOADER_MIDDLEWARE = (
    "offsite.OffsiteMiddleware",
    "uriuserinfo.UriUserInfoMiddleware",
    "httpauth.HttpAuthMiddleware",
    "jsonvalidation.JsonValidationMiddleware",
    "redirect.MetaRefreshMiddleware",
    "httpproxy.HttpProxyMiddleware",
    "stats.DownloaderStats",
)
TUNED: dict[str, Any] = {
    # Asking which host is least busy costs more than it gains when all answer at once.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "DEPTH_PRIORITY": 0,
    "LOG_LEVEL": "WARNING",
    "MEMUSAGE_ENABLED": False,
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES": {
        f"scrapy.downloadermiddlewares.{name}": None for name in _NEEDLESS_DOWNLOADER_MIDDLEWARE
    },
}


class PlainSpider(Spider):
    """As the documentation writes one."""

    name = "plain"
    links = LinkExtractor()

    async def start(self) -> AsyncIterator[Request]:
        # The default would let each seed past the duplicate filter, to be fetched twice.
        for url in self.start_urls:
            yield Request(url)

    def parse(self, response: Response, **_: Any) -> Iterator[Request | dict[str, Any]]:
        assert isinstance(response, TextResponse)
        text = " ".join(response.xpath("//body//text()[not(parent::script or parent::style)]").getall())
        yield {"url": response.url, "title": response.css("title::text").get(), "text": text}
        for link in self.links.extract_links(response):
            yield Request(link.url.partition("#")[0])


class TunedSpider(Spider):
    """Builds a request only for a new URL, and writes past the item pipeline."""

    name = "tuned"

    def __init__(self, output: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._seen = set(self.start_urls)
        self._roots = tuple(self.start_urls)
        self._output = Path(output).open("w", encoding="utf-8")  # noqa: SIM115

    def parse(self, response: Response, **_: Any) -> Iterator[Request]:
        tree = LexborHTMLParser(response.text)
        hrefs = {(node.attrs.get("href") or "").partition("#")[0] for node in tree.css("a[href]")}
        tree.strip_tags(["script", "style"])
        title = tree.css_first("title")
        text = tree.body.text(separator=" ") if tree.body else ""
        row = {"url": response.url, "title": title.text() if title else "", "text": text}
        self._output.write(f"{json.dumps(row)}\n")
        base = can_ada.parse(response.url)
        for url in {str(base + href) for href in hrefs} - self._seen:
            self._seen.add(url)
            if url.startswith(self._roots):
                yield Request(url)

    def closed(self, reason: str) -> None:
        self._output.close()


def main(kind: str, output: str, seeds: list[str]) -> None:
    if kind == "tuned":
        process = AsyncCrawlerProcess(BROAD_CRAWL | COMMON | TUNED)
        process.crawl(TunedSpider, start_urls=seeds, output=output)
    else:
        process = AsyncCrawlerProcess(BROAD_CRAWL | COMMON | {"FEEDS": {output: {"format": "jsonlines"}}})
        hosts = [urlsplit(seed).hostname for seed in seeds]
        process.crawl(PlainSpider, start_urls=seeds, allowed_domains=hosts)
    process.start()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
