"""Reserving and freeing a file's disk blocks without changing its size. Only Linux has the call."""

import ctypes

_KEEP_SIZE = 1
_PUNCH_HOLE = 2
_fallocate = getattr(ctypes.CDLL(None), "fallocate64", None)


def reserve(descriptor: int, length: int) -> bool:
    """Allocates the file's first `length` bytes, so that writing them succeeds on a full disk."""
    return _call(descriptor, _KEEP_SIZE, 0, length)


def punch_hole(descriptor: int, start: int, length: int) -> bool:
    """Frees the blocks of these bytes, which then read as zeros."""
    return _call(descriptor, _KEEP_SIZE | _PUNCH_HOLE, start, length)


def _call(descriptor: int, mode: int, start: int, length: int) -> bool:
    if _fallocate is None:
        return False
    return bool(_fallocate(descriptor, mode, ctypes.c_int64(start), ctypes.c_int64(length)) == 0)
