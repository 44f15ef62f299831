"""Crawladmin as a user runs it: real commands on a fresh data folder."""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from benchmarks.harness.processes import ROOT, Running, Usage, scratch_folder
from benchmarks.harness.report import Failed, expect_exactly
from benchmarks.webs.web import COMMON_WORD, Web

NAME = "benchmark"
UNINDEXED = (
    "SELECT 1 FROM crawls_crawl c WHERE (SELECT MAX(id) FROM crawls_changelogentry WHERE crawl_id = c.id) > "
    "COALESCE((SELECT position FROM crawls_changelogcursor WHERE crawl_id = c.id AND reader = 'indexer'), 0)"
)


def crawl_file_text(seeds: Sequence[str], **options: object) -> str:
    """The default scope keeps the crawl to the seeds' hosts."""
    values = {"name": NAME, "seeds": "\n".join(seeds), "private_networks": ["127.0.0.0/8"]}
    return tomlkit.dumps(values | options)


class Product:
    def __init__(self, folder: Path) -> None:
        self.data = folder / "data"
        self.database = self.data / "crawladmin.sqlite3"
        self.search_folder = self.data / "search" / "1"
        self.crawl_file = folder / "crawl.toml"
        self._folder = folder
        self._exported = folder / "export.jsonl"

    def configure(self, seeds: Sequence[str], **options: object) -> None:
        self.crawl_file.write_text(crawl_file_text(seeds, **options))

    def launch(self, *arguments: object) -> Running:
        command = [sys.executable, ROOT / "manage.py", *arguments]
        return Running(command, {"CRAWLADMIN_DATA_DIR": str(self.data)})

    def run(self, *arguments: object) -> Usage:
        with self.launch(*arguments) as running:
            return running.wait()

    def crawl(self, *arguments: object) -> Usage:
        return self.run("crawl", self.crawl_file, *arguments)

    def execute(self, code: str) -> str:
        """For what only a screen offers. The code sees the models, and the stored crawl as `crawl`."""
        with self.launch("shell", "-c", f"crawl = Crawl.objects.get(name={NAME!r}); {code}") as running:
            running.wait()
            return running.output()

    def resume(self) -> None:
        """Marks the crawl as running, for the next `start` to fetch."""
        self.execute("from crawladmin.crawls import control; control.start(crawl)")

    @contextmanager
    def started(self) -> Iterator[tuple[Running, str]]:
        """`start`, and the address of its web UI."""
        with self.launch("start", "--port", 0) as running:
            running.wait_until(lambda: "running at" in running.output())
            yield running, re.findall(r"running at (http://\S+)/", running.output())[0]
            running.stop()

    def export(self, *arguments: object) -> Usage:
        return self.run("export", NAME, "--output", self._exported, *arguments)

    def exported_rows(self) -> Iterator[dict[str, Any]]:
        with self._exported.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)

    def search(self, queries: Sequence[str], limit: int = 10) -> list[dict[str, Any]]:
        # `search` would make up for unfinished indexing by itself, and so hide it from the timed command.
        is_behind = self.rows(UNINDEXED)
        if is_behind or not (self.search_folder / "pages" / "meta.json").exists():
            raise Failed("The crawl ended before its pages were in the index.")
        file = self._folder / "queries.txt"
        file.write_text("\n".join(queries))
        with self.launch("search", NAME, "--queries", file, "--json", "--limit", limit) as running:
            running.wait()
            return [json.loads(line) for line in running.output().split("\n") if line.startswith("{")]

    def expect_indexed(self, web: Web) -> None:
        self.export()
        self.expect_exported(web)
        self.expect_searchable(web)

    def expect_exported(self, web: Web) -> None:
        expect_exactly("Pages indexed", (row["url"] for row in self.exported_rows()), web.urls())

    def expect_searchable(self, web: Web) -> None:
        self.expect_found(web.sample_queries())
        total = self.search([COMMON_WORD])[0]["total"]
        if total != web.live_pages:
            raise Failed(f"Search finds {total:,} pages, not {web.live_pages:,}.")

    def expect_found(self, queries: Mapping[str, str], limit: int = 10) -> None:
        """Each URL must be among the results for its query."""
        answers = self.search(list(queries.values()), limit)
        pairs = zip(queries, answers, strict=True)
        found = (url for url, answer in pairs if any(hit["url"] == url for hit in answer["results"]))
        expect_exactly("Pages found by search", found, queries.keys())

    def rows(self, query: str) -> list[Any]:
        """For watching a crawl without the cost of a command. Empty until the tables exist."""
        address = f"file:{self.database}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=20)) as database:
                return database.execute(query).fetchall()
        except sqlite3.OperationalError as error:
            if "no such table" in str(error) or "unable to open" in str(error):
                return []
            raise

    def tally(self) -> dict[str, int]:
        return dict(self.rows("SELECT name, count FROM crawls_tally WHERE crawl_id = 1 AND host = ''"))


@contextmanager
def fresh_product() -> Iterator[Product]:
    with scratch_folder() as folder:
        yield Product(folder)
