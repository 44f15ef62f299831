import os
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawladmin.db.scratch import replacing
from crawladmin.exchange import export
from crawladmin.management.base import ProductCommand, crawl_named


class Command(ProductCommand):
    help = "Streams a crawl's indexed pages, its known URLs or its crawl file."
    has_shareable_output = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the crawl's name")
        parser.add_argument("--format", choices=export.FORMATS, default="jsonl", help="default: jsonl")
        parser.add_argument(
            "--urls", action="store_true", help="every known URL, with its outcome and reason"
        )
        help = "default: standard output; a WARC file whose name ends in .gz is compressed"
        parser.add_argument("--output", type=Path, metavar="FILE", help=help)

    def handle(self, *, name: str, format: str, urls: bool, output: Path | None, **options: Any) -> None:
        if urls and format not in export.TABLE_FORMATS:
            raise CommandError(f"--urls goes with --format {' or '.join(export.TABLE_FORMATS)}.")
        gzip_warc = output is not None and output.suffix == ".gz"
        chunks = export.stream(crawl_named(name), format, every_url=urls, gzip_warc=gzip_warc)
        if output is None:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
            return
        try:
            with _destination(output) as path, path.open("wb") as file:
                file.writelines(chunks)
        except OSError as error:
            raise CommandError(f"Cannot write {output}: {error.strerror}.") from None


@contextmanager
def _destination(output: Path) -> Iterator[Path]:
    """A file is replaced only by a whole export. A pipe, a device or the like is written to directly."""
    target = Path(os.path.realpath(output))
    is_ordinary = target.is_file() and os.access(target, os.W_OK) and not target.is_mount()
    if not os.access(target.parent, os.W_OK) or (output.exists() and not is_ordinary):
        yield output
        return
    with replacing(target) as draft:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
