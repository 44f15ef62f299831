"""The WARC field in which an export says whether a response is private."""

from fetcher.rules.restrictions import UNRESTRICTED, Restriction

RESTRICTION_FIELD = "Crawladmin-Restriction"
_NONE = "none"
_WORDS = {"login": Restriction.AUTHENTICATED, "private-address": Restriction.PRIVATE_ADDRESS}


def write_restriction(restriction: int) -> str:
    return ", ".join(word for word, flag in _WORDS.items() if flag & restriction) or _NONE


def read_restriction(value: str) -> int:
    """A word that this version does not know restricts in every way."""
    restriction = UNRESTRICTED
    for word in {each.strip() for each in value.lower().split(",")} - {_NONE}:
        restriction |= _WORDS.get(word, ~UNRESTRICTED)
    return restriction.value
