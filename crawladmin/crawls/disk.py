"""Fetching stops while the data folder's disk is nearly full, and goes on when there is room."""

import shutil

from django.conf import settings

MIN_FREE_BYTES = 200 * 1000**2
_MIN_FREE_SHARE = 0.2  # for a disk so small that the above would be most of it


def shortage() -> str | None:
    usage = shutil.disk_usage(settings.DATA_DIR)
    needed = min(MIN_FREE_BYTES, usage.total * _MIN_FREE_SHARE)
    if usage.free >= needed:
        return None
    return (
        f"The disk is nearly full: {usage.free / 1e6:.0f} MB are free. "
        f"Crawls are paused, and go on by themselves when {needed / 1e6:.0f} MB are free."
    )
