"""Environment variables that can be mistyped. An empty one counts as unset."""

import math
import os
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import can_ada


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def seconds(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise SystemExit(f"{name} must be a number of seconds above 0, such as {default:g}.")
    return value


def time_zone(name: str) -> str:
    try:
        return ZoneInfo(text(name, "UTC")).key
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise SystemExit(f"{name} must name a time zone, such as America/Toronto or UTC.") from None


def origin_of(typed: str) -> str:
    """Returns a reverse proxy's https address as a browser's Origin header spells it, or "" if unset."""
    if not (typed := typed.strip()):
        return ""
    address = typed if "://" in typed else f"https://{typed}"
    url = can_ada.parse(address) if can_ada.can_parse(address) else None
    if url is None or url.protocol != "https:" or url.pathname != "/" or url.search or url.username:
        raise SystemExit(
            "CRAWLADMIN_PUBLIC_URL must be an https address with no path, such as https://crawl.example.org."
        )
    return url.origin


def host_of(origin: str) -> str:
    """Returns the origin's host as ALLOWED_HOSTS spells it."""
    host = urlsplit(origin).hostname or ""
    return f"[{host}]" if ":" in host else host
