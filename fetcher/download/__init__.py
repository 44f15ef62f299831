"""One HTTP request, with the address guard, the deadline and the size limit.

`downloader` has the protocol. `client` implements it with requests, and `replay` with a WARC file's records.
"""

from fetcher.download.addresses import AddressGuard, is_public
from fetcher.download.client import HttpDownloader
from fetcher.download.downloader import Access, Downloader, Failure, FailureKind, Request, Response

__all__ = [
    "Access",
    "AddressGuard",
    "Downloader",
    "Failure",
    "FailureKind",
    "HttpDownloader",
    "Request",
    "Response",
    "is_public",
]
