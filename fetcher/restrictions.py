"""Why a URL and its text are not for the public. Stored, and passed about, as sums of these flags."""

from enum import IntFlag
from functools import lru_cache

from fetcher.domains import has_public_suffix, is_address
from fetcher.download import is_public


class Restriction(IntFlag):
    AUTHENTICATED = 1
    PRIVATE_ADDRESS = 2


UNRESTRICTED = Restriction(0)
# Every sum of the flags.
RESTRICTIONS = range(1 << len(Restriction))


def restriction_of(authenticated: bool, from_private_address: bool) -> int:
    return (
        authenticated * Restriction.AUTHENTICATED.value
        + from_private_address * Restriction.PRIVATE_ADDRESS.value
    )


@lru_cache(maxsize=4096)
def is_private(host: str, address: str = "") -> bool:
    """Behind a proxy, and in most archives, the address is not known. The name decides then."""
    if address or is_address(host):
        return not is_public(address or host.strip("[]"))
    return not has_public_suffix(host)


def inherited(url: str, by_links: int, by_redirects: int) -> int:
    """What a URL takes over from the pages and redirects that lead to it.

    `by_links` is the restriction of the most public way to it, and `by_redirects` that of all the redirects
    to it. A query may be a signature, so it is as private as either. A URL without one is private only if a
    private redirect leads to it and nothing public does: many a logout leads to the home page.
    """
    if not (by_links or by_redirects):
        return 0
    if "?" in url:
        return by_links | by_redirects
    return by_links if by_redirects else 0
