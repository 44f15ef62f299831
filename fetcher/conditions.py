"""The headers that make a revisit conditional."""

import re

from fetcher.download import Response

NOT_MODIFIED = 304
_ASKED_WITH = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_SENDABLE = re.compile(r"[!-~][ -~]{0,255}")


def conditions_from(answer: Response) -> str:
    """As they are stored: "Name: value" lines."""
    values = ((condition, answer.header(name)) for name, condition in _ASKED_WITH.items())
    return "\n".join(f"{condition}: {value}" for condition, value in values if _SENDABLE.fullmatch(value))


def headers_of(conditions: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition(": ") for line in conditions.splitlines())}
