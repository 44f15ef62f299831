"""Reads stored JSON objects in a way that lets their fields grow.

A stored field is known by its name. A field whose meaning changes takes a new name, or a data migration.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

_signature = cache(inspect.signature)


def from_stored[T](record: Callable[..., T], values: Mapping[str, Any]) -> T:
    """Builds a dataclass or named tuple. An unknown key is ignored, and a missing one takes its default."""
    known = _signature(record).parameters
    return record(**{name: value for name, value in values.items() if name in known})
