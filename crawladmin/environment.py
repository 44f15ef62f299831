"""Environment variables that can be mistyped. An empty one counts as unset."""

import math
import os
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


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
