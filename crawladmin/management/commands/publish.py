from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from crawladmin.management.base import ProductCommand, crawl_named
from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch


class Command(ProductCommand):
    help = "Chooses the crawl that public search serves and turns it on, or turns it off."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="NAME", help="the crawl's name")
        parser.add_argument("--off", action="store_true", help="turns public search off")

    def handle(self, *, name: str | None, off: bool, **options: Any) -> None:
        if (name is not None) == off:
            raise CommandError("Give either a crawl's NAME or --off.")
        if name is None:
            publishing.turn_off()
            self.say("Public search is off.")
            return
        publishing.publish(crawl_named(name))
        settings = PublicSearch.get()
        self.say(f"Public search serves {name}, at /public/.")
        for pages, are_in in (
            ("fetched with credentials", settings.includes_authenticated),
            ("from private addresses", settings.includes_private),
        ):
            self.say(f"Pages {pages} are {'included' if are_in else 'left out'}.")
