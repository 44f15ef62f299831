"""Events that packages higher up listen for. Each is sent with `crawl_id`."""

from django.dispatch import Signal

# A purge has erased the content of refused pages.
pages_purged = Signal()
