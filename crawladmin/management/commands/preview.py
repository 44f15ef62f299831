import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from crawladmin.management.base import ProductCommand, add_crawl_file_arguments, crawl_named, load_crawl_file
from crawladmin.terminal import for_terminal, json_line
from crawladmin.tuning.output import summary_as_text
from crawladmin.tuning.preview import exact_preview


class Command(ProductCommand):
    help = "Shows what FILE would change in the stored crawl of that name. Changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_crawl_file_arguments(parser)
        parser.add_argument("--json", action="store_true", help="one line of JSON")

    def handle(self, *, file: Path, json: bool, **options: Any) -> None:
        name, settings, _ = load_crawl_file(file, options["name"], self.say)
        job, steps = exact_preview(crawl_named(name), settings)
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
            task = bar.add_task("Judging")
            for _ in steps:
                bar.update(task, completed=job.done, total=job.total)
        self.stdout.write(
            json_line(job.result) if json else for_terminal("\n".join(summary_as_text(job.result)))
        )
