"""Bytes that one thread has handed on, and another has yet to deal with."""

import threading


class Backlog:
    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._bytes = 0
        self._changed = threading.Condition()

    @property
    def is_full(self) -> bool:
        return self._bytes >= self._limit

    def add(self, size: int) -> None:
        """Waits while it is full. Any size fits once it is not, so nothing waits for ever."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_full)
            self._bytes += size
            if not self.is_full:
                self._changed.notify()

    def remove(self, size: int) -> None:
        with self._changed:
            self._bytes -= size
            if not self.is_full:
                self._changed.notify()

    def set_limit(self, limit: float) -> None:
        with self._changed:
            self._limit = limit
            self._changed.notify_all()
