"""Events that packages higher up listen for, in `search/apps.py`. Each is sent with `crawl_id`."""

from dataclasses import dataclass, field

from django.dispatch import Signal

# A purge has erased the content of refused pages.
pages_purged = Signal()
# Sent with `moves` too, in the frontier's transaction, once its rows are written.
pages_moved = Signal()


@dataclass(slots=True)
class PageMoves:
    left: list[str] = field(default_factory=list)  # URLs that now redirect, or are duplicates
    returned: list[str] = field(default_factory=list)  # URLs that redirected, and are pages again
    replaced: list[tuple[str, str]] = field(default_factory=list)  # a page, and its former duplicate
    entered: dict[str, bytes] = field(default_factory=dict)  # indexed pages, with their fingerprints
