"""What a long job costs others: a user of the screens, and a worker that wants to write."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from typing import Self

from benchmarks.harness.processes import Running
from benchmarks.harness.product import Product
from benchmarks.harness.screens import Screens

_PAUSE_SECONDS = 0.5


class Bystander:
    def __init__(self, product: Product, running: Running, screens: Screens) -> None:
        self._product, self._running, self._screens = product, running, screens
        self._done = Event()
        self.longest_screen = self.longest_write = 0.0
        self.largest_process = 0

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(1)
        self._watching = self._pool.submit(self._watch)
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._watching.result()
        self._pool.shutdown()

    def _watch(self) -> None:
        with closing(sqlite3.connect(self._product.database, timeout=600, isolation_level=None)) as database:
            while not self._done.wait(_PAUSE_SECONDS):
                started = time.perf_counter()
                self._screens.get("/")
                shown = time.perf_counter()
                database.executescript("BEGIN IMMEDIATE; COMMIT")
                self.longest_screen = max(self.longest_screen, shown - started)
                self.longest_write = max(self.longest_write, time.perf_counter() - shown)
                self.largest_process = max(self.largest_process, self._running.largest_process_bytes())
