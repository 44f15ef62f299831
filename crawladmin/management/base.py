"""What the product's commands share."""

import difflib
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from crawladmin.crawls.export import for_terminal
from crawladmin.crawls.locks import file_lock
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.crawl_file import MAX_FILE_BYTES, read_crawl_file
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS
from fetcher.lines import InvalidLines, decode_typed


class ProductCommand(BaseCommand):
    """Prepares the database on first use, and ends without a traceback when the fault is not ours."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            prepare_database()
            return super().execute(*args, **options)
        except OperationalError as error:
            raise CommandError(f"Cannot use the database: {error}") from None
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except KeyboardInterrupt:
            raise SystemExit(130) from None

    def say(self, message: str) -> None:
        """To standard error. Crawled text in it cannot drive the terminal."""
        self.stderr.write(for_terminal(message), style_func=str)


def bounded(kind: Callable[[str], float], least: float, most: float = 1e9) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise ArgumentTypeError(f"must be from {least:,.0f} to {most:,.0f}")
        return value

    return number


def add_workers_argument(parser: ArgumentParser) -> None:
    default = min(os.cpu_count() or 1, 8)
    help = "how many shifts fetch at once (default: one for each core, up to 8)"
    parser.add_argument("--workers", type=bounded(int, 1, 64), default=default, metavar="N", help=help)


def load_crawl_file(path: Path) -> tuple[str, CrawlSettings, Crawl | None]:
    """The file's name and settings, and the stored crawl of that name if there is one."""

    def stored_settings(name: str) -> CrawlSettings:
        crawl = Crawl.objects.filter(name=name).first()
        return settings_of(crawl) if crawl else DEFAULTS

    try:
        name, settings = read_crawl_file(read_text(path), stored_settings)
    except InvalidLines as invalid:
        lines = (f"{path}, line {error.number}: {error.message}" for error in invalid.errors)
        raise CommandError("\n".join(map(for_terminal, lines))) from None
    return name, settings, Crawl.objects.filter(name=name).first()


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CommandError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
        return decode_typed(data)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except InvalidLines as invalid:
        raise CommandError(f"{path}, {invalid}") from None


def prepare_database() -> None:
    with file_lock("migrate", wait=True):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def crawl_named(name: str) -> Crawl:
    crawls = Crawl.objects.exclude(state=Crawl.State.DELETING)
    if crawl := crawls.filter(name=name).first():
        return crawl
    nearest = difflib.get_close_matches(name, list(crawls.values_list("name", flat=True)), n=3, cutoff=0)
    hint = (
        f"Did you mean {' or '.join(nearest)}?" if nearest else "There are no crawls in this data folder yet."
    )
    raise CommandError(f"No crawl is named “{name}”. {hint}")
