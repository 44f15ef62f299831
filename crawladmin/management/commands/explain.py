from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from crawladmin.management.base import ProductCommand, crawl_named
from crawladmin.terminal import for_terminal, json_line
from crawladmin.tuning.explain import explain
from crawladmin.tuning.output import explanation_as_json, explanation_as_text
from fetcher import urls


class Command(ProductCommand):
    help = "Says why a URL was or would be fetched, kept or refused."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the crawl's name")
        parser.add_argument("url", metavar="URL")
        parser.add_argument("--json", action="store_true", help="one line of JSON")

    def handle(self, *, name: str, url: str, json: bool, **options: Any) -> None:
        try:
            text = urls.from_typed(url)
        except ValueError as error:
            raise CommandError(for_terminal(str(error))) from None
        explanation = explain(crawl_named(name), text)
        if json:
            self.stdout.write(json_line(explanation_as_json(explanation)))
        else:
            self.stdout.write(for_terminal("\n".join(explanation_as_text(explanation))))
