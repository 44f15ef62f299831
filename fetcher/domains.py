"""Groups host names by registered domain, using the Public Suffix List."""

import ipaddress
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_suffixes = cache(PublicSuffixList)
# Reserved to stand for public sites in tests and examples, as the demo's do (RFC 2606).
_STAND_INS = (".test", ".example")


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


def has_public_suffix(name: str) -> bool:
    """Whether the name can be one on the internet. The list has home.arpa, which is for home networks."""
    if "." not in name or f".{name}".endswith(".home.arpa"):
        return False
    return name.endswith(_STAND_INS) or _suffixes().publicsuffix(name, accept_unknown=False) is not None


@lru_cache(maxsize=50_000)
def site_of(host: str) -> str:
    """Returns the registered domain: example.co.uk for www.example.co.uk."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host
