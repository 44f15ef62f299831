"""The headers that make a revisit conditional."""

import re

from fetcher.download import Response

NOT_MODIFIED = 304
_ASKED_WITH = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_SENDABLE = re.compile(r"[!-~][ -~]{0,255}")


def conditions_from(answer: Response) -> str:
    """As they are stored: "Name: value" lines."""
    values = {
        _ASKED_WITH[key]: value for name, value in answer.headers if (key := name.lower()) in _ASKED_WITH
    }
    return "\n".join([f"{name}: {value}" for name, value in values.items() if _SENDABLE.fullmatch(value)])


def headers_of(conditions: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition(": ") for line in conditions.splitlines())}
