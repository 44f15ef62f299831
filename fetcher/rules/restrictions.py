"""Flags that keep a URL and its text from the public, and how links and redirects pass them on."""

import re
from enum import IntFlag
from functools import lru_cache

from fetcher import urls
from fetcher.domains import has_public_suffix, is_address
from fetcher.download import is_public


class Restriction(IntFlag):
    AUTHENTICATED = 1
    PRIVATE_ADDRESS = 2


UNRESTRICTED = Restriction(0)
# Every sum of the flags.
RESTRICTIONS = range(1 << len(Restriction))
# Added to a restriction that a URL inherits, this makes it hold whatever the URL looks like.
BINDING = len(RESTRICTIONS)
LINK_RESTRICTIONS = range(2 * BINDING)
_TOKEN = re.compile(r"(?=[a-z\d]{16})[a-z]*+\d|[a-f\d]{8}(?:-[a-f\d]{4}){3}", re.IGNORECASE)


def restriction_of(authenticated: bool, from_private_address: bool) -> int:
    return (
        authenticated * Restriction.AUTHENTICATED.value
        + from_private_address * Restriction.PRIVATE_ADDRESS.value
    )


@lru_cache(maxsize=4096)
def is_private(host: str, address: str = "") -> bool:
    """Decides by the address, or by the name where that is unknown: behind a proxy, and in archives."""
    if address or is_address(host):
        return not is_public(address or host.strip("[]"))
    return not has_public_suffix(host)


def inherited(url: str, by_links: int, by_redirects: int) -> int:
    """Returns the restriction that a URL inherits from the pages and redirects that lead to it.

    `by_links` is the restriction of the most public way to it, and `by_redirects` that of all the redirects
    to it. A query may be a signature, so it is as private as either. A URL without one is public if
    anything public leads to it: many a logout leads to the home page. It is also public if it is a plain
    link of a private page, since an intranet may well list public sites.
    """
    if not (by_links or by_redirects):
        return 0
    if "?" in url or by_redirects & BINDING:
        return (by_links | by_redirects) & ~BINDING
    may_be_secret = (by_links & BINDING and urls.split(url).target != "/") or _TOKEN.search(url)
    return by_links & ~BINDING if by_redirects or may_be_secret else 0


def passed_on(restriction: int, own: int) -> int:
    """Returns the restriction for a page's links. It is binding if only a secret URL guards the page."""
    return restriction | BINDING if restriction and not own else restriction
