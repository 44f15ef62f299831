"""Finds the unused pages in an SQLite file. "The Freelist" in SQLite's file format describes them.

Trunk pages form a chain, and each lists leaf pages. A leaf holds nothing, and SQLite never reads it.
"""

import os
import struct
from collections.abc import Iterator

_FIRST_TRUNK_AT = 32


class Freelist:
    """The file must be up to date with its log, and must not change while this is in use."""

    def __init__(self, descriptor: int, page_bytes: int) -> None:
        self._descriptor = descriptor
        self._page_bytes = page_bytes

    def trunks(self, free_pages: int) -> list[int]:
        """Returns the trunk pages, checked against SQLite's own count of free pages."""
        found, counted = [], 0
        (trunk,) = self._numbers(_FIRST_TRUNK_AT, 1)
        while trunk and counted < free_pages:
            found.append(trunk)
            trunk, leaves = self._numbers(self._start_of(trunk), 2)
            counted += 1 + leaves
        if trunk or counted != free_pages:
            raise ValueError("the database's list of free pages is damaged")
        return found

    def unused_ranges(self, trunk: int) -> Iterator[tuple[int, int]]:
        """Yields the start and length, in bytes, of each run of the trunk's leaves."""
        _, count = self._numbers(self._start_of(trunk), 2)
        leaves = sorted(self._numbers(self._start_of(trunk) + 8, count))
        first = 0
        for after in range(1, count + 1):
            if after == count or leaves[after] != leaves[after - 1] + 1:
                yield self._start_of(leaves[first]), (after - first) * self._page_bytes
                first = after

    def _start_of(self, page: int) -> int:
        return (page - 1) * self._page_bytes

    def _numbers(self, start: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f">{count}I", os.pread(self._descriptor, 4 * count, start))
