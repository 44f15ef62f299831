"""An external distribution sort of links by target, so that memory holds one range of targets at a time."""

import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from crawladmin.search.links.graph import Array

PAGES_PER_PARTITION = 10_000


class DiskPartitions:
    """Nodes are in the order of a hash, so equal ranges of them get about equal numbers of links."""

    def __init__(self, folder: Path, name: str, nodes: int, pages: int) -> None:
        count = max(-(-pages // PAGES_PER_PARTITION), 1)
        self._paths = [folder / f"{name}-{number}.partition" for number in range(count)]
        self._nodes_per_partition = nodes // count + 1

    def add(self, targets: Array, *columns: Array) -> None:
        partitions = (targets // self._nodes_per_partition).astype(np.uint16)
        order = np.argsort(partitions, kind="stable")
        ends = np.cumsum(np.bincount(partitions, minlength=len(self._paths)))
        for path, rows in zip(self._paths, np.split(order, ends[:-1]), strict=True):
            with path.open("ab") as file:
                pickle.dump([column[rows] for column in (targets, *columns)], file)

    def drain(self) -> Iterator[list[Array]]:
        """Yields each partition's targets and other columns, in the order of the ranges, and deletes it."""
        for path in filter(Path.exists, self._paths):
            parts = []
            with path.open("rb") as file:
                while file.peek(1):
                    parts.append(pickle.load(file))
            path.unlink()
            yield [np.concatenate(column) for column in zip(*parts, strict=True)]


def pairs(high: Array, low: Array) -> Array:
    """Packs each pair into one number, which sorts by `high`."""
    return high.astype(np.int64) << 32 | low


def rank_in_group(groups: Array) -> Array:
    """Returns, for each item, how many items of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ordered, positions = groups[order], np.arange(len(groups))
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(groups)]
    result = np.empty_like(positions)
    result[order] = positions - np.maximum.accumulate(np.where(is_first, positions, 0))
    return result
