from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from crawladmin.crawls.models import Recipients
from crawladmin.management.base import ProductCommand
from crawladmin.runtime.notifications.channels import send_test
from crawladmin.runtime.notifications.form import RecipientsForm, shown

_FIELDS = RecipientsForm.base_fields


class Command(ProductCommand):
    help = "Shows or sets where notifications go. An option left out stays as it is; an empty one is cleared."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name, field in _FIELDS.items():
            parser.add_argument(_flag(name), metavar="TEXT", help=str(field.help_text))
        parser.add_argument("--test", action="store_true", help="send a test to each")

    def handle(self, *, test: bool, **options: Any) -> None:
        given = {name: options[name] for name in _FIELDS if options[name] is not None}
        form = RecipientsForm(shown(Recipients.get()) | given)
        if not form.is_valid():
            raise CommandError(
                "\n".join(f"{_flag(name)}: {errors[0]}" for name, errors in form.errors.items())
            )
        recipients = form.save()
        for name, value in shown(recipients).items():
            self.stdout.write(f"{_FIELDS[name].label}: {' '.join(value.split()) or 'none'}")
        if test:
            self._test(recipients)

    def _test(self, recipients: Recipients) -> None:
        if not (results := send_test(recipients)):
            raise CommandError("There is nowhere to send a test. Give --webhook or --email-to.")
        if failures := [f"The test by {channel} failed: {why}." for channel, why in results.items() if why]:
            raise CommandError("\n".join(failures))
        self.say(f"Sent a test by {' and '.join(results)}.")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
