"""One HTTP request, with the address guard, the deadline and the size limit."""

from fetcher.download.addresses import AddressGuard, is_public
from fetcher.download.downloader import Downloader
from fetcher.download.messages import Access, Failure, FailureKind, Request, Response

__all__ = [
    "Access",
    "AddressGuard",
    "Downloader",
    "Failure",
    "FailureKind",
    "Request",
    "Response",
    "is_public",
]
