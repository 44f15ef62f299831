"""Which host names belong together."""

import ipaddress
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_suffixes = cache(PublicSuffixList)


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def is_address(host: str) -> bool:
    if not (host[-1].isdigit() or host[-1] == "]"):
        return False
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True


@lru_cache(maxsize=50_000)
def site_of(host: str) -> str:
    """The domain that one owner registered: example.co.uk for www.example.co.uk."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host
