"""Fetching stops while the data folder's disk is nearly full, and goes on when there is room."""

import shutil
from pathlib import Path

from django.conf import settings

MIN_FREE_BYTES = 200 * 1000**2
MIN_FREE_SHARE = 0.2  # for a disk so small that the above would be most of it


def spare_bytes(folder: Path) -> int:
    """Returns how much may be written before fetching stops. It is negative once it has."""
    usage = shutil.disk_usage(folder)
    return usage.free - _needed(usage.total)


def shortage() -> str | None:
    usage = shutil.disk_usage(settings.DATA_DIR)
    if usage.free >= (needed := _needed(usage.total)):
        return None
    return (
        f"The disk is nearly full: {usage.free / 1e6:.0f} MB are free. "
        f"Crawls are paused, and go on by themselves when {needed / 1e6:.0f} MB are free."
    )


def _needed(total: int) -> int:
    return int(min(MIN_FREE_BYTES, total * MIN_FREE_SHARE))
