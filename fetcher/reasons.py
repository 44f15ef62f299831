"""Why a URL has its outcome: a code and its values, and the English for each code."""

import json
from dataclasses import dataclass
from enum import StrEnum, unique
from functools import cached_property, lru_cache
from typing import Any


@unique
class Code(StrEnum):
    """Call one with its values to make a Reason. The names are stored, so only the English may change."""

    TEXT = "{}"  # a sentence that an earlier version stored, or a code that this one does not know
    # The rules refuse the URL.
    BLOCKLIST = "on the installation’s blocklist: {}"
    DISALLOWED = "disallowed by {}"
    OUTSIDE_FOLDERS = "outside the seeds’ folders and the allowed sites"
    OUTSIDE_SEEDS = "outside the seeds’ hosts and the allowed sites"
    OUTSIDE_DOMAINS = "outside the seeds’ domains and the allowed sites"
    OUTSIDE_ALLOWED = "no line of the allowed sites matches it"
    PRIVATE_HOST = "{} is a private address"
    PRIVATE_ADDRESS = "{0} resolves to {1}, and {1} is a private address"
    UNLINKED = "no followed page links to it any more"
    LONG_URL = "the URL is longer than {} characters"
    QUERY = "it has a query string, and skip_query_urls is on"
    FILE_TYPE = "{} is not among the file types"  # a format, a media type or an extension
    MAX_DEPTH = "depth {} is past max_depth = {}"
    MIRROR = "its host is a mirror; the original is {}"
    TRAP = "{}, under {}"  # its kind, and its pattern
    TURNED_AWAY = "the site turns the crawler away: {}"
    ROBOTS_REDIRECT = "its robots.txt redirects to {}"
    ROBOTS_LINE = "robots.txt says {}"
    MAX_PAGES = "the crawl reached max_pages = {}"
    MAX_HOST_PAGES = "its host reached max_pages_per_host = {}"
    HOST_GONE = "its host has been in trouble since {}: {}"
    # The kinds of trap.
    LONG_HOST = "a host name of more than {} labels"
    DEEP_PATH = "a path more than {} folders deep"
    REPEATING_PATH = "a path that repeats itself"
    GROWING_QUERY = "a query string that keeps growing"
    FAR_CALENDAR = "a calendar more than {} years ahead"
    EMPTY_CALENDAR = "an empty calendar"
    FACETS = "combinations of filters"
    SUBDOMAINS = "endless subdomains"
    COPIES = "one page under endless addresses"
    EMPTY_PAGES = "endless empty pages"
    ONLY_DATES = "pages that differ only in their dates"
    ONLY_NUMBERS = "pages that differ only in their numbers"
    # The fetch brought no page.
    DOWNLOAD = "{1}"  # the kind of failure, and the downloader's message
    HTTP_STATUS = "HTTP {}"
    BAD_REDIRECT = "HTTP {}, but not to an http or https address"
    REDIRECT_LOOP = "its redirects go round in a loop"
    MAX_REDIRECTS = "more than {} redirects in a row"
    TEMPORARY_REDIRECT = "a temporary redirect to {}"
    ERROR_PAGE = "an error page, sent as if it were the page"
    NOT_STORED = "it could not be stored"
    # The body could not be parsed.
    UNKNOWN_FORMAT = "not a page, document, sitemap or feed that can be read ({})"
    BINARY = "binary data, though served as text"
    UNREADABLE = "cannot be read as {}: {}"
    DAMAGED_GZIP = "the gzip file is damaged or cut off"
    LARGE_GZIP = "the gzip file unpacks to more than {} MB"
    DAMAGED_ZIP = "the file is damaged, cut off or locked with a password"
    LARGE_ZIP = "the file unpacks to more than {} MB"
    DAMAGED_PDF = "the PDF is damaged"
    LOCKED_PDF = "the PDF needs a password"
    LOCKED_BOOK = "the book is locked with DRM"
    PARSER_TIME = "reading it took more than {} s"
    PARSER_MEMORY = "reading it took too much memory"
    PARSER_CRASH = "reading it crashed the parser"
    PARSER_ERROR = "it could not be read ({})"
    # The page is stored, but kept out of the index.
    LISTING = "a {}, read for its links"
    NO_CONTENT = "the answer has no content"
    WORD_RULE = "word filter rule {}"
    HEADER_NOINDEX = "its X-Robots-Tag header says noindex"
    META_NOINDEX = "its robots meta tag says noindex"
    FRAME = "a frame, whose text counts as part of its parent page"
    NEEDS_JAVASCRIPT = "the page is empty without JavaScript"

    @lru_cache(maxsize=1024)  # most refused links share a few reasons, which are then encoded once
    def __call__(self, *values: str | int | Reason) -> Reason:
        return Reason(self, tuple(each if isinstance(each, Reason) else str(each) for each in values))


@dataclass(frozen=True)
class Reason:
    """`str()` gives its English, and `stored` what a database column holds."""

    code: Code
    values: tuple[str | Reason, ...]

    def __str__(self) -> str:
        return self.code.format(*self.values)

    @cached_property
    def stored(self) -> str:
        """A JSON list, as in `["DISALLOWED","example.org/ads/"]`. Equal reasons give equal strings."""
        parts = (
            each.stored if isinstance(each, Reason) else json.dumps(each, ensure_ascii=False)
            for each in (self.code.name, *self.values)
        )
        return f"[{','.join(parts)}]"


@lru_cache(maxsize=1024)
def load_reason(stored: str) -> Reason:
    is_coded = stored.startswith('["') and stored.endswith("]")
    return _from_list(*json.loads(stored)) if is_coded else Code.TEXT(stored)


def in_english(stored: str) -> str:
    return str(load_reason(stored))


def _from_list(name: str, *items: Any) -> Reason:
    values = [_from_list(*item) if isinstance(item, list) else item for item in items]
    if name in Code.__members__:
        return Code[name](*values)
    return Code.TEXT(": ".join([name.lower().replace("_", " "), *map(str, values)]))
