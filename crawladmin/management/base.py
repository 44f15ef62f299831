"""The base class of the commands, their shared arguments, and reading crawl files."""

import difflib
import getpass
import os
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import connection

from crawladmin.crawls.index_owner import NotIndexOwner
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.crawl_file import MAX_FILE_BYTES, read_crawl_file
from crawladmin.crawls.settings.fields import NameField
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.data_folder import private_files
from crawladmin.db.concurrency import OUTAGES, is_shared
from crawladmin.db.space.sqlite import current_log
from crawladmin.exchange.importing.yioop import is_crawl_ini, read_crawl_ini
from crawladmin.runtime.database.schema import prepare_database
from crawladmin.terminal import for_terminal
from crawladmin.tuning.revisions import stored_settings
from fetcher.rules.lines import InvalidLines, decode_typed


class ProductCommand(BaseCommand):
    """Prepares the database on first use, and ends without a traceback when the fault is not ours."""

    prepares_database = True
    has_shareable_output = False  # its output gets the user's usual permissions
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
            # The data folder holds sessions, the passwords of sites as typed, and pages from behind logins.
            with private_files():
                if self.prepares_database:
                    prepare_database()
            with nullcontext() if self.has_shareable_output else private_files():
                return super().execute(*args, **options)
        except OUTAGES as error:
            raise CommandError(_database_error_message(error)) from None
        except NotIndexOwner as error:
            raise CommandError(str(error)) from None
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None

    def say(self, message: str) -> None:
        """Writes to standard error, without the control characters that crawled text may hold."""
        self.stderr.write(for_terminal(message), style_func=str)


def _database_error_message(error: Exception) -> str:
    if not is_shared():
        lack_of_room = log.lack_of_room() if (log := current_log()) else None
        return lack_of_room or f"Cannot use the database: {error}"
    return (
        f"Cannot use the database “{connection.settings_dict['NAME']}”: {str(error).strip()}\n"
        "Check DATABASE_URL, that PostgreSQL is running, and that its listen_addresses and pg_hba.conf "
        "let this machine in."
    )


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


def add_crawl_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a crawl file, or a Yioop crawl.ini")
    help = "the crawl's name (default: the one in the crawl file, or the name of the .ini file)"
    parser.add_argument("--name", type=crawl_name, help=help)


def author() -> str:
    with suppress(KeyError, OSError):
        return f"{getpass.getuser()} (command line)"
    return "command line"


def crawl_name(text: str) -> str:
    try:
        return NameField().clean(text)
    except ValidationError as error:
        raise ArgumentTypeError(error.messages[0]) from None


def load_crawl_file(
    path: Path, name: str | None, say: Callable[[str], None]
) -> tuple[str, CrawlSettings, Crawl | None]:
    """Returns the crawl's name, the file's settings, and the stored crawl of that name if there is one."""
    if not os.path.lexists(path):
        raise CommandError(f"Cannot read {path}: there is no such file. {_missing_file_hint(path)}")
    text = read_text(path)
    try:
        if is_crawl_ini(path.name, text):
            name = name or _name_from_path(path)
            settings, notes = read_crawl_ini(text, stored_settings(name))
            for note in notes:
                say(f"Note: {note}")
        else:
            name, settings = read_crawl_file(text, stored_settings, name)
    except InvalidLines as invalid:
        lines = (f"{path}, line {error.number}: {error.message}" for error in invalid.errors)
        raise CommandError("\n".join(map(for_terminal, lines))) from None
    return name, settings, Crawl.objects.filter(name=name).first()


def _missing_file_hint(path: Path) -> str:
    """Helps those who gave a crawl's name, or a site's address, in place of a file."""
    if Crawl.objects.filter(name=str(path)).exists():
        export = shlex.join(["crawladmin", "export", str(path), "--format", "toml"])
        return f"For the crawl of that name, this writes one: {export} --output crawl.toml"
    return 'A crawl file needs only two lines:\n    name = "docs"\n    seeds = ["https://example.org/docs/"]'


def _name_from_path(path: Path) -> str:
    try:
        return crawl_name(path.stem)
    except ArgumentTypeError:
        raise CommandError(f"A crawl cannot be named after {path}. Give it a name with --name.") from None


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


def crawl_named(name: str) -> Crawl:
    crawls = Crawl.visible()
    if crawl := crawls.filter(name=name).first():
        return crawl
    nearest = difflib.get_close_matches(name, list(crawls.values_list("name", flat=True)), n=3, cutoff=0)
    hint = (
        f"Did you mean {' or '.join(nearest)}?" if nearest else "There are no crawls in this data folder yet."
    )
    raise CommandError(f"No crawl is named “{name}”. {hint}")
